import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np
import torch
from torch import nn

from qads.baselines.matchers.neural.ragged import attend, run_lstm, spans


def test_spans_lie_end_to_end():
    assert spans(np.array([5, 9, 0]), np.array([2, 0, 3])).tolist() == [5, 6, 0, 1, 2]


def test_attention_survives_large_scores_and_gives_zero_to_an_owner_of_nothing():
    scores, values = torch.tensor([1000.0, 1000.0, -1000.0]), torch.tensor([[2.0], [4.0], [7.0]])
    assert attend(scores, values, torch.tensor([0, 0, 2]), 3).tolist() == [[3.0], [0.0], [7.0]]


@pytest.mark.parametrize("lengths", [[1], [3, 1, 7, 3], [2, 2, 2], [1, 2, 5]])
def test_the_states_are_those_of_each_sequence_alone(lengths):
    torch.manual_seed(0)
    lstm, inputs = nn.LSTM(3, 4), torch.randn(sum(lengths), 3)
    alone = torch.cat([lstm(sequence)[0] for sequence in inputs.split(lengths)])
    torch.testing.assert_close(run_lstm(lstm, inputs, np.array(lengths)), alone)
