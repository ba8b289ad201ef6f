"""A pretrained encoder under the head that tags and links, and how the two are trained together."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.neural.encoder.pair_features import (
    COMPETITION_FEATURES,
    FEATURE_SCALE,
    NEIGHBOURS,
    PAIR_FEATURES,
    SIMILARITIES,
    competition,
    neighbours,
    pair_features,
    similarities,
)
from qads.baselines.matchers.neural.encoder.pretrained import Pretrained
from qads.baselines.matchers.neural.inputs import NO_LINK, Dialogue
from qads.baselines.matchers.neural.ragged import rows
from qads.dataset.arrays import Bools, Floats

_SIZE = 128
_MESSAGE_PASSES = 2
_CLASSES = _OTHER, _ANSWER, _OPEN_QUESTION, _ANSWERED_QUESTION = range(4)


class Encoding(NamedTuple):
    """What the head keeps of a dialogue, whichever turns are its questions."""

    turns: Tensor
    similarities: Tensor


class ResidualBiLstm(nn.Module):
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
        self.mean_pool = nn.Linear(2 * width, _SIZE)
        self.max_pool = nn.Linear(width, _SIZE)
        self.norm = nn.LayerNorm(_SIZE)
        self.turn_features = nn.Linear(4, _SIZE)
        self.tag_context, self.link_context = ResidualBiLstm(dropout), ResidualBiLstm(dropout)
        self.tags = nn.Linear(_SIZE, len(_CLASSES))
        self.is_question = nn.Linear(1, _SIZE)
        self.question, self.candidate = nn.Linear(_SIZE, 2 * _SIZE), nn.Linear(_SIZE, 2 * _SIZE)
        self.pair_features, self.similarities = nn.Linear(PAIR_FEATURES, _SIZE), nn.Linear(SIMILARITIES, _SIZE)
        self.none, self.link = nn.Linear(_SIZE, 1), nn.Linear(_SIZE, 1)
        message_size = (1 + NEIGHBOURS) * (_SIZE + 1) + COMPETITION_FEATURES
        self.passes = nn.ModuleList(nn.Linear(message_size, _SIZE) for _ in range(_MESSAGE_PASSES))

    def encode(self, states: Tensor, dialogue: Dialogue, max_distance: int) -> Encoding:
        states = nn.functional.layer_norm(states, states.shape[2:])
        tokens = torch.cat([*states], 1)
        lengths = np.array([len(turn) for turn in dialogue.tokens])
        owners = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=tokens.device)
        means = tokens.new_zeros(len(lengths), tokens.shape[1]).index_add(0, owners, tokens)
        means = means / tokens.new_tensor(lengths)[:, None]
        # Max pooling too: one particle makes a long turn a question, and a mean would lose it.
        projected = self.max_pool(states[-1])
        maxima = projected.new_zeros(len(lengths), _SIZE).scatter_reduce(
            0, owners[:, None].expand_as(projected), projected, "amax", include_self=False
        )
        text = self.dropout(self.norm(self.mean_pool(self.dropout(means)) + maxima))
        role_changes = np.diff(dialogue.roles) != 0
        starts_run, ends_run, log_length = np.r_[True, role_changes], np.r_[role_changes, True], np.log(lengths) / 4
        features = tokens.new_tensor(2 * np.column_stack([dialogue.sides, starts_run, ends_run, log_length]) - 1)
        return Encoding(text + self.turn_features(features), similarities(states, lengths, max_distance))

    def tag(self, turns: Tensor) -> Tensor:
        """Each turn's log probabilities of `_CLASSES`."""
        return self.tags(self.tag_context(turns)).log_softmax(1)

    def point(self, encoding: Encoding, dialogue: Dialogue) -> list[Tensor]:
        """Log probabilities of (turns, 1 + max_distance): of none, then of the turn 1, 2, ... before.

        There is one such table at first, and one after each round of message passing between neighbouring pairs.
        """
        max_distance = encoding.similarities.shape[1]
        questions, candidates = dialogue.pairs(max_distance)
        slots = candidates, candidates - questions - 1
        is_question = encoding.turns.new_tensor(2.0 * dialogue.is_question - 1)[:, None]
        turns = self.link_context(encoding.turns + self.is_question(is_question))
        question, question_factor = rows(self.question(turns), questions).chunk(2, 1)
        candidate, candidate_factor = rows(self.candidate(turns), candidates).chunk(2, 1)
        features = self.pair_features(turns.new_tensor(pair_features(dialogue, questions, candidates)))
        features = features + self.similarities(FEATURE_SCALE * encoding.similarities[slots])
        pairs = nn.functional.gelu(question + candidate + question_factor * candidate_factor + features)
        none, adjacent = self.none(turns), neighbours(questions, candidates).ravel()

        def table(pairs: Tensor) -> Tensor:
            links = turns.new_full((len(turns), max_distance), -torch.inf)
            links[slots] = self.link(pairs)[:, 0]
            return torch.cat([none, links], 1).log_softmax(1)

        tables = [table(pairs)]
        for layer in self.passes:
            probabilities = tables[-1].detach().exp()
            own = torch.cat([pairs, FEATURE_SCALE * probabilities[:, 1:][slots][:, None]], 1)
            messages = rows(nn.functional.pad(own, (0, 0, 0, 1)), adjacent).view(len(own), NEIGHBOURS * own.shape[1])
            competitors = FEATURE_SCALE * competition(probabilities, questions, candidates)
            pairs = pairs + nn.functional.gelu(layer(torch.cat([own, messages, competitors], 1)))
            tables.append(table(pairs))
        return tables


