"""A small network over rows (turns, or pairs of turns) in which each row also sees its neighbours.

scikit-learn's MLP can neither pass messages between rows nor let a group of rows compete, so this one is numpy.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from qads.baselines.ngrams import Indices

Floats = NDArray[np.float32]

_DROPOUT = 0.15
_WEIGHT_DECAY = 0.05


class Rows(NamedTuple):
    """At most one row of a group is true. `hearing` comes from the function of that name."""

    features: Floats
    hearing: csr_array
    groups: Indices


class Lesson(NamedTuple):
    """Rows with their truth. A row that does not count is still seen by its neighbours."""

    rows: Rows
    true: NDArray[np.bool_]
    counts: NDArray[np.bool_]


class _Step(NamedTuple):
    seen: Floats
    added: Floats


class Network:
    """`layers` alternates weights and biases: in from the features, each round among neighbours, then out."""

    def __init__(self, layers: Sequence[NDArray[Any]]) -> None:
        self.layers = [layer.astype(np.float32) for layer in layers]

    @classmethod
    def untrained(cls, like: Rows, width: int, rounds: int, random: np.random.Generator) -> Self:
        heard = width * (like.hearing.shape[0] // len(like.features))
        layers = []
        for inputs, outputs in [(like.features.shape[1], width), *[(heard, width)] * rounds, (width, 1)]:
            layers += [random.normal(0, 0.7 * inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
        return cls(layers)

    def logits(self, rows: Rows) -> Floats:
        return self._forward(rows, None)[0]

    def learn(self, lessons: Sequence[Lesson], steps: int, rate: float, random: np.random.Generator) -> None:
        """AdamW on the cross entropy, one lesson a step, with a rate that warms up and then falls to nothing."""
        means, squares = ([np.zeros_like(layer) for layer in self.layers] for _ in range(2))
        order = np.concatenate([random.permutation(len(lessons)) for _ in range(steps // len(lessons) + 1)])
        for step, lesson in enumerate(order[:steps], 1):
            size = rate * min(step / 20, 1, 1.5 * (steps - step + 1) / steps)
            gradients = self.gradients(lessons[lesson], random)
            for layer, gradient, mean, square in zip(self.layers, gradients, means, squares):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                if layer.ndim > 1:
                    layer *= 1 - size * _WEIGHT_DECAY
                layer -= size / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-4)

    def gradients(self, lesson: Lesson, dropout: np.random.Generator | None) -> list[Floats]:
        """Of the summed cross entropy, for each of `layers`."""
        rows = lesson.rows
        logits, state, steps = self._forward(rows, dropout)
        error = ((chances(logits, rows.groups) - lesson.true) * lesson.counts)[:, None]
        found = [state.T @ error, error.sum(0)]
        blame = error * self.layers[-2].T
        for i, (seen, added) in reversed(list(enumerate(steps))):
            inner = blame * (added > 0)
            if dropout:
                inner /= 1 - _DROPOUT
            found = [seen.T @ inner, inner.sum(0), *found]
            if i:
                blame += rows.hearing.T @ (inner @ self.layers[2 * i].T).reshape(-1, state.shape[1])
        return found

    def _forward(self, rows: Rows, dropout: np.random.Generator | None) -> tuple[Floats, Floats, list[_Step]]:
        steps: list[_Step] = []
        state = rows.features
        for weights, bias in zip(self.layers[:-2:2], self.layers[1::2]):
            seen = (rows.hearing @ state).reshape(-1, len(weights)) if steps else state
            added: Floats = seen @ weights
            added += bias
            np.maximum(added, 0, out=added)
            if dropout:
                added *= np.frombuffer(dropout.bytes(added.size), np.uint8).reshape(added.shape) >= 256 * _DROPOUT
                added /= 1 - _DROPOUT
            state = state + added if steps else added
            steps.append(_Step(seen, added))
        return (state @ self.layers[-2] + self.layers[-1])[:, 0], state, steps


def chances(logits: Floats, groups: Indices) -> Floats:
    """A softmax over each group's rows and "none of them"; for a group of one, that is the logistic function."""
    odds = np.exp(logits.clip(-20, 20))
    return odds / (1 + np.bincount(groups, odds).astype(np.float32)[groups])


def consensus(networks: Sequence[Network], rows: Rows) -> Floats:
    return chances(np.mean([network.logits(rows) for network in networks], axis=0), rows.groups)


def hearing(neighbours: Sequence[csr_array]) -> csr_array:
    """One matrix that picks each row and then its neighbours, so that a product lays their states side by side."""
    count = neighbours[0].shape[0]
    stacked = vstack([eye_array(count, dtype=np.float32, format="csr"), *neighbours], format="csr")
    return stacked[np.arange(stacked.shape[0]).reshape(1 + len(neighbours), count).T.ravel()]


def successive(keys: Indices) -> tuple[Indices, Indices]:
    """Each row that has a next row of the same key, and that next row."""
    order = np.argsort(keys, kind="stable")
    same = keys[order[1:]] == keys[order[:-1]]
    return order[:-1][same], order[1:][same]


def chain(keys: Indices) -> list[csr_array]:
    """Two matrices: one picks the previous row of the same key, the other the next. Neither picks past the ends."""
    earlier, later = successive(keys)
    previous = csr_array((np.ones(len(later), np.float32), (later, earlier)), shape=(len(keys), len(keys)))
    return [previous, previous.T.tocsr()]
