"""A pretrained encoder under the head that tags and links, and how the two are trained together."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.neural.encoder.pair_features import (
    FACTS,
    LIKENESSES,
    NEIGHBOURS,
    RIVALS,
    facts,
    likeness,
    neighbours,
    rivals,
)
from qads.baselines.matchers.neural.encoder.pretrained import Pretrained
from qads.baselines.matchers.neural.inputs import NO_LINK, Dialogue, Flags
from qads.baselines.matchers.neural.ragged import rows
from qads.dataset.metrics.bootstrap import Floats

_SIZE = 128
_LATER_PASSES = 2
_LOUD = 4  # A few inputs between 0 and 1 would be slow to tell among many of unit size.


class Reading(NamedTuple):
    """What the head keeps of a dialogue, whichever turns are its questions."""

    turns: Tensor
    likeness: Tensor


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
        self.whole = nn.Linear(2 * width, _SIZE)
        self.strongest = nn.Linear(width, _SIZE)
        self.norm = nn.LayerNorm(_SIZE)
        self.shape = nn.Linear(4, _SIZE)
        self.tag_context, self.link_context = Context(dropout), Context(dropout)
        self.tags = nn.Linear(_SIZE, 4)
        self.asks = nn.Linear(1, _SIZE)
        self.question, self.candidate = nn.Linear(_SIZE, 2 * _SIZE), nn.Linear(_SIZE, 2 * _SIZE)
        self.facts, self.likeness = nn.Linear(FACTS, _SIZE), nn.Linear(LIKENESSES, _SIZE)
        self.none, self.link = nn.Linear(_SIZE, 1), nn.Linear(_SIZE, 1)
        heard = (1 + NEIGHBOURS) * (_SIZE + 1) + RIVALS
        self.passes = nn.ModuleList(nn.Linear(heard, _SIZE) for _ in range(_LATER_PASSES))

    def read(self, states: Tensor, dialogue: Dialogue, max_distance: int) -> Reading:
        states = nn.functional.layer_norm(states, states.shape[2:])
        tokens = torch.cat([*states], 1)
        lengths = np.array([len(turn) for turn in dialogue.tokens])
        owners = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=tokens.device)
        means = tokens.new_zeros(len(lengths), tokens.shape[1]).index_add(0, owners, tokens)
        means = means / tokens.new_tensor(lengths)[:, None]
        # One particle makes a long turn a question, and a mean would drown it.
        cues = self.strongest(states[-1])
        strongest = cues.new_zeros(len(lengths), _SIZE).scatter_reduce(
            0, owners[:, None].expand_as(cues), cues, "amax", include_self=False
        )
        changes = np.diff(dialogue.roles) != 0
        shape = np.column_stack([dialogue.sides, np.r_[True, changes], np.r_[changes, True], np.log(lengths) / 4])
        text = self.dropout(self.norm(self.whole(self.dropout(means)) + strongest))
        return Reading(text + self.shape(tokens.new_tensor(2 * shape - 1)), likeness(states, lengths, max_distance))

    def tag(self, turns: Tensor) -> Tensor:
        """Each turn's log probabilities of being O, A, a Q that is left open and a Q that is answered."""
        return self.tags(self.tag_context(turns)).log_softmax(1)

    def point(self, reading: Reading, dialogue: Dialogue) -> list[Tensor]:
        """Log probabilities of (turns, 1 + max_distance): of none, then of the turn 1, 2, ... before.

        There is one such table for each pass. In a later one, each pair hears what the last made of its neighbours.
        """
        reach = reading.likeness.shape[1]
        questions, candidates = dialogue.pairs(reach)
        slots = candidates, candidates - questions - 1
        turns = self.link_context(reading.turns + self.asks(reading.turns.new_tensor(2.0 * dialogue.asks - 1)[:, None]))
        asked, asked_product = rows(self.question(turns), questions).chunk(2, 1)
        said, said_product = rows(self.candidate(turns), candidates).chunk(2, 1)
        told = self.facts(turns.new_tensor(facts(dialogue, questions, candidates)))
        told = told + self.likeness(_LOUD * reading.likeness[slots])
        pairs = nn.functional.gelu(asked + said + asked_product * said_product + told)
        none, around = self.none(turns), neighbours(questions, candidates).ravel()

        def table(pairs: Tensor) -> Tensor:
            links = turns.new_full((len(turns), reach), -torch.inf)
            links[slots] = self.link(pairs)[:, 0]
            return torch.cat([none, links], 1).log_softmax(1)

        tables = [table(pairs)]
        for again in self.passes:
            chances = tables[-1].detach().exp()
            own = torch.cat([pairs, _LOUD * chances[:, 1:][slots][:, None]], 1)
            heard = rows(nn.functional.pad(own, (0, 0, 0, 1)), around).view(len(own), NEIGHBOURS * own.shape[1])
            news = again(torch.cat([own, heard, _LOUD * rivals(chances, questions, candidates)], 1))
            pairs = pairs + nn.functional.gelu(news)
            tables.append(table(pairs))
        return tables


_HEAD_RATE = 0.001
_WEIGHT_DECAY = 0.05
_TURNS_A_STEP = 36  # Roughly. The loss is a sum, so that a long session's turns count as much as a short one's.


class EncoderNetwork(nn.Module):
    def __init__(self, pretrained: Pretrained, dropout: float, max_distance: int) -> None:
        super().__init__()
        self.pretrained, self.head = pretrained, Head(pretrained.width, dropout)
        self.max_distance = max_distance

    def forward(self, dialogue: Dialogue) -> Reading:
        """This is all the work: `questions` and `links` cost next to nothing."""
        return self.head.read(self.pretrained(dialogue), dialogue, self.max_distance)

    def questions(self, reading: Reading) -> Floats:
        return self.head.tag(reading.turns)[:, 2:].exp().sum(1).cpu().numpy().astype(float)

    def links(self, reading: Reading, dialogue: Dialogue, questions: Flags) -> Floats:
        """For each row of `questions`, the probability that each turn answers the turn 1, 2, ... before it."""
        tables = [self.head.point(reading, replace(dialogue, asks=asks))[-1] for asks in questions]
        return torch.stack(tables)[:, :, 1:].exp().cpu().numpy().astype(float)

    def loss(self, dialogue: Dialogue) -> Tensor:
        reading, each = self(dialogue), np.arange(len(dialogue))
        linked = dialogue.answers != NO_LINK
        kinds = np.where(dialogue.asks, 2, linked)
        kinds[dialogue.answers[linked]] = 3
        tags = self.head.tag(reading.turns)
        asks = tags.view(-1, 2, 2).logsumexp(2)[each, dialogue.asks.astype(int)]
        links = torch.stack(self.head.point(reading, dialogue)).mean(0)[each, dialogue.distances(self.max_distance)]
        return -(asks + tags[each, kinds] / 2 + links).sum() / _TURNS_A_STEP

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        groups = [
            {"params": [self.pretrained.sides, *self.head.parameters()], "lr": _HEAD_RATE},
            {"params": [each for each in self.pretrained.model.parameters() if each.requires_grad], "lr": rate},
        ]
        return torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
