"""The model `encoder`: a fine-tuned pretrained encoder, whose probabilities are mixed with those of its own `fast`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from qads.baselines.decoding import Beliefs, decode
from qads.baselines.matchers.fast.matcher import FastMatcher
from qads.baselines.matchers.neural.base import NeuralMatcher, Settings, choose_device, read_weights, seeded
from qads.baselines.matchers.neural.encoder.network import EncoderNetwork, Reading
from qads.baselines.matchers.neural.encoder.pretrained import Pretrained, default_encoder
from qads.baselines.matchers.neural.from_fast import best_share, gold_questions, link_chances, question_chances
from qads.baselines.matchers.neural.inputs import Dialogue, Flags
from qads.baselines.matchers.neural.training_loop import Epochs, hold_out
from qads.baselines.model import Training
from qads.dataset.metrics.bootstrap import Floats
from qads.schemas.records import Labelling, Session

log = logging.getLogger(__name__)

_THRESHOLD = 0.4  # A link is worth making at about half the F1 that is reached.
_TURNS_A_PIECE = 150
_WARM_UP = 0.06
_DRAWS = 16


class EncoderSettings(Settings):
    encoder: str | None = None
    layers: int = Field(default=4, ge=0)
    combine: bool = True
    epochs: int = Field(default=3, ge=1)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    learning_rate: float = Field(default=0.00003, gt=0, lt=1)


class Partner(NamedTuple):
    """A `fast` model, and its share in the probabilities of questions and in those of links."""

    fast: FastMatcher
    questions: float = 0.5
    links: float = 0.5


class EncoderMatcher(NeuralMatcher):
    options = frozenset(EncoderSettings.model_fields)

    def __init__(self, source: str | Path, settings: EncoderSettings, device: str | None = None) -> None:
        pretrained = Pretrained.open(source, settings.layers)
        super().__init__("encoder", EncoderNetwork(pretrained, settings.dropout, settings.max_distance), device)
        self._partner: Partner | None = None

    @classmethod
    def fit(cls, kind: str, records: Sequence[Session], dev: Sequence[Session], training: Training) -> Self:
        settings = EncoderSettings.of(training.options)
        choose_device(training.device)
        source = settings.encoder or default_encoder(text for each in records for text in each.texts)
        log.info("Fine-tuning %s.", source)
        learn, held = hold_out(records, dev, training.seed)
        with seeded(training.seed):
            model = cls(source, settings, training.device)
        with model._network.pretrained.remembering():
            with seeded(training.seed):
                model._fine_tune(learn, held, source, settings, training)
            if settings.combine:
                model._partner = model._find_partner(records, learn, held, training.seed)
        return model

    def _fine_tune(
        self, learn: list[Session], held: list[Session], source: str, settings: EncoderSettings, training: Training
    ) -> None:
        # In pieces, since the gradient needs every token's states at once.
        pieces, held_out = (
            [piece for each in part for piece in self._dialogue(each).pieces(_TURNS_A_PIECE)] for part in (learn, held)
        )
        Epochs(
            network=self._network,
            optimizer=self._network.optimizer(settings.learning_rate),
            batches=lambda random: [pieces[number] for number in random.permutation(len(pieces))],
            held_out=held_out,
            loss=self._network.loss,
            rate=lambda epochs: min(epochs / settings.epochs / _WARM_UP, 1 - epochs / settings.epochs),
            settings=settings,
            training=training,
        ).run(
            source,
            settings.model_dump(exclude={"patience", "combine"}),
            [[each.digest() for each in part] for part in (pieces, held_out)],
        )

    @torch.no_grad()
    def _find_partner(
        self, records: Sequence[Session], learn: list[Session], held: list[Session], seed: int
    ) -> Partner:
        """The shares are those that do best on `held`, which neither model has then learned from."""
        fast = FastMatcher.fit("fast", learn, (), Training(seed=seed))
        if not held:
            return Partner(fast)
        reach, questions, links = self._network.max_distance, [], []
        for session, asks in zip(held, question_chances(fast, held)):
            dialogue = self._dialogue(session)
            reading, gold = self._network(dialogue), dialogue.asks[None]
            questions.append([self._network.questions(reading), asks, dialogue.asks])
            linked = dialogue.distances(reach)[None, :, None] == np.arange(1, reach + 1)
            links.append(
                [self._network.links(reading, dialogue, gold), link_chances(fast, session, gold, reach), linked]
            )
        shares = best_share(*np.concatenate(questions, 1)), best_share(*np.concatenate(links, 2))
        log.info("The share of fast is %.1f in finding questions and %.1f in linking.", *shares)
        if len(learn) < len(records):
            fast = FastMatcher.fit("fast", records, (), Training(seed=seed))
        return Partner(fast, *shares)

    @torch.no_grad()
    def label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        labellings = []
        for session in records:
            dialogue = self._dialogue(session, np.zeros(len(session.turns), bool))
            beliefs = self._beliefs(session, dialogue, self._network(dialogue), use_gold)
            labellings += decode([session], beliefs, _THRESHOLD)
        return labellings

    def _beliefs(self, session: Session, dialogue: Dialogue, reading: Reading, use_gold: bool) -> Beliefs:
        partner = self._partner
        asks = gold_questions(session) if use_gold else self._network.questions(reading)
        if partner and not use_gold:
            asks += partner.questions * (question_chances(partner.fast, [session])[0] - asks)
        # The linkers know only questions that are certain, so doubt reaches them as several draws of the questions.
        draws, times = np.unique(_draw(asks), axis=0, return_counts=True)
        links = self._network.links(reading, dialogue, draws)
        if partner:
            links += partner.links * (link_chances(partner.fast, session, draws, self._network.max_distance) - links)
        chances = np.tensordot(times, links, 1) / np.maximum(times @ ~draws, 1)[:, None]
        answers, slots = np.nonzero(chances)
        return Beliefs(asks, answers, answers - slots - 1, chances[answers, slots])

    def _dialogue(self, session: Session, asks: Flags | None = None) -> Dialogue:
        return Dialogue.of(session, self._network.pretrained.tokens(session.texts), asks)

    def _own_weights(self) -> dict[str, Tensor]:
        # The encoder is left to transformers to store, which then keeps it readable in its later versions.
        return {name: each for name, each in super()._own_weights().items() if not name.startswith("pretrained.model.")}

    def write(self, folder: Path) -> dict[str, Any]:
        self._write_weights(folder)
        self._network.pretrained.save(folder / "encoder")
        about = {"layers": self._network.pretrained.layers, "max_distance": self._network.max_distance, "shares": None}
        if self._partner:
            self._partner.fast.save(folder / "fast")
            about["shares"] = {"questions": self._partner.questions, "links": self._partner.links}
        return about

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        # Without these, transformers would read with a tokenizer of its own making, or ask the hub for the folder.
        for name in "encoder/tokenizer.json", "encoder/tokenizer_config.json":
            if not (folder / name).is_file():
                raise ValueError(f"{name} is missing")
        model = cls(folder / "encoder", EncoderSettings(layers=about["layers"], max_distance=about["max_distance"]))
        model._load_weights(read_weights(folder))
        if about["shares"]:
            model._partner = Partner(FastMatcher.open(folder / "fast"), **about["shares"])
        return model


def _draw(asks: Floats) -> Flags:
    """Rows of questions, in which each turn is one as nearly as can be in proportion to its probability."""
    levels = np.tile((np.arange(_DRAWS) + 0.5) / _DRAWS, (len(asks), 1))
    return asks > np.random.default_rng(0).permuted(levels, axis=1).T
