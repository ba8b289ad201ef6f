"""A question detector that max-pools over a turn, where a linear model sums: a one-layer CNN on hashed n-grams.

Each n-gram has a value on a few channels. Each channel takes its maximum over the turn; most count for a question,
and the rest against. So one 吗 counts as much in a long turn as in a short one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.dataset.arrays import Bools, Floats32, Ints

CHANNELS = 16
_OUTPUT_WEIGHTS = np.where(np.arange(CHANNELS) < 12, 0.4, -0.4).astype(np.float32)
_OUTPUT_BIAS = -3
_EPOCHS, _BATCH, _LEARNING_RATE, _DROPOUT = 4, 128, 0.15, 0.15
_MIN_COUNT = 3


def cue_logits(cues: Floats32, buckets: NDArray[np.int32], bounds: Ints) -> Floats32:
    """`buckets` has a row of n-grams for each symbol, and `bounds` says where each turn's symbols start."""
    return np.maximum.reduceat(_summing(buckets, len(cues)) @ cues, bounds[:-1]) @ _OUTPUT_WEIGHTS + _OUTPUT_BIAS


def fit_cues(start: Floats32, buckets: NDArray[np.int32], bounds: Ints, asks: Bools, chosen: Ints) -> Floats32:
    """AdaGrad from `start` over the chosen turns. The n-grams that `start` knows get a lower learning rate."""
    random, cues = np.random.default_rng(0), start.copy()
    seen = np.bincount(buckets[_symbols_of(chosen, bounds)[0]].ravel(), minlength=len(cues))
    known = cues.any(axis=1)
    fresh = (seen >= _MIN_COUNT) & ~known
    fresh[0] = False
    cues[fresh] = random.normal(0, 0.02, (fresh.sum(), CHANNELS))
    buckets = np.where((known | fresh)[buckets], buckets, 0)
    squared_grads = np.where(known, 0.3, 0.01).astype(np.float32)[:, None]
    for _ in range(_EPOCHS):
        for turns in np.array_split(random.permutation(chosen), len(chosen) // _BATCH + 1):
            symbols, owners, starts = _symbols_of(turns, bounds)
            kept = buckets[symbols] * (random.random((len(symbols), buckets.shape[1])) > _DROPOUT)
            used, places = np.unique(kept, return_inverse=True)
            summing = _summing(places.reshape(kept.shape), len(used))
            activations = summing @ cues[used]
            pooled = np.maximum.reduceat(activations, starts)
            error = 1 / (1 + np.exp(-(pooled @ _OUTPUT_WEIGHTS + _OUTPUT_BIAS))) - asks[turns]
            grad = summing.T @ ((activations == pooled[owners]) * (error[:, None] * _OUTPUT_WEIGHTS)[owners])
            squared_grads[used] += np.mean(grad**2, axis=1, keepdims=True)
            cues[used] -= _LEARNING_RATE * grad / np.sqrt(squared_grads[used])
            cues[0] = 0
    return cues


def _summing(buckets: NDArray[np.int32] | Ints, size: int) -> csr_array:
    bounds = np.arange(0, buckets.size + 1, buckets.shape[1], dtype=buckets.dtype)
    return csr_array((np.ones(buckets.size, np.float32), buckets.ravel(), bounds), (len(buckets), size))


def _symbols_of(turns: Ints, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """The symbols of some turns, which of those turns each is in, and where each turn's start among them."""
    lengths = bounds[turns + 1] - bounds[turns]
    owners, starts = np.repeat(np.arange(len(turns)), lengths), np.cumsum(lengths) - lengths
    return np.arange(len(owners)) + (bounds[turns] - starts)[owners], owners, starts
