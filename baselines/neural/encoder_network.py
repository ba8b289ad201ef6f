"""A pretrained encoder under the head that tags and links, and how the two are trained together."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.neural.dialogues import NO_LINK, Dialogue, Flags
from qads.baselines.neural.encoder_head import Head, Reading
from qads.baselines.neural.pretrained import Pretrained
from qads.dataset.resampling import Floats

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
