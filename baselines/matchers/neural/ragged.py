"""LSTMs and attention over sequences that lie end to end in one tensor, so that no work is spent on padding."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Ints = NDArray[np.int64]


def starts_of(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, end to end: starts 5, 0 and lengths 2, 3 give 5, 6, 0, 1, 2."""
    return np.repeat(starts - starts_of(lengths), lengths) + np.arange(lengths.sum())


def rows(values: Tensor, index: Ints) -> Tensor:
    return values.index_select(0, torch.as_tensor(index, device=values.device))


def attend(scores: Tensor, values: Tensor, owners: Tensor, size: int) -> Tensor:
    """For each of `size` owners, its values weighted by the softmax of its scores; zero for one that has none."""
    highest = scores.new_zeros(size).scatter_reduce(0, owners, scores.detach(), "amax", include_self=False)
    weights = (scores - highest[owners]).exp()
    weights = weights / scores.new_zeros(size).index_add(0, owners, weights).index_select(0, owners)
    return values.new_zeros(size, values.shape[1]).index_add(0, owners, weights[:, None] * values)


def run_lstm(cell: nn.LSTMCell, inputs: Tensor, lengths: Ints) -> Tensor:
    """The state after each input."""
    gates = nn.functional.linear(inputs, cell.weight_ih, cell.bias_ih + cell.bias_hh)
    return unroll(gates, lengths, stepwise(cell.weight_hh))


def unroll(gates: Tensor, lengths: Ints, recur: Callable[[Tensor], Tensor]) -> Tensor:
    """An LSTM's states, given what each input adds to the gates and a function for what the last states add.

    `recur` is given the states of the sequences that have not ended: longest first, and else in their order.
    """
    starts = starts_of(lengths)[np.argsort(-lengths, kind="stable")]
    running = [int((lengths > step).sum()) for step in range(lengths.max())]
    by_step = np.concatenate([starts[:count] + step for step, count in enumerate(running)])
    state = memory = gates.new_zeros(len(lengths), gates.shape[1] // 4)
    states = []
    for added in rows(gates, by_step).split(running):
        if len(added) < len(state):
            state, memory = state[: len(added)], memory[: len(added)]
        enter, keep, new, show = (added + recur(state)).chunk(4, 1)
        memory = torch.addcmul(keep.sigmoid() * memory, enter.sigmoid(), new.contiguous().tanh())
        state = show.sigmoid() * memory.tanh()
        states.append(state)
    return rows(torch.cat(states), np.argsort(by_step))


def stepwise(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """`x @ weight.T` for use at every step of a loop.

    Autograd would write a whole gradient of the weight at each step, even for a batch of one. Here the steps only
    note their inputs and gradients, and one product at the end gives the sum.
    """
    noted: list[tuple[Tensor, Tensor]] = []
    after_all_steps, fixed = _SumOfSteps.apply(weight, noted), weight.detach()
    return lambda inputs: _Step.apply(inputs, after_all_steps, fixed, noted)


class _SumOfSteps(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, noted: list[tuple[Tensor, Tensor]]) -> Tensor:
        context.noted = noted
        return weight.new_zeros(())

    @staticmethod
    def backward(context: Any, _: Tensor) -> tuple[Tensor, None]:
        inputs, gradients = map(torch.cat, zip(*context.noted))
        context.noted.clear()
        return gradients.T @ inputs, None


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, _: Tensor, weight: Tensor, noted: list[tuple[Tensor, Tensor]]) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.noted = noted
        return inputs @ weight.T

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        inputs, weight = context.saved_tensors
        context.noted.append((inputs.detach(), gradient))
        return gradient @ weight, gradient.new_zeros(()), None, None