_HEAD_RATE = 0.001
_WEIGHT_DECAY = 0.05
# About the turns in a batch. The loss is a sum, so that a long session's turns count as much as a short one's.
_LOSS_SCALE = 36


class EncoderNetwork(nn.Module):
    def __init__(self, pretrained: Pretrained, dropout: float, max_distance: int) -> None:
        super().__init__()
        self.pretrained, self.head = pretrained, Head(pretrained.width, dropout)
        self.max_distance = max_distance

    def forward(self, dialogue: Dialogue) -> Encoding:
        """This is all the work: `questions` and `links` cost next to nothing."""
        return self.head.encode(self.pretrained(dialogue), dialogue, self.max_distance)

    def questions(self, encoding: Encoding) -> Floats:
        return self.head.tag(encoding.turns)[:, _OPEN_QUESTION:].exp().sum(1).cpu().numpy().astype(float)

    def links(self, encoding: Encoding, dialogue: Dialogue, questions: Bools) -> Floats:
        """For each row of `questions`, the probability that each turn answers the turn 1, 2, ... before it."""
        tables = [self.head.point(encoding, replace(dialogue, is_question=row))[-1] for row in questions]
        return torch.stack(tables)[:, :, 1:].exp().cpu().numpy().astype(float)

    def loss(self, dialogue: Dialogue) -> Tensor:
        encoding, turns = self(dialogue), np.arange(len(dialogue))
        linked = dialogue.answers != NO_LINK
        classes = np.where(dialogue.is_question, _OPEN_QUESTION, np.where(linked, _ANSWER, _OTHER))
        classes[dialogue.answers[linked]] = _ANSWERED_QUESTION
        tags = self.head.tag(encoding.turns)
        questions = tags.view(-1, 2, 2).logsumexp(2)[turns, dialogue.is_question.astype(int)]
        links = torch.stack(self.head.point(encoding, dialogue)).mean(0)[turns, dialogue.distances(self.max_distance)]
        return -(questions + tags[turns, classes] / 2 + links).sum() / _LOSS_SCALE

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        groups = [
            {"params": [self.pretrained.sides, *self.head.parameters()], "lr": _HEAD_RATE},
            {"params": [weight for weight in self.pretrained.model.parameters() if weight.requires_grad], "lr": rate},
        ]
        return torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
