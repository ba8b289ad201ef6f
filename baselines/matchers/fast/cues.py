"""A one-layer CNN on hashed n-grams, which max-pools over a turn where a linear model sums.

Each n-gram has a value on a few channels, and each channel takes its maximum over the turn. So one 吗 counts as much in
a long turn as in a short one. All the heads share the channels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.dataset.arrays import Bools, Floats32, Ints

CHANNELS = 16
_EPOCHS, _BATCH, _DROPOUT = 2, 128, 0.2
_LEARNING_RATE, _OUTPUT_LEARNING_RATE = 0.1, 0.02
_CHUNK = 8

Rows = NDArray[np.int32]


class Cues(NamedTuple):
    """`table` has the channels of each known n-gram, and zeros in row 0; the rest is the output layer."""

    table: Floats32
    weights: Floats32
    biases: Floats32

    def logits(self, rows: Rows, bounds: Ints) -> Floats32:
        """`rows` has the n-grams that start at each symbol, and `bounds` says where each turn's symbols start."""
        return _max_pool(_summing(rows, len(self.table)) @ self.table, bounds) @ self.weights + self.biases


def untrained_cues(rows: int, heads: int) -> Cues:
    weights = np.random.default_rng(0).normal(0, 0.33, (CHANNELS, heads)).astype(np.float32)
    return Cues(np.zeros((rows, CHANNELS), np.float32), weights, np.zeros(heads, np.float32))


def fit_cues(start: Cues, rows: Rows, bounds: Ints, targets: Bools, loss_weights: Floats32, chosen: Ints) -> Cues:
    """AdaGrad from `start` over the chosen turns. What `start` already knows gets a lower learning rate."""
    random, (table, weights, biases) = np.random.default_rng(0), (array.copy() for array in start)
    known = table.any(axis=1)
    table[~known] = random.normal(0, 0.02, (np.sum(~known), table.shape[1]))
    table[0] = 0
    squared_grads = np.where(known, 0.3, 0.01).astype(np.float32)[:, None]
    squared_output_grads = np.full(len(biases), 1000 if known.any() else 1, np.float32)
    for _ in range(_EPOCHS if len(chosen) else 0):
        for turns in np.array_split(random.permutation(chosen), len(chosen) // _BATCH + 1):
            symbols, owners, starts = _symbols_of(turns, bounds)
            kept = rows[symbols] * (random.random((len(symbols), rows.shape[1]), np.float32) > _DROPOUT)
            used, places = np.unique(kept, return_inverse=True)
            summing = _summing(places.reshape(kept.shape), len(used))
            activations = summing @ table[used]
            pooled = _max_pool(activations, starts)
            probabilities = 1 / (1 + np.exp(-(pooled @ weights + biases).clip(-30, 30)))
            grad_logits = (probabilities - targets[turns]) * loss_weights[turns]

            grad = summing.T @ ((activations == pooled[owners]) * (grad_logits @ weights.T)[owners])
            squared_grads[used] += np.mean(grad**2, axis=1, keepdims=True)
            table[used] -= _LEARNING_RATE * grad / np.sqrt(squared_grads[used])
            table[0] = 0

            # Centred, so that the weights need not do the work of the biases.
            mean = pooled.mean(0)
            grad_weights, grad_biases = (pooled - mean).T @ grad_logits, grad_logits.sum(0)
            squared_output_grads += np.mean(grad_weights**2, axis=0)
            step = _OUTPUT_LEARNING_RATE * grad_weights / np.sqrt(squared_output_grads)
            weights -= step
            biases += mean @ step - grad_biases / _BATCH
    return Cues(table, weights, biases)


def _max_pool(activations: Floats32, bounds: Ints) -> Floats32:
    """The maximum over each turn's symbols. `reduceat` is slow, so it gets the maxima of chunks of symbols."""
    counts = (np.diff(bounds) + _CHUNK - 1) // _CHUNK
    firsts, owners = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    starts, lasts = bounds[owners] + _CHUNK * (np.arange(len(owners)) - firsts[owners]), bounds[owners + 1] - 1
    chunks = activations.take(starts, axis=0)
    for offset in range(1, _CHUNK):
        np.maximum(chunks, activations.take(np.minimum(starts + offset, lasts), axis=0), out=chunks)
    return np.maximum.reduceat(chunks, firsts)


def _summing(rows: Rows | Ints, size: int) -> csr_array:
    bounds = np.arange(0, rows.size + 1, rows.shape[1], dtype=rows.dtype)
    return csr_array((np.ones(rows.size, np.float32), rows.ravel(), bounds), (len(rows), size))


def _symbols_of(turns: Ints, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """The symbols of some turns, which of those turns each is in, and the turns' bounds among them."""
    lengths = bounds[turns + 1] - bounds[turns]
    owners, starts = np.repeat(np.arange(len(turns)), lengths), np.append(0, np.cumsum(lengths))
    return np.arange(len(owners)) + (bounds[turns] - starts[:-1])[owners], owners, starts
