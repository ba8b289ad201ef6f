"""The first two steps of every model of the paper: frozen word vectors, and one LSTM that reads each turn."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from qads.baselines.neural.dialogues import Dialogue
from qads.baselines.neural.ragged import Ints, rows, run_lstm, spans, starts_of

TURN_SIZE = 128


class Turns(NamedTuple):
    """The state after each word of some turns, end to end, and the number of words in each turn."""

    states: Tensor
    lengths: Ints

    @property
    def last(self) -> Tensor:
        return rows(self.states, np.cumsum(self.lengths) - 1)

    def take(self, turns: Ints) -> "Turns":
        lengths = self.lengths[turns]
        return Turns(rows(self.states, spans(starts_of(self.lengths)[turns], lengths)), lengths)


class TurnEncoder(nn.Module):
    def __init__(self, vectors: Tensor, dropout: float) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors)
        self.lstm = nn.LSTMCell(vectors.shape[1], TURN_SIZE)
        self.dropout = nn.Dropout(dropout)

    def forward(self, dialogues: Sequence[Dialogue]) -> Turns:
        turns = [turn for dialogue in dialogues for turn in dialogue.tokens]
        words, lengths = np.fromiter(chain.from_iterable(turns), np.int64), np.array([len(turn) for turn in turns])
        return Turns(run_lstm(self.lstm, self.dropout(rows(self.vectors, words)), lengths), lengths)
