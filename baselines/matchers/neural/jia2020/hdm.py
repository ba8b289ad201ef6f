"""HDM and its seven variants as matchers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.jia2020.base import WordMatcher, first_turns
from qads.baselines.matchers.neural.jia2020.hdm_network import DISTANCES, VARIANTS, HdmNetwork, Pair, pair_of, slot_of
from qads.baselines.matchers.neural.ragged import Ints

_PAIRS_A_STEP = 96
_PAIRS_AT_ONCE = 512
_NEAR = 4
_RAREST = 0.03


class Sample(NamedTuple):
    """Some pairs of one dialogue. A pair that was drawn with probability p has the weight 1 / p."""

    dialogue: Dialogue
    questions: Ints
    candidates: Ints
    weights: list[float]


class HdmMatcher(WordMatcher[list[Sample]]):
    def _build(self, kind: str, vectors: Tensor, dropout: float) -> nn.Module:
        return HdmNetwork(VARIANTS[kind], vectors, dropout)

    def _prime(self, dialogues: Sequence[Dialogue]) -> None:
        # Adam moves a weight by at most 0.001 a step, and these must reach -7: that alone would take 35 epochs.
        counts = np.full((DISTANCES, 2), 0.5)
        for dialogue in dialogues:
            questions, candidates = dialogue.pairs(self._max_distance)
            linked = dialogue.answers[candidates] == questions
            np.add.at(counts, (slot_of(candidates - questions), linked.astype(int)), 1)
        weight = self._network.distance
        if weight is None:
            weight, counts = self._network.output.bias, counts.sum(0, keepdims=True)
        with torch.no_grad():
            weight.copy_(torch.tensor(np.log(counts[:, 1] / counts[:, 0])))

    def _batches(self, dialogues: Sequence[Dialogue], random: np.random.Generator) -> list[list[Sample]]:
        batches: list[list[Sample]] = []
        size = _PAIRS_A_STEP
        for number in random.permutation(len(dialogues)):
            for sample in self._samples(dialogues[number], random):
                if size >= _PAIRS_A_STEP:
                    batches.append([])
                    size = 0
                batches[-1].append(sample)
                size += len(sample.weights)
        return batches

    def _samples(self, dialogue: Dialogue, random: np.random.Generator) -> list[Sample]:
        """Every link and near pair, and a draw of the far pairs, which are most of the work and seldom links."""
        questions, candidates = dialogue.pairs(self._max_distance)
        chance = np.clip((_NEAR / (candidates - questions)) ** 2, _RAREST, 1)
        chance[dialogue.answers[candidates] == questions] = 1
        drawn = np.flatnonzero(random.random(len(chance)) < chance)
        parts = (drawn[start : start + _PAIRS_A_STEP] for start in range(0, len(drawn), _PAIRS_A_STEP))
        return [Sample(dialogue, questions[part], candidates[part], (1 / chance[part]).tolist()) for part in parts]

    def _loss(self, batch: list[Sample]) -> Tensor:
        dialogues = [sample.dialogue for sample in batch]
        pairs = self._pairs(dialogues, [(sample.questions, sample.candidates) for sample in batch])
        odds = self._network(self._network.encoder(dialogues), pairs)
        linked = np.concatenate([each.dialogue.answers[each.candidates] == each.questions for each in batch])
        weights = odds.new_tensor([weight for sample in batch for weight in sample.weights])
        loss = nn.functional.binary_cross_entropy_with_logits(odds, odds.new_tensor(linked), weights, reduction="sum")
        return loss / _PAIRS_A_STEP

    def _chances(self, dialogues: Sequence[Dialogue]) -> Tensor:
        turns = self._network.encoder(dialogues)
        pairs = self._pairs(dialogues, [each.pairs(self._max_distance) for each in dialogues])
        starts = range(0, len(pairs), _PAIRS_AT_ONCE)
        return torch.cat([self._network(turns, pairs[start : start + _PAIRS_AT_ONCE]) for start in starts]).sigmoid()

    def _pairs(self, dialogues: Sequence[Dialogue], chosen: Sequence[tuple[Ints, Ints]]) -> list[Pair]:
        pairs = []
        for dialogue, first, (questions, candidates) in zip(dialogues, first_turns(dialogues).tolist(), chosen):
            roles, switches = dialogue.roles.tolist(), self._network.switches
            pairs += [pair_of(switches, roles, *pair, first) for pair in zip(questions.tolist(), candidates.tolist())]
        return pairs
