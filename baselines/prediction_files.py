"""Another model's predictions, in a file: labellings by id, or the rows of `build-pairs` with a score."""

import logging
import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from qads.baselines.decoding import Probabilities, decode
from qads.baselines.own_models import InvalidPrediction, OwnModel, valid_labelling
from qads.baselines.prediction_rows import ID_KEYS, PAIR_KEYS, SCORE_KEYS, Row, read_rows
from qads.dataset.io.output import PathLike
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link, candidate_pairs

log = logging.getLogger(__name__)

_LABELLING_KEYS = "tags", "links", "also_answers", "duplicates"


class PredictionFile(OwnModel):
    """The whole file is held, less its text. A fault in a row makes its record's prediction invalid."""

    def __init__(self, name: str, rows: Iterator[Row]) -> None:
        super().__init__(name)
        self._ids: set[str] = set()
        self._asked: set[str] = set()
        self._faults: dict[str, str] = {}
        for row in rows:
            if not (record_id := row.text(*ID_KEYS)):
                raise DataError(f"{row.where}: it names no record; give its id under `id` or `session`")
            self._ids.add(record_id)
            try:
                self._add(record_id, row)
            except DataError as error:
                self._faults.setdefault(record_id, f"{row.where}: {error}")

    def label_one(self, record: Record) -> Labelling | None:
        self._asked.add(record.id)
        if record.id in self._faults:
            raise InvalidPrediction(self._faults[record.id])
        return self._labelling(record)

    def check_use(self) -> None:
        """After scoring. The file may cover more records than were scored, but not only others."""
        if not self._ids & self._asked:
            log.warning(
                "no id in %s is that of a scored record: it has %s, and they have %s",
                *(self.name, min(self._ids), min(self._asked)),
            )

    @abstractmethod
    def _add(self, record_id: str, row: Row) -> None: ...

    @abstractmethod
    def _labelling(self, record: Record) -> Labelling | None: ...


class Labellings(PredictionFile):
    """Each row has a labelling's fields, or a `prediction` as a record does."""

    def __init__(self, name: str, rows: Iterator[Row]) -> None:
        self._given: dict[str, Any] = {}
        super().__init__(name, rows)

    def _add(self, record_id: str, row: Row) -> None:
        if record_id in self._given:
            raise DataError("the id is repeated")
        given = {key: _parsed(row, key) for key in _LABELLING_KEYS if row.text(key)}
        self._given[record_id] = _parsed(row, "prediction") if row.text("prediction") else given or None

    def _labelling(self, record: Record) -> Labelling | None:
        return None if (given := self._given.get(record.id)) is None else valid_labelling(record, given)


class ScoredPairs(PredictionFile):
    """Decoded as in Jia et al.: a turn takes the question with the highest score, if that is over 0.5."""

    def __init__(self, name: str, rows: Iterator[Row], score_key: str) -> None:
        self._score_key, self._unscored = score_key, 0
        self._scores: dict[str, dict[Link, float]] = defaultdict(dict)
        super().__init__(name, rows)

    def check_use(self) -> None:
        super().check_use()
        if self._unscored:
            log.warning(
                "%s has no row for %d pairs of the sessions in it; they count as not linked", self.name, self._unscored
            )

    def _add(self, record_id: str, row: Row) -> None:
        question, candidate = (row.text(key) for key in PAIR_KEYS)
        if not (question.isdecimal() and candidate.isdecimal()):
            raise DataError("question and candidate must be the numbers of turns")
        pair, score = (int(candidate), int(question)), _probability(row.text(self._score_key))
        if self._scores[record_id].setdefault(pair, score) != score:
            raise DataError("the pair is repeated with another score")

    def _labelling(self, record: Record) -> Labelling | None:
        if not isinstance(record, Session):
            raise DataError(f"{self.name} scores pairs of turns, and record {record.id} is a post")
        assert record.complete_gold
        is_question = [tag == "Q" for tag in record.complete_gold.tags]
        pairs, scores = set(candidate_pairs(record.roles, is_question)), self._scores.get(record.id, {})
        if pairs and not scores:
            return None
        if strays := scores.keys() - pairs:
            candidate, question = min(strays)
            raise InvalidPrediction(f"question {question} and candidate {candidate} are not a pair under the gold")
        self._unscored += len(pairs) - len(scores)
        candidates, questions = np.array(list(scores), np.intp).reshape(-1, 2).T
        links = np.array(list(scores.values()), float)
        return decode([record], Probabilities(np.array(is_question, float), candidates, questions, links))[0]


def prediction_files(paths: Sequence[PathLike]) -> list[PredictionFile]:
    """Each goes by its file's name, or by its whole path if another file has that name too."""
    names = [Path(path).name for path in paths]
    return [_read(path, name if names.count(name) == 1 else str(path)) for path, name in zip(paths, names)]


def _read(path: PathLike, name: str) -> PredictionFile:
    rows = read_rows(path)
    if (first := next(rows, None)) is None:
        raise DataError(f"{path} holds no predictions")
    rows, keys = chain([first], rows), first.values.keys()
    if keys >= set(PAIR_KEYS):
        if not (score_key := next((key for key in SCORE_KEYS if key in keys), None)):
            raise DataError(f"{path} has pairs but no `score`; add each pair's probability (`label` is the gold)")
        return ScoredPairs(name, rows, score_key)
    if keys & {"tags", "prediction", "turns", "clauses"} or keys <= set(ID_KEYS):
        return Labellings(name, rows)
    raise DataError(
        f"{path}: expected id, tags and links, or session, question, candidate and score; found {', '.join(keys)}"
    )


def _parsed(row: Row, key: str) -> Any:
    """In a table, a list is JSON in a cell."""
    return load_json(value, key) if isinstance(value := row.values[key], str) else value


def _probability(text: str) -> float:
    try:
        score = float({"true": "1", "false": "0"}.get(text.lower(), text.replace(",", ".")))
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        raise DataError(f"the score {text[:40]!r} is not a probability from 0 to 1")
    return score
