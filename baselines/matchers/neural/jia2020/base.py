"""What the paper's matchers share: words and their vectors, the way they are trained, and given questions."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.decoding import Probabilities, decode
from qads.baselines.matchers.fast.matcher import FastMatcher, released_detector
from qads.baselines.matchers.neural.base import NeuralMatcher, Settings, choose_device, read_weights, seeded
from qads.baselines.matchers.neural.from_fast import gold_questions, question_probabilities
from qads.baselines.matchers.neural.inputs import Dialogue, words_of
from qads.baselines.matchers.neural.jia2020.vectors import learn_vectors, read_vectors
from qads.baselines.matchers.neural.ragged import rows, run_lstm, spans, starts_of
from qads.baselines.matchers.neural.training_loop import Trainer, hold_out
from qads.baselines.model import BUNDLED, Training, read_about
from qads.dataset.arrays import Bools, Ints
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Labelling, Session

Batch = TypeVar("Batch")

_MAX_WORDS = 100
_RATE_DECAY = 0.95
_INFERENCE_BATCH = 16
_UNKNOWN = 0


class WordSettings(Settings):
    vectors: str | None = None
    detector: str | None = None


class WordMatcher(NeuralMatcher, Generic[Batch]):
    options = frozenset(WordSettings.model_fields)

    def __init__(
        self,
        kind: str,
        words: list[str],
        vectors: Tensor,
        settings: Settings,
        detector: FastMatcher,
        device: str | None = None,
    ) -> None:
        """The paper's models are given their questions. From raw text, `detector` finds them."""
        super().__init__(kind, self.build_network(kind, vectors, settings.dropout), device)
        self._numbers = {word: number for number, word in enumerate(words, _UNKNOWN + 1)}
        self.max_distance, self._detector = settings.max_distance, detector

    @abstractmethod
    def build_network(self, kind: str, vectors: Tensor, dropout: float) -> nn.Module:
        """The network, whose `encoder` is a `TurnEncoder`."""

    @abstractmethod
    def batches(self, dialogues: Sequence[Dialogue], random: np.random.Generator) -> list[Batch]:
        """One epoch's."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def pair_probabilities(self, dialogues: Sequence[Dialogue]) -> Tensor:
        """The probability of each of their `pairs`."""

    def initialize(self, dialogues: Sequence[Dialogue]) -> None:
        """Initialise the weights that have a closed-form estimate."""

    @classmethod
    def fit(cls, kind: str, records: Sequence[Session], dev: Sequence[Session], training: Training) -> Self:
        settings = WordSettings.of(training.options)
        choose_device(training.device)
        detector = _open_detector(settings.detector)
        words, values = read_vectors(settings.vectors) if settings.vectors else learn_vectors(records, training.seed)
        # Skip-gram vectors share one large direction, and their scale varies with the corpus.
        values = (values - values.mean(0)) / (values.std(0).mean() or 1)
        vectors = torch.from_numpy(np.pad(values, ((1, 0), (0, 0))))
        with seeded(training.seed):
            model = cls(kind, words, vectors, settings, detector, training.device)
            train, held = (model._with_pairs(sessions) for sessions in hold_out(records, dev, training.seed))
            if not train:
                raise DataError(f"no session has a turn after another role's question, so {kind} has nothing to learn")
            model.initialize(train)
            Trainer(
                network=model.network,
                optimizer=torch.optim.Adam(model.network.parameters(), settings.learning_rate, fused=True),
                batches=lambda random: model.batches(train, random),
                held_out=model.batches(held, np.random.default_rng(training.seed)),
                loss=model.loss,
                schedule=lambda epochs: _RATE_DECAY ** int(epochs),
                settings=settings,
                training=training,
            ).run(
                kind,
                settings.model_dump(exclude={"epochs", "patience", "vectors", "detector"}),
                hashlib.blake2b(values.tobytes()).digest(),
                [[dialogue.digest() for dialogue in part] for part in (train, held)],
            )
        return model

    def label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        starts = range(0, len(records), _INFERENCE_BATCH)
        groups = (records[start : start + _INFERENCE_BATCH] for start in starts)
        return [labelling for group in groups for labelling in decode(group, self._probabilities(group, use_gold))]

    def _probabilities(self, sessions: Sequence[Session], use_gold: bool) -> Probabilities:
        detected = [*map(gold_questions, sessions)] if use_gold else question_probabilities(self._detector, sessions)
        dialogues = [self._dialogue(session, is_question > 0.5) for session, is_question in zip(sessions, detected)]
        questions, candidates = pairs_of(dialogues, self.max_distance)
        with torch.no_grad():
            links = self.pair_probabilities(dialogues).cpu().numpy() if len(questions) else np.zeros(0)
        return Probabilities(np.concatenate(detected), candidates, questions, links)

    def _dialogue(self, session: Session, is_question: Bools | None = None) -> Dialogue:
        turns = (words_of(text)[-_MAX_WORDS:] or [""] for text in session.texts)
        return Dialogue.of(
            session, [[self._numbers.get(word, _UNKNOWN) for word in turn] for turn in turns], is_question
        )

    def _with_pairs(self, sessions: Sequence[Session]) -> list[Dialogue]:
        dialogues = map(self._dialogue, sessions)
        return [dialogue for dialogue in dialogues if len(dialogue.pairs(self.max_distance)[0])]

    def stored_name(self, name: str) -> str:
        return name.removesuffix("_l0")  # The file names an LSTM's weights as those of one cell.

    def write(self, folder: Path) -> dict[str, Any]:
        self.write_weights(folder)
        (folder / "words.json").write_bytes(json.dumps(list(self._numbers), ensure_ascii=False).encode())
        self._detector.save(folder / "detector")  # A copy, since the bundled one changes between versions.
        return {"max_distance": self.max_distance, "detector": True}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        words, weights = json.loads((folder / "words.json").read_bytes()), read_weights(folder)
        if len(words) + 1 != len(vectors := weights["encoder.vectors"]):
            raise ValueError("words.json does not fit the vectors")
        detector = FastMatcher.open(folder / "detector") if about.get("detector") else released_detector()
        model = cls(about["kind"], words, vectors.clone(), Settings(max_distance=about["max_distance"]), detector)
        model.load_weights(weights)
        return model


def _open_detector(option: str | None) -> FastMatcher:
    folder = BUNDLED / "fast" if option is None else Path(option)
    if not folder.is_dir() or read_about(folder)["kind"] != "fast":
        raise UsageError(f"detector={option} is not the folder of a fast model")
    return FastMatcher.open(folder)


def first_turns(dialogues: Sequence[Dialogue]) -> Ints:
    return starts_of(np.array([len(dialogue) for dialogue in dialogues]))


def pairs_of(dialogues: Sequence[Dialogue], max_distance: int) -> Ints:
    """The questions and the candidates of all their pairs, with the turns numbered straight through."""
    firsts = first_turns(dialogues)
    return np.hstack([np.add(dialogue.pairs(max_distance), first) for dialogue, first in zip(dialogues, firsts)])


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
        self.lstm = nn.LSTM(vectors.shape[1], TURN_SIZE)
        self.dropout = nn.Dropout(dropout)

    def forward(self, dialogues: Sequence[Dialogue]) -> Turns:
        turns = [turn for dialogue in dialogues for turn in dialogue.tokens]
        words, lengths = np.fromiter(chain.from_iterable(turns), np.int64), np.array([len(turn) for turn in turns])
        return Turns(run_lstm(self.lstm, self.dropout(rows(self.vectors, words)), lengths), lengths)
