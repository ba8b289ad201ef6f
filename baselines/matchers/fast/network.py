"""A small message-passing network over nodes, which are turns or pairs of turns.

scikit-learn's MLP can neither pass messages nor take a softmax over a group of nodes, so this one is numpy.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from qads.dataset.arrays import Bools, Floats32, Ints

_DROPOUT = 0.25
_WEIGHT_DECAY = 0.15
_WARMUP_STEPS = 20


class Graph(NamedTuple):
    """`features` and `adjacency` have a row for each node. At most one node of a group is positive.

    A node's input is its own features, then the row of `shared` that each array in `ends` gives it: a pair's turns.
    """

    features: Floats32
    adjacency: Ints
    groups: Ints
    shared: Floats32 = np.zeros((0, 0), np.float32)
    ends: tuple[Ints, ...] = ()

    @property
    def inputs(self) -> int:
        return int(self.features.shape[1] + len(self.ends) * self.shared.shape[1])


class Batch(NamedTuple):
    """A graph with a column of targets for each output. Outside `mask` a node adds no loss, but sends messages."""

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
    def untrained(cls, like: Batch, width: int, rounds: int, random: np.random.Generator) -> Self:
        messages = width * like.graph.adjacency.shape[1]
        layers = []
        for shape in [(like.graph.inputs, width), *[(messages, width)] * rounds, (width, like.targets.shape[1])]:
            layers += [random.normal(0, 0.7 * shape[0] ** -0.5, shape), np.zeros(shape[1])]
        # An output that the data says nothing of then stays at one half.
        layers[-2][:, 1:] = 0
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
        grad_logits = (group_softmax(logits, graph.groups) - batch.targets) * batch.mask
        grads = [state.T @ grad_logits, grad_logits.sum(0)]
        grad_state = grad_logits @ self.layers[-2].T
        send_back = _scatter(graph.adjacency.ravel(), len(state) + 1)
        for i, (inputs, outputs) in reversed(list(enumerate(activations))):
            grad = grad_state * (outputs > 0)
            if dropout:
                grad /= 1 - _DROPOUT
            grads = [inputs.T @ grad, grad.sum(0), *grads]
            if i:
                grad_state += (send_back @ (grad @ self.layers[2 * i].T).reshape(-1, state.shape[1]))[:-1]
        grads[0] = np.vstack(
            [grads[0], *(graph.shared.T @ (_scatter(end, len(graph.shared)) @ grad) for end in graph.ends)]
        )
        return grads

    def _forward(
        self, graph: Graph, dropout: np.random.Generator | None
    ) -> tuple[Floats32, Floats32, list[_Activations]]:
        activations: list[_Activations] = []
        # The last row stays zero, and stands for a missing neighbour.
        padded = np.zeros((len(graph.features) + 1, len(self.layers[1])), self.layers[1].dtype)
        state = padded[:-1]
        inputs: Floats32
        for weights, bias in zip(self.layers[:-2:2], self.layers[1::2]):
            if activations:
                inputs = padded.take(graph.adjacency, axis=0, mode="clip").reshape(-1, len(weights))
                outputs = inputs @ weights
            else:
                inputs, outputs = graph.features, _input_layer(graph, weights)
            outputs += bias
            np.maximum(outputs, 0, out=outputs)
            if dropout:
                outputs *= np.frombuffer(dropout.bytes(outputs.size), np.uint8).reshape(outputs.shape) >= 256 * _DROPOUT
                outputs /= 1 - _DROPOUT
            state += outputs
            activations.append(_Activations(inputs, outputs))
        return state @ self.layers[-2] + self.layers[-1], state, activations


def _input_layer(graph: Graph, weights: Floats32) -> Floats32:
    """Shared rows are projected before they are gathered, since there are fewer turns than pairs."""
    own, shared = graph.features.shape[1], graph.shared.shape[1]
    outputs: Floats32 = graph.features @ weights[:own]
    for i, end in enumerate(graph.ends):
        outputs += (graph.shared @ weights[own + i * shared : own + (i + 1) * shared]).take(end, axis=0)
    return outputs


def _scatter(rows: Ints, size: int) -> csc_array:
    """The matrix that adds each row of its operand to the given row: the gradient of `take`."""
    return csc_array((np.ones(len(rows), np.float32), rows, np.arange(len(rows) + 1)), (size, len(rows)))


def group_softmax(logits: Floats32, groups: Ints) -> Floats32:
    """For each column, a softmax over each group's nodes and "none of them". For a group of one, it is the sigmoid."""
    odds = np.exp(logits.clip(-20, 20))
    sums = np.column_stack([np.bincount(groups, column)[groups] for column in odds.T])
    return odds / (1 + sums.astype(np.float32))


def ensemble(networks: Sequence[Network], graph: Graph) -> Floats32:
    """Probabilities from the networks' mean logits."""
    return group_softmax(np.mean([network.logits(graph) for network in networks], axis=0), graph.groups)


def adjacency(*keys: Ints) -> Ints:
    """For each node: itself, then for each array of keys the previous and the next node with the same key.

    Where there is none, the number is one past the last node.
    """
    count = len(keys[0])
    found = np.full((count, 1 + 2 * len(keys)), count)
    found[:, 0] = np.arange(count)
    for i, key in enumerate(keys):
        earlier, later = successive(key)
        found[later, 1 + 2 * i], found[earlier, 2 + 2 * i] = earlier, later
    return found


def successive(keys: Ints) -> tuple[Ints, Ints]:
    """Each row that has a next row of the same key, and that next row."""
    order = np.argsort(keys, kind="stable")
    same = keys[order[1:]] == keys[order[:-1]]
    return order[:-1][same], order[1:][same]
