"""What every matcher and segmenter is, and how one is stored: a folder with `model.json` and arrays."""

import hashlib
import json
import re
import unicodedata
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from qads.dataset.io.output import PathLike, output_folder
from qads.dataset.labels.segments import segments_of
from qads.dataset.readers.corpus import only_sessions
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Kind, Labelling, Post, Record, Session
from qads.schemas.values import plain

R = TypeVar("R", Session, Post)
Arrays = dict[str, NDArray[Any]]

MODEL_FORMAT = 2  # The newest that is read. A model is written as format 1 unless its `write` gives another.
LLM_PREFIX = "llm:"
BUNDLED = Path(__file__).with_name("weights")


@dataclass(frozen=True, kw_only=True)
class Training:
    """Settings of `train`. `options` are those of one kind of model, which its page in the docs lists."""

    seed: int = 0
    device: str | None = None
    checkpoints: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", plain_seed(self.seed))
        object.__setattr__(self, "options", plain(dict(self.options)))


class Model(ABC, Generic[R]):
    """A matcher (of sessions) or a segmenter (of posts)."""

    takes: Kind | None = "sessions"  # None is either.
    runs_in_workers: ClassVar[bool] = True
    options: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.name = kind
        self.learned: frozenset[str] = frozenset()
        self.model_labelled: dict[str, int] = {}  # How many of its training records each other model labelled.

    def save(self, folder: PathLike) -> None:
        with output_folder(folder) as draft:
            about = {"format": 1, "kind": self.kind, **self.write(draft), "learned": sorted(self.learned)}
            about |= {"model_labelled": self.model_labelled} if self.model_labelled else {}
            (draft / "model.json").write_text(json.dumps(about) + "\n", encoding="utf-8", newline="\n")

    def has_learned(self, record: Record) -> bool:
        """Whether the record's text was among those that the model was trained on."""
        return fingerprint(record) in self.learned

    # The hooks below are for subclasses and for qads itself. They are not public, and may change.

    @abstractmethod
    def label(self, records: Sequence[R], use_gold: bool) -> Sequence[Labelling | None]:
        """A valid labelling of each record, or None where the model gave none.

        With `use_gold`, each record has `complete_gold` to take its questions from.
        """

    def accept(self, records: Sequence[Record]) -> list[R]:
        """The records as this model takes them. A segmenter makes posts of sessions, and cuts them into clauses."""
        return list(only_sessions(records, f"the matcher {self.name}"))  # type: ignore[arg-type]

    def with_prediction(self, record: R, labelling: Labelling) -> R:
        update: dict[str, Any] = {"prediction": labelling}
        if isinstance(record, Post):
            update["segments"] = segments_of(record, labelling)
        return record.model_copy(update=update)

    @classmethod
    def fit(cls, kind: str, records: Sequence[R], dev: Sequence[R], training: Training) -> Self:
        """Learn from records that all have `complete_gold`."""
        raise UsageError(f"{kind} is a rule and has nothing to learn; use it as --model {kind}")

    @classmethod
    def bundled(cls, kind: str) -> "Model[R]":
        """The model that the bare name stands for."""
        if not (BUNDLED / kind).is_dir():
            raise UsageError(
                f"no {kind} model is bundled; run `qads train {kind} LABELLED -o DIR`, then use --model DIR"
            )
        return cls.open(BUNDLED / kind)

    @classmethod
    def open(cls, folder: Path) -> Self:
        about = read_about(folder)
        try:
            model = cls.read(folder, about)
            model.learned = frozenset(about["learned"])
            model.model_labelled = dict(about.get("model_labelled", {}))
        except (OSError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DataError(f"the model in {folder} is damaged ({error}); copy or train it again") from None
        return model

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the arrays into the folder, and return the settings for `model.json`."""
        raise UsageError(f"{self.kind} is a rule and has nothing to save")

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        raise DataError(f"{folder}: {about['kind']} is a rule, and is never stored")

    def without(self, *stages: str) -> Self:
        """The same model, with these stages switched off."""
        raise UsageError(f"{self.name} has no stages to switch off; add --model cps")

    def move_to(self, device: str) -> None:
        """Only neural models run anywhere but on the CPU."""
        if device != "cpu":
            raise UsageError(f"{self.name} runs on the CPU; leave out --device")


def plain_seed(seed: Any) -> int:
    """Python's integer for NumPy's, which neither JSON nor torch takes."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise UsageError(f"the seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)


def fingerprint(record: Record) -> str:
    """A hash of the record's words that survives changes of spacing, punctuation, roles and id."""
    text = "".join(record.texts) if isinstance(record, Session) or record.clauses else record.title + record.description
    words = re.sub(r"\W+", "", unicodedata.normalize("NFKC", text).casefold())
    return hashlib.blake2b(words.encode(), digest_size=6).hexdigest()


def read_about(folder: Path) -> dict[str, Any]:
    try:
        about = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        newer, kind = about["format"] > MODEL_FORMAT, about["kind"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise DataError(f"{folder} is not a model: it has no readable model.json, which `qads train` writes") from None
    if newer:
        raise DataError(f"the model in {folder} has format {about['format']}, which is newer than this qads; upgrade")
    if not isinstance(kind, str):
        raise DataError(
            f"the model in {folder} is damaged (its kind in model.json is not a name); copy or train it again"
        )
    return about


def write_arrays(folder: Path, arrays: Arrays) -> None:
    with zipfile.ZipFile(folder / "weights.npz", "w") as archive:
        for name, array in arrays.items():
            # A ZipInfo of our own has a fixed date, so that the same weights give the same bytes.
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                np.save(file, array, allow_pickle=False)


def read_arrays(folder: Path) -> Arrays:
    with (folder / "weights.npz").open("rb") as file:
        try:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        except Exception as error:  # zipfile, zlib and NumPy's header parser each have their own kinds.
            raise ValueError(f"weights.npz: {error}") from None
