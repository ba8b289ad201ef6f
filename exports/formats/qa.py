"""One row for each question, with its answers joined in order."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from qads.dataset.io.output import PathLike, extension, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.pairs.session_view import SessionView, parse_view, view_of
from qads.dataset.parallel.map_batches import map_batches
from qads.exports.formats.chat import RoleCheck
from qads.exports.formats.registry import Tally
from qads.schemas.errors import UsageError
from qads.schemas.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)


class QaRow(NamedTuple):
    session: str
    question: str
    answer: str
    asker: str
    question_turn: int
    answer_turns: list[int]
    source: str
    score: float | None


@dataclass(frozen=True)
class QaFilter:
    """Which questions get a row. `dropped` counts the others by reason."""

    asker: str | None = None
    min_score: float = 0
    keep_unanswered: bool = False
    dropped: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"--min-score must be from 0 to 1, not {self.min_score}")

    def rows(self, session: SessionView) -> Iterator[QaRow]:
        """A row's score is the lowest among its question and the answers that it keeps. Gold has none."""
        labelling, source, roles, texts = session.labelling, session.source, session.roles, session.texts
        if not (labelling and source):
            return
        scores = labelling.scores if source == "prediction" else None
        answers: dict[int, list[int]] = {turn: [] for turn, tag in enumerate(labelling.tags) if tag == "Q"}
        for answer, question in sorted(labelling.links):
            answers.setdefault(question, []).append(answer)
        for question, linked in sorted(answers.items()):
            sure = [answer for answer in linked if scores[answer] >= self.min_score] if scores else linked
            if self.asker is not None and roles[question] != self.asker:
                self.dropped["questions of other roles"] += 1
            elif not linked and not self.keep_unanswered:
                self.dropped["unanswered questions"] += 1
            elif (scores and scores[question] < self.min_score) or not (sure or self.keep_unanswered):
                self.dropped["questions under the score"] += 1
            else:
                self.dropped["answers under the score"] += len(linked) - len(sure)
                text = "\n".join([texts[answer] for answer in sure])
                score = min(map(scores.__getitem__, [question, *sure])) if scores else None
                yield QaRow(session.id, texts[question], text, roles[question], question, sure, source, score)


def write_qa(
    records: Iterable[Record],
    path: PathLike | None,
    *,
    asker: str | None = None,
    min_score: float = 0,
    keep_unanswered: bool = False,
) -> Tally:
    wanted = QaFilter(asker, min_score, keep_unanswered)
    tally = Tally(dropped=wanted.dropped)
    _write_rows(_rows(records, wanted, tally), path)
    return tally


def qa_frame(
    records: Iterable[Record], *, asker: str | None = None, min_score: float = 0, keep_unanswered: bool = False
) -> "DataFrame":
    import pandas as pd

    rows = _rows(records, QaFilter(asker, min_score, keep_unanswered), Tally())
    return pd.DataFrame(list(rows), columns=QaRow._fields).astype({"score": float})


def _rows(records: Iterable[Record], wanted: QaFilter, tally: Tally) -> Iterator[QaRow]:
    sources, asker, unscored = LabelSources(), RoleCheck(wanted.asker), 0
    for batch in map_batches(_views, records, doing="Exporting", parse=parse_view):
        for session in batch:
            sources.count(session.source)
            asker.see(session.roles)
            unscored += bool(session.labelling and session.source == "prediction" and not session.labelling.scores)
            for row in wanted.rows(session):
                tally.written["questions"] += 1
                yield row
    asker.require_seen()
    sources.require_some("Q-A rows")
    if wanted.min_score and unscored:
        log.warning("--min-score kept all of %d predictions that have no scores, as a rule's have none", unscored)


def _views(records: list[Record | SessionView]) -> list[SessionView]:
    return [view_of(record, "--to qa") for record in records]


def _write_rows(rows: Iterable[QaRow], path: PathLike | None) -> None:
    cells: Iterable[list[Any]] = ([str(cell) if isinstance(cell, list) else cell for cell in row] for row in rows)
    match extension(path or ""):
        case "" | ".jsonl":
            with output_file(path) as file:
                file.writelines(orjson.dumps(row._asdict()) + b"\n" for row in rows)
        case ".csv":
            from qads.exports.formats.csv_file import write_csv_rows

            write_csv_rows(QaRow._fields, cells, path)
        case ".xlsx":
            from qads.exports.formats.xlsx import write_sheets

            write_sheets("questions", QaRow._fields, ([row] for row in cells), path)
        case ".parquet":
            from qads.exports.formats.parquet import QA, parquet_rows

            with parquet_rows(path, QA) as add:
                for row in rows:
                    add(row._asdict())
        case _:
            raise UsageError(f"cannot write Q-A rows to {path}; end its name in .jsonl, .csv, .xlsx or .parquet")
