"""From an encoder's token states to the questions, and to a softmax over each turn's earlier questions and "none"."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qads.baselines.neural.dialogues import Dialogue
from qads.baselines.neural.ragged import Ints, rows

_SIZE = 128
_MOST = np.array([20, 5, 5, 5, 5, 7])  # Where each of `_counts` stops.
_OVERLAPS = 4
_RIVALS = 6


class Context(nn.Module):
    """Adds to each turn what a two-way LSTM sees around it."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(_SIZE, _SIZE // 2, bidirectional=True)
        self.dropout = nn.Dropout(dropout)

    def forward(self, turns: Tensor) -> Tensor:
        return self.dropout(turns + self.lstm(turns)[0])


class Head(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.whole = nn.Linear(width, _SIZE)
        self.strongest = nn.Linear(width, _SIZE)
        self.norm = nn.LayerNorm(_SIZE)
        self.shape = nn.Linear(4, _SIZE)
        self.tag_context, self.link_context = Context(dropout), Context(dropout)
        self.tags = nn.Linear(_SIZE, 4)
        self.asks = nn.Linear(1, _SIZE)
        self.question, self.candidate = nn.Linear(_SIZE, 2 * _SIZE), nn.Linear(_SIZE, 2 * _SIZE)
        self.counts = nn.Linear(int(_MOST.sum()) + _OVERLAPS, _SIZE)
        self.none, self.link = nn.Linear(_SIZE, 1), nn.Linear(_SIZE, 1)
        self.rivals = nn.Linear(_RIVALS, _SIZE)
        self.again = nn.Sequential(nn.Linear(_SIZE, _SIZE), nn.GELU(), nn.Linear(_SIZE, 1))

    def turns(self, tokens: Tensor, dialogue: Dialogue) -> Tensor:
        """One vector for each turn."""
        lengths = np.array([len(turn) for turn in dialogue.tokens])
        owners = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=tokens.device)
        means = tokens.new_zeros(len(lengths), tokens.shape[1]).index_add(0, owners, tokens)
        means = means / tokens.new_tensor(lengths)[:, None]
        # One particle makes a long turn a question, and a mean would drown it.
        cues = self.strongest(tokens)
        strongest = cues.new_zeros(len(lengths), _SIZE).scatter_reduce(
            0, owners[:, None].expand_as(cues), cues, "amax", include_self=False
        )
        changes = np.diff(dialogue.roles) != 0
        shape = np.column_stack([dialogue.sides, np.r_[True, changes], np.r_[changes, True], np.log(lengths) / 4])
        text = self.dropout(self.norm(self.whole(self.dropout(means)) + strongest))
        return text + self.shape(tokens.new_tensor(2 * shape - 1))

    def tag(self, turns: Tensor) -> Tensor:
        """Each turn's log probabilities of being O, A, a Q that is left open and a Q that is answered."""
        return self.tags(self.tag_context(turns)).log_softmax(1)

    def point(self, turns: Tensor, dialogue: Dialogue, max_distance: int) -> tuple[Tensor, Tensor]:
        """Log probabilities of (turns, 1 + max_distance): of none, then of the turn 1, 2, ... before.

        There are two such tables. The second is made knowing the first's opinion of each pair's rivals.
        """
        questions, candidates = dialogue.pairs(max_distance)
        turns = self.link_context(turns + self.asks(turns.new_tensor(2.0 * dialogue.asks - 1)[:, None]))
        asked, asked_product = rows(self.question(turns), questions).chunk(2, 1)
        said, said_product = rows(self.candidate(turns), candidates).chunk(2, 1)
        facts = np.hstack([_counts(dialogue, questions, candidates), _overlaps(dialogue, questions, candidates)])
        pairs = asked + said + asked_product * said_product + self.counts(turns.new_tensor(facts))
        pairs = nn.functional.gelu(pairs)
        none, scores = self.none(turns), self.link(pairs)[:, 0]

        def table(scores: Tensor) -> Tensor:
            links = turns.new_full((len(turns), max_distance), -torch.inf)
            links[candidates, candidates - questions - 1] = scores
            return torch.cat([none, links], 1).log_softmax(1)

        first = table(scores)
        rivals = _rivals(first.detach().exp().cpu().numpy(), dialogue, questions, candidates)
        return first, table(scores + self.again(pairs + self.rivals(turns.new_tensor(4 * rivals)))[:, 0])


def _counts(dialogue: Dialogue, questions: Ints, candidates: Ints) -> NDArray[np.bool_]:
    """What lies between the two turns. A count of n sets n flags, so that rare large counts learn from small ones."""
    roles, asks = dialogue.roles, dialogue.asks
    by_role = roles[:, None] == np.arange(roles.max() + 1)
    counts = [candidates - questions]
    for kind in asks, ~asks:
        so_far = np.cumsum(by_role & kind[:, None], 0)
        counts += [so_far[candidates - 1, who] - so_far[questions, who] for who in roles[[questions, candidates]]]
    changes = np.cumsum(np.diff(roles, prepend=0) != 0)
    counts.append(changes[candidates] - changes[questions])
    return np.hstack([count[:, None] > np.arange(most) for count, most in zip(counts, _MOST)])


def _overlaps(dialogue: Dialogue, questions: Ints, candidates: Ints) -> NDArray[np.float64]:
    """The share of each turn's tokens, and pairs of tokens, that the other has too."""
    shares = []
    for sets in [set(turn[:-1]) for turn in dialogue.tokens], [set(pairwise(turn[:-1])) for turn in dialogue.tokens]:
        sizes = np.array([len(each) + 1 for each in sets])
        shared = np.array([len(sets[q] & sets[c]) for q, c in zip(questions.tolist(), candidates.tolist())])
        shares += [shared / sizes[questions], shared / sizes[candidates]]
    return 4 * np.sqrt(np.column_stack(shares))


def _rivals(chances: NDArray[np.float32], dialogue: Dialogue, questions: Ints, candidates: Ints) -> NDArray[np.float64]:
    """How likely the pair is, and how likely other turns answer its question: just before or after, or at all."""
    distances, reach = candidates - questions, chances.shape[1]
    answers = np.zeros((len(dialogue), reach + 1))
    answers[questions, distances] = chances[candidates, distances]
    so_far = answers.cumsum(1)
    return np.column_stack(
        [
            *(answers[questions, distances + step] for step in (-1, 0, 1)),
            np.minimum(so_far[questions, distances - 1], 1),
            np.minimum(so_far[questions, -1] - so_far[questions, distances], 1),
            chances[candidates, 0],
        ]
    )
