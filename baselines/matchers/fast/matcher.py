"""The model `fast`: weights for Chinese and for English, chosen for each session by its language."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from qads.baselines.decoding import Probabilities, decode
from qads.baselines.matchers.fast.format_1 import upgraded
from qads.baselines.matchers.fast.turns import SCRIPTS, scripts_of
from qads.baselines.matchers.fast.weights import Weights
from qads.baselines.model import BUNDLED, Model, Training, fingerprint, read_about, read_arrays, write_arrays
from qads.schemas.errors import UsageError
from qads.schemas.records import Labelling, Session

# The F1-optimal threshold is about half the best F1.
THRESHOLD = 0.39
SESSIONS_TO_START_AFRESH = 2_000
_TURNS_AT_ONCE = 3_000

# One thread is as fast on matrices this small, and gives the same sums on any number of cores.
_threads = ThreadpoolController()


class FastMatcher(Model[Session]):
    options = frozenset({"start"})

    def __init__(self, weights: dict[str, Weights]) -> None:
        super().__init__("fast")
        self._weights = weights
        self.learned = frozenset().union(*(part.learned for part in weights.values()))

    def probabilities(self, sessions: Sequence[Session], use_gold: bool) -> Iterator[tuple[list[int], Probabilities]]:
        """The sessions in groups of one script: their places in `sessions`, and their probabilities."""
        scripts = scripts_of(sessions)
        for script in SCRIPTS:
            weights = self._weights_for(script)
            groups: dict[int, list[int]] = {}
            turns = 0
            for i in (i for i, found in enumerate(scripts) if found == script):
                groups.setdefault(turns // _TURNS_AT_ONCE, []).append(i)
                turns += len(sessions[i].turns)
            for group in groups.values():
                with _threads.limit(limits=1):
                    probabilities = weights.probabilities([sessions[i] for i in group], use_gold)
                yield group, probabilities

    def label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        found: dict[int, Labelling] = {}
        for group, output in self.probabilities(records, use_gold):
            sessions = [records[i] for i in group]
            also_answers = self._weights_for(scripts_of(sessions[:1])[0]).candidates.of_question > 0
            found.update(zip(group, decode(sessions, output, THRESHOLD, also_answers=also_answers)))
        return [found[i] for i in range(len(records))]

    def _weights_for(self, script: str) -> Weights:
        return self._weights.get(script) or next(iter(self._weights.values()))

    @classmethod
    def fit(cls, kind: str, records: Sequence[Session], dev: Sequence[Session], training: Training) -> Self:
        from qads.baselines.matchers.fast.training import train_weights

        option = str(training.options.get("start", "auto"))
        weights = {} if option == "none" else dict(cls._starting_from(option)._weights)
        scripts = scripts_of(records)
        for script in sorted(set(scripts)):
            sessions = [session for session, found in zip(records, scripts) if found == script]
            start = weights.get(script)
            if option == "auto" and start and not _worth_fine_tuning(start, sessions):
                start = None
            if script not in weights:
                start = next(iter(weights.values()), None)
            with _threads.limit(limits=1):
                weights[script] = train_weights(script, sessions, start, training.seed)
        return cls(weights)

    @classmethod
    def _starting_from(cls, start: str) -> Self:
        folder = BUNDLED / "fast" if start in ("auto", "bundled") else Path(start)
        if not folder.is_dir() or read_about(folder)["kind"] != "fast":
            raise UsageError(f"start={start} is not auto, bundled, none or the folder of a fast model")
        return cls.open(folder)

    def write(self, folder: Path) -> dict[str, Any]:
        parts = {script: weights.to_arrays() for script, weights in self._weights.items()}
        write_arrays(folder, {f"{script}.{name}": array for script in parts for name, array in parts[script].items()})
        return {"format": 2, "scripts": list(parts)}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        parts: dict[str, dict[str, Any]] = {script: {} for script in about["scripts"]}
        for key, array in read_arrays(folder).items():
            script, name = key.split(".")
            parts[script][name] = array
        if about["format"] == 1:
            parts = {script: upgraded(arrays) for script, arrays in parts.items()}
        return cls({script: Weights.from_arrays(script, arrays) for script, arrays in parts.items()})


def _worth_fine_tuning(start: Weights, sessions: Sequence[Session]) -> bool:
    """Weights that were trained on these very sessions would leak their gold into the out-of-fold encodings."""
    learned = sum(fingerprint(session) in start.learned for session in sessions)
    return len(sessions) < SESSIONS_TO_START_AFRESH and 2 * learned <= len(sessions)


def released_detector() -> FastMatcher:
    """What finds the questions for an `hdm` or `rpn` that was saved without a detector of its own."""
    bundled, released = (FastMatcher.open(BUNDLED / name) for name in ("fast", "detector"))
    return FastMatcher(bundled._weights | released._weights)
