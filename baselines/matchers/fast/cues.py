"""A question detector that listens for the strongest cue in a turn, where a linear model adds up all its words.

Each n-gram has a value on a few channels. A channel takes its peak over the turn; most speak for a question, and
the rest against. So one 吗 counts as much in a long turn as in a short one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.baselines.matchers.fast.network import Floats
from qads.baselines.ngrams import Indices

CHANNELS = 16
_VOTES = np.where(np.arange(CHANNELS) < 12, 0.4, -0.4).astype(np.float32)
_PRIOR = -3
_EPOCHS, _BATCH, _RATE, _DROPOUT = 4, 128, 0.15, 0.15
_RAREST = 3


def cue_logits(cues: Floats, buckets: NDArray[np.int32], bounds: Indices) -> Floats:
    """`buckets` has a row of n-grams for each symbol, and `bounds` says where each turn's symbols start."""
    return np.maximum.reduceat(_summing(buckets, len(cues)) @ cues, bounds[:-1]) @ _VOTES + _PRIOR


def learn_cues(
    start: Floats, buckets: NDArray[np.int32], bounds: Indices, asks: NDArray[np.bool_], chosen: Indices
) -> Floats:
    """AdaGrad from `start` over the chosen turns. Cues that are already there move slowly."""
    random, cues = np.random.default_rng(0), start.copy()
    seen = np.bincount(buckets[_symbols_of(chosen, bounds)[0]].ravel(), minlength=len(cues))
    known = cues.any(axis=1)
    fresh = (seen >= _RAREST) & ~known
    fresh[0] = False
    cues[fresh] = random.normal(0, 0.02, (fresh.sum(), CHANNELS))
    buckets = np.where((known | fresh)[buckets], buckets, 0)
    history = np.where(known, 0.3, 0.01).astype(np.float32)[:, None]
    for _ in range(_EPOCHS):
        for turns in np.array_split(random.permutation(chosen), len(chosen) // _BATCH + 1):
            symbols, owners, starts = _symbols_of(turns, bounds)
            heard = buckets[symbols] * (random.random((len(symbols), buckets.shape[1])) > _DROPOUT)
            used, places = np.unique(heard, return_inverse=True)
            summing = _summing(places.reshape(heard.shape), len(used))
            levels = summing @ cues[used]
            peaks = np.maximum.reduceat(levels, starts)
            error = 1 / (1 + np.exp(-(peaks @ _VOTES + _PRIOR))) - asks[turns]
            gradient = summing.T @ ((levels == peaks[owners]) * (error[:, None] * _VOTES)[owners])
            history[used] += np.mean(gradient**2, axis=1, keepdims=True)
            cues[used] -= _RATE * gradient / np.sqrt(history[used])
            cues[0] = 0
    return cues


def _summing(buckets: NDArray[np.int32] | Indices, size: int) -> csr_array:
    bounds = np.arange(0, buckets.size + 1, buckets.shape[1], dtype=buckets.dtype)
    return csr_array((np.ones(buckets.size, np.float32), buckets.ravel(), bounds), (len(buckets), size))


def _symbols_of(turns: Indices, bounds: Indices) -> tuple[Indices, Indices, Indices]:
    """The symbols of some turns, which of those turns each is in, and where each turn's start among them."""
    lengths = bounds[turns + 1] - bounds[turns]
    owners, starts = np.repeat(np.arange(len(turns)), lengths), np.cumsum(lengths) - lengths
    return np.arange(len(owners)) + (bounds[turns] - starts)[owners], owners, starts
