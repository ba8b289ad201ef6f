"""LSTMs and attention over sequences that lie end to end in one tensor, so that no work is spent on padding."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from qads.dataset.arrays import Ints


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


def packed_order(lengths: Ints) -> tuple[Ints, list[int]]:
    """The row of each packed input, and how many sequences are still running at each step."""
    starts = starts_of(lengths)[np.argsort(-lengths, kind="stable")]
    batch_sizes = [int((lengths > step).sum()) for step in range(lengths.max())]
    return np.concatenate([starts[:size] + step for step, size in enumerate(batch_sizes)]), batch_sizes


def run_lstm(lstm: nn.LSTM, inputs: Tensor, lengths: Ints) -> Tensor:
    """The hidden state after each input."""
    order, batch_sizes = packed_order(lengths)
    states, _ = lstm(PackedSequence(rows(inputs, order), torch.tensor(batch_sizes)))
    return rows(states.data, np.argsort(order))
