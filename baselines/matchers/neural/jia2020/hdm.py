"""HDM and its seven variants as matchers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.jia2020.base import WordMatcher, first_turns
from qads.baselines.matchers.neural.jia2020.hdm_network import (
    DISTANCES,
    VARIANTS,
    HdmNetwork,
    Pair,
    distance_bucket,
    pair_of,
)
from qads.dataset.arrays import Ints

_BATCH_PAIRS = 96
_INFERENCE_BATCH = 512
_NEAR = 4  # Pairs up to this distance are always sampled.
_MIN_SAMPLING_RATE = 0.03


class Sample(NamedTuple):
    """Some pairs of one dialogue. A pair that was drawn with probability p has the weight 1 / p."""

    dialogue: Dialogue
    questions: Ints
    candidates: Ints
    weights: list[float]


class HdmMatcher(WordMatcher[list[Sample]]):
    def build_network(self, kind: str, vectors: Tensor, dropout: float) -> nn.Module:
        return HdmNetwork(VARIANTS[kind], vectors, dropout)

    def initialize(self, dialogues: Sequence[Dialogue]) -> None:
        # Adam moves a weight by at most 0.001 a step, and these must reach -7: that alone would take 35 epochs.
        counts = np.full((DISTANCES, 2), 0.5)
        for dialogue in dialogues:
            questions, candidates = dialogue.pairs(self.max_distance)
            linked = dialogue.answers[candidates] == questions
            np.add.at(counts, (distance_bucket(candidates - questions), linked.astype(int)), 1)
        weight = self.network.distance
        if weight is None:
            weight, counts = self.network.output.bias, counts.sum(0, keepdims=True)
        with torch.no_grad():
            weight.copy_(torch.tensor(np.log(counts[:, 1] / counts[:, 0])))

    def batches(self, dialogues: Sequence[Dialogue], random: np.random.Generator) -> list[list[Sample]]:
        batches: list[list[Sample]] = []
        size = _BATCH_PAIRS
        for number in random.permutation(len(dialogues)):
            for sample in self._samples(dialogues[number], random):
                if size >= _BATCH_PAIRS:
                    batches.append([])
                    size = 0
                batches[-1].append(sample)
                size += len(sample.weights)
        return batches

    def _samples(self, dialogue: Dialogue, random: np.random.Generator) -> list[Sample]:
        """Every link and near pair, and a sample of the far pairs, which are most of the work and seldom links."""
        questions, candidates = dialogue.pairs(self.max_distance)
        rates = np.clip((_NEAR / (candidates - questions)) ** 2, _MIN_SAMPLING_RATE, 1)
        rates[dialogue.answers[candidates] == questions] = 1
        drawn = np.flatnonzero(random.random(len(rates)) < rates)
        parts = (drawn[start : start + _BATCH_PAIRS] for start in range(0, len(drawn), _BATCH_PAIRS))
        return [Sample(dialogue, questions[part], candidates[part], (1 / rates[part]).tolist()) for part in parts]

    def loss(self, batch: list[Sample]) -> Tensor:
        dialogues = [sample.dialogue for sample in batch]
        pairs = self._pairs(dialogues, [(sample.questions, sample.candidates) for sample in batch])
        logits = self.network(self.network.encoder(dialogues), pairs)
        linked = np.concatenate([sample.dialogue.answers[sample.candidates] == sample.questions for sample in batch])
        weights = logits.new_tensor([weight for sample in batch for weight in sample.weights])
        loss = nn.functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor(linked), weights, reduction="sum"
        )
        return loss / _BATCH_PAIRS

    def pair_probabilities(self, dialogues: Sequence[Dialogue]) -> Tensor:
        turns = self.network.encoder(dialogues)
        pairs = self._pairs(dialogues, [dialogue.pairs(self.max_distance) for dialogue in dialogues])
        starts = range(0, len(pairs), _INFERENCE_BATCH)
        return torch.cat([self.network(turns, pairs[start : start + _INFERENCE_BATCH]) for start in starts]).sigmoid()

    def _pairs(self, dialogues: Sequence[Dialogue], chosen: Sequence[tuple[Ints, Ints]]) -> list[Pair]:
        pairs = []
        for dialogue, first, (questions, candidates) in zip(dialogues, first_turns(dialogues).tolist(), chosen):
            roles, switches = dialogue.roles.tolist(), self.network.switches
            pairs += [pair_of(switches, roles, *pair, first) for pair in zip(questions.tolist(), candidates.tolist())]
        return pairs
