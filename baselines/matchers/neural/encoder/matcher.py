"""The model `encoder`: a fine-tuned pretrained encoder, in an ensemble with its own `fast`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from qads.baselines.decoding import Probabilities, decode
from qads.baselines.matchers.fast.matcher import FastMatcher
from qads.baselines.matchers.neural.base import NeuralMatcher, Settings, choose_device, read_weights, seeded
from qads.baselines.matchers.neural.encoder.network import EncoderNetwork
from qads.baselines.matchers.neural.encoder.pretrained import Pretrained, default_encoder
from qads.baselines.matchers.neural.from_fast import (
    best_weight,
    gold_questions,
    link_probabilities,
    question_probabilities,
)
from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.training_loop import Trainer, hold_out
from qads.baselines.model import Training
from qads.dataset.arrays import Bools, Floats
from qads.schemas.records import Labelling, Session

log = logging.getLogger(__name__)

_THRESHOLD = 0.4  # The F1-optimal threshold is about half the best F1.
_CHUNK_TURNS = 150
_WARM_UP = 0.06
_SAMPLES = 16
_STORED_LAYER_NAMES = {
    "mean_pool": "whole",
    "max_pool": "strongest",
    "turn_features": "shape",
    "is_question": "asks",
    "pair_features": "facts",
    "similarities": "likeness",
}


class EncoderSettings(Settings):
    encoder: str | None = None
    layers: int = Field(default=4, ge=0)
    combine: bool = True
    epochs: int = Field(default=3, ge=1)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    learning_rate: float = Field(default=0.00003, gt=0, lt=1)


class Ensemble(NamedTuple):
    """A `fast` model, and its weight in the average of the questions' probabilities and in that of the links'."""

    fast: FastMatcher
    questions: float = 0.5
    links: float = 0.5


class EncoderMatcher(NeuralMatcher):
    options = frozenset(EncoderSettings.model_fields)

    def __init__(self, source: str | Path, settings: EncoderSettings, device: str | None = None) -> None:
        pretrained = Pretrained.open(source, settings.layers)
        super().__init__("encoder", EncoderNetwork(pretrained, settings.dropout, settings.max_distance), device)
        self._ensemble: Ensemble | None = None

    @classmethod
    def fit(cls, kind: str, records: Sequence[Session], dev: Sequence[Session], training: Training) -> Self:
        settings = EncoderSettings.of(training.options)
        choose_device(training.device)
        source = settings.encoder or default_encoder(text for session in records for text in session.texts)
        log.info("Fine-tuning %s.", source)
        train, held = hold_out(records, dev, training.seed)
        with seeded(training.seed):
            model = cls(source, settings, training.device)
        with model.network.pretrained.caching_frozen_layers():
            with seeded(training.seed):
                model._fine_tune(train, held, source, settings, training)
            if settings.combine:
                model._ensemble = model._fit_ensemble(records, train, held, training.seed)
        return model

    def _fine_tune(
        self, train: list[Session], held: list[Session], source: str, settings: EncoderSettings, training: Training
    ) -> None:
        chunks, held_out = self._chunks(train), self._chunks(held)
        Trainer(
            network=self.network,
            optimizer=self.network.optimizer(settings.learning_rate),
            batches=lambda random: [chunks[number] for number in random.permutation(len(chunks))],
            held_out=held_out,
            loss=self.network.loss,
            schedule=lambda epochs: min(epochs / settings.epochs / _WARM_UP, 1 - epochs / settings.epochs),
            settings=settings,
            training=training,
        ).run(
            source,
            settings.model_dump(exclude={"patience", "combine"}),
            [[chunk.digest() for chunk in part] for part in (chunks, held_out)],
        )

    @torch.no_grad()
    def _fit_ensemble(
        self, records: Sequence[Session], train: list[Session], held: list[Session], seed: int
    ) -> Ensemble:
        """The weights are those that do best on `held`, which neither model has then been trained on."""
        fast = FastMatcher.fit("fast", train, (), Training(seed=seed))
        if not held:
            return Ensemble(fast)
        max_distance, questions, links = self.network.max_distance, [], []
        for session, fast_questions in zip(held, question_probabilities(fast, held)):
            dialogue = self._dialogue(session)
            encoding, gold = self.network(dialogue), dialogue.is_question[None]
            questions.append([self.network.questions(encoding), fast_questions, dialogue.is_question])
            linked = dialogue.distances(max_distance)[None, :, None] == np.arange(1, max_distance + 1)
            fast_links = link_probabilities(fast, session, gold, max_distance)
            links.append([self.network.links(encoding, dialogue, gold), fast_links, linked])
        weights = best_weight(*np.concatenate(questions, 1)), best_weight(*np.concatenate(links, 2))
        log.info("The share of fast is %.1f in finding questions and %.1f in linking.", *weights)
        if len(train) < len(records):
            fast = FastMatcher.fit("fast", records, (), Training(seed=seed))
        return Ensemble(fast, *weights)

    @torch.no_grad()
    def label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        return [decode([session], self._probabilities(session, use_gold), _THRESHOLD)[0] for session in records]

    def _probabilities(self, session: Session, use_gold: bool) -> Probabilities:
        dialogue = self._dialogue(session, np.zeros(len(session.turns), bool))
        encoding, ensemble = self.network(dialogue), self._ensemble
        is_question = gold_questions(session) if use_gold else self.network.questions(encoding)
        if ensemble and not use_gold:
            is_question += ensemble.questions * (question_probabilities(ensemble.fast, [session])[0] - is_question)
        # The linkers take hard decisions of which turns are questions, so links are averaged over samples of those.
        samples, counts = np.unique(_sample_questions(is_question), axis=0, return_counts=True)
        links = self.network.links(encoding, dialogue, samples)
        if ensemble:
            fast_links = link_probabilities(ensemble.fast, session, samples, self.network.max_distance)
            links += ensemble.links * (fast_links - links)
        average = np.tensordot(counts, links, 1) / np.maximum(counts @ ~samples, 1)[:, None]
        answers, slots = np.nonzero(average)
        return Probabilities(is_question, answers, answers - slots - 1, average[answers, slots])

    def _dialogue(self, session: Session, is_question: Bools | None = None) -> Dialogue:
        return Dialogue.of(session, self.network.pretrained.tokens(session.texts), is_question)

    def _chunks(self, sessions: Sequence[Session]) -> list[Dialogue]:
        """Training goes by chunks, since the gradient needs every token's states at once."""
        return [chunk for session in sessions for chunk in self._dialogue(session).chunks(_CHUNK_TURNS)]

    def own_weights(self) -> dict[str, Tensor]:
        # The encoder is left to transformers to store, which then keeps it readable in its later versions.
        weights = super().own_weights()
        return {name: weight for name, weight in weights.items() if not name.startswith("pretrained.model.")}

    def stored_name(self, name: str) -> str:
        return ".".join(_STORED_LAYER_NAMES.get(part, part) for part in name.split("."))

    def write(self, folder: Path) -> dict[str, Any]:
        self.write_weights(folder)
        self.network.pretrained.save(folder / "encoder")
        about = {"layers": self.network.pretrained.layers, "max_distance": self.network.max_distance, "shares": None}
        if self._ensemble:
            self._ensemble.fast.save(folder / "fast")
            about["shares"] = {"questions": self._ensemble.questions, "links": self._ensemble.links}
        return about

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        # Without these, transformers would read with a tokenizer of its own making, or ask the hub for the folder.
        for name in "encoder/tokenizer.json", "encoder/tokenizer_config.json":
            if not (folder / name).is_file():
                raise ValueError(f"{name} is missing")
        model = cls(folder / "encoder", EncoderSettings(layers=about["layers"], max_distance=about["max_distance"]))
        model.load_weights(read_weights(folder))
        if about["shares"]:
            model._ensemble = Ensemble(FastMatcher.open(folder / "fast"), **about["shares"])
        return model


def _sample_questions(is_question: Floats) -> Bools:
    """Stratified samples of which turns are questions, a row each, from each turn's probability."""
    levels = np.tile((np.arange(_SAMPLES) + 0.5) / _SAMPLES, (len(is_question), 1))
    return is_question > np.random.default_rng(0).permuted(levels, axis=1).T
