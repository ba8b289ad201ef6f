"""A small message-passing network over nodes, which are turns or pairs of turns.

scikit-learn's MLP can neither pass messages nor take a softmax over a group of nodes, so this one is numpy.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from qads.dataset.arrays import Bools, Floats32, Ints

_DROPOUT = 0.15
_WEIGHT_DECAY = 0.05
_WARMUP_STEPS = 20


class Graph(NamedTuple):
    """`features` has a row for each node. At most one node of a group is positive."""

    features: Floats32
    adjacency: csr_array
    groups: Ints


class Batch(NamedTuple):
    """A graph with its targets. A node outside `mask` adds no loss, but still sends messages."""

    graph: Graph
    targets: Bools
    mask: Bools


class _Activations(NamedTuple):
    inputs: Floats32
    outputs: Floats32


class Network:
    """`layers` alternates weights and biases: the input layer, one for each round of messages, the output layer."""

    def __init__(self, layers: Sequence[NDArray[Any]]) -> None:
        self.layers = [layer.astype(np.float32) for layer in layers]

    @classmethod
    def untrained(cls, like: Graph, width: int, rounds: int, random: np.random.Generator) -> Self:
        messages = width * (like.adjacency.shape[0] // len(like.features))
        layers = []
        for inputs, outputs in [(like.features.shape[1], width), *[(messages, width)] * rounds, (width, 1)]:
            layers += [random.normal(0, 0.7 * inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
        return cls(layers)

    def logits(self, graph: Graph) -> Floats32:
        return self._forward(graph, None)[0]

    def fit(self, batches: Sequence[Batch], steps: int, learning_rate: float, random: np.random.Generator) -> None:
        """AdamW on the cross entropy, one batch a step, with a linear warm-up and decay of the learning rate."""
        first_moments, second_moments = ([np.zeros_like(layer) for layer in self.layers] for _ in range(2))
        order = np.concatenate([random.permutation(len(batches)) for _ in range(steps // len(batches) + 1)])
        for step, batch in enumerate(order[:steps], 1):
            rate = learning_rate * min(step / _WARMUP_STEPS, 1, 1.5 * (steps - step + 1) / steps)
            grads = self.gradients(batches[batch], random)
            for layer, grad, mean, square in zip(self.layers, grads, first_moments, second_moments):
                mean += 0.1 * (grad - mean)
                square += 0.01 * (grad * grad - square)
                if layer.ndim > 1:
                    layer *= 1 - rate * _WEIGHT_DECAY
                layer -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-4)

    def gradients(self, batch: Batch, dropout: np.random.Generator | None) -> list[Floats32]:
        """Of the summed cross entropy, for each of `layers`."""
        graph = batch.graph
        logits, state, activations = self._forward(graph, dropout)
        grad_logits = ((group_softmax(logits, graph.groups) - batch.targets) * batch.mask)[:, None]
        grads = [state.T @ grad_logits, grad_logits.sum(0)]
        grad_state = grad_logits * self.layers[-2].T
        for i, (inputs, outputs) in reversed(list(enumerate(activations))):
            grad = grad_state * (outputs > 0)
            if dropout:
                grad /= 1 - _DROPOUT
            grads = [inputs.T @ grad, grad.sum(0), *grads]
            if i:
                grad_state += graph.adjacency.T @ (grad @ self.layers[2 * i].T).reshape(-1, state.shape[1])
        return grads

    def _forward(
        self, graph: Graph, dropout: np.random.Generator | None
    ) -> tuple[Floats32, Floats32, list[_Activations]]:
        activations: list[_Activations] = []
        state = graph.features
        for weights, bias in zip(self.layers[:-2:2], self.layers[1::2]):
            inputs = (graph.adjacency @ state).reshape(-1, len(weights)) if activations else state
            outputs: Floats32 = inputs @ weights
            outputs += bias
            np.maximum(outputs, 0, out=outputs)
            if dropout:
                outputs *= np.frombuffer(dropout.bytes(outputs.size), np.uint8).reshape(outputs.shape) >= 256 * _DROPOUT
                outputs /= 1 - _DROPOUT
            state = state + outputs if activations else outputs
            activations.append(_Activations(inputs, outputs))
        return (state @ self.layers[-2] + self.layers[-1])[:, 0], state, activations


def group_softmax(logits: Floats32, groups: Ints) -> Floats32:
    """A softmax over each group's nodes and "none of them"; for a group of one, that is the sigmoid."""
    odds = np.exp(logits.clip(-20, 20))
    return odds / (1 + np.bincount(groups, odds).astype(np.float32)[groups])


def ensemble(networks: Sequence[Network], graph: Graph) -> Floats32:
    """Probabilities from the networks' mean logits."""
    return group_softmax(np.mean([network.logits(graph) for network in networks], axis=0), graph.groups)


def adjacency(neighbours: Sequence[csr_array]) -> csr_array:
    """One matrix that picks each node and then its neighbours, so that a product concatenates their states."""
    count = neighbours[0].shape[0]
    stacked = vstack([eye_array(count, dtype=np.float32, format="csr"), *neighbours], format="csr")
    return stacked[np.arange(stacked.shape[0]).reshape(1 + len(neighbours), count).T.ravel()]


def successive(keys: Ints) -> tuple[Ints, Ints]:
    """Each row that has a next row of the same key, and that next row."""
    order = np.argsort(keys, kind="stable")
    same = keys[order[1:]] == keys[order[:-1]]
    return order[:-1][same], order[1:][same]


def chain(keys: Ints) -> list[csr_array]:
    """Two matrices: one picks the previous row of the same key, the other the next. Neither picks past the ends."""
    earlier, later = successive(keys)
    previous = csr_array((np.ones(len(later), np.float32), (later, earlier)), shape=(len(keys), len(keys)))
    return [previous, previous.T.tocsr()]
