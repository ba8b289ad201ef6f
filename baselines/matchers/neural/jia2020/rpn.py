"""A recurrent pointer network: each turn that is no question points at an earlier question, or at none."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.jia2020.base import TURN_SIZE, TurnEncoder, WordMatcher, pairs_of
from qads.baselines.matchers.neural.ragged import rows, run_lstm

_SIZE = 128
_BATCH_SESSIONS = 4
# About the turns in a batch. The loss is a sum, so that a long session's turns count as much as a short one's.
_LOSS_SCALE = 100


class Pointer(nn.Module):
    """Reads the turns in order, and scores the questions of one side."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(TURN_SIZE + 2, _SIZE)
        self.dropout = nn.Dropout(dropout)
        self.question = nn.Linear(_SIZE, _SIZE, bias=False)
        self.candidate = nn.Linear(_SIZE, _SIZE)
        self.none = nn.Parameter(torch.zeros(_SIZE))
        self.v = nn.Linear(_SIZE, 1, bias=False)

    def forward(self, turns: Tensor, dialogues: Sequence[Dialogue], max_distance: int) -> Tensor:
        """Each pair's log odds against pointing at none."""
        questions, candidates = pairs_of(dialogues, max_distance)
        states = self.dropout(run_lstm(self.lstm, turns, np.array([len(dialogue) for dialogue in dialogues])))
        queries = self.candidate(states)
        scores = self.v((rows(self.question(states), questions) + rows(queries, candidates)).tanh())
        return (scores - rows(self.v((self.none + queries).tanh()), candidates))[:, 0]


class PointerNetwork(nn.Module):
    def __init__(self, vectors: Tensor, dropout: float) -> None:
        super().__init__()
        self.encoder = TurnEncoder(vectors, dropout)
        self.pointers = nn.ModuleList([Pointer(dropout), Pointer(dropout)])

    def forward(self, dialogues: Sequence[Dialogue], max_distance: int) -> Tensor:
        """Log probabilities of (turns, 1 + max_distance): of none, then of the turn 1, 2, ... before."""
        turns = self.encoder(dialogues).last
        flags = np.concatenate([np.column_stack([dialogue.sides, dialogue.is_question]) for dialogue in dialogues])
        turns = torch.cat([turns, turns.new_tensor(2 * flags - 1)], 1)
        questions, candidates = pairs_of(dialogues, max_distance)
        opener, others = (pointer(turns, dialogues, max_distance) for pointer in self.pointers)
        table = turns.new_full((len(turns), 1 + max_distance), -torch.inf)
        table[:, 0] = 0
        table[candidates, candidates - questions] = opener.lerp(others, turns.new_tensor(flags[questions, 0]))
        return table.log_softmax(1)


class PointerMatcher(WordMatcher[list[Dialogue]]):
    def build_network(self, kind: str, vectors: Tensor, dropout: float) -> nn.Module:
        return PointerNetwork(vectors, dropout)

    def batches(self, dialogues: Sequence[Dialogue], random: np.random.Generator) -> list[list[Dialogue]]:
        shuffled = [dialogues[number] for number in random.permutation(len(dialogues))]
        return [shuffled[start : start + _BATCH_SESSIONS] for start in range(0, len(shuffled), _BATCH_SESSIONS)]

    def loss(self, batch: list[Dialogue]) -> Tensor:
        distances = np.concatenate([dialogue.distances(self.max_distance) for dialogue in batch])
        table = self.network(batch, self.max_distance)
        return -table[np.arange(len(table)), distances].sum() / _LOSS_SCALE

    def pair_probabilities(self, dialogues: Sequence[Dialogue]) -> Tensor:
        questions, candidates = pairs_of(dialogues, self.max_distance)
        return self.network(dialogues, self.max_distance)[candidates, candidates - questions].exp()
