"""One row for each question, with its answers joined in order."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from qads.dataset.io.output import PathLike, extension, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.readers.corpus import only_sessions
from qads.exports.formats.chat import require_role
from qads.exports.formats.registry import Tally
from qads.schemas.errors import UsageError
from qads.schemas.records import Labelling, Record, Session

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


def write_qa(
    records: Iterable[Record],
    path: PathLike | None,
    *,
    asker: str | None = None,
    min_score: float = 0,
    keep_unanswered: bool = False,
) -> Tally:
    if not 0 <= min_score <= 1:
        raise UsageError(f"--min-score must be from 0 to 1, not {min_score}")
    tally, sources = Tally(), LabelSources()

    def rows() -> Iterator[QaRow]:
        unscored = 0
        for session in require_role(only_sessions(records, "--to qa"), asker):
            if labelling := sources.choose(session):
                unscored += labelling is session.prediction and not labelling.scores
                for row in qa_rows(session, labelling, tally.dropped, asker, min_score, keep_unanswered):
                    tally.written["questions"] += 1
                    yield row
        sources.require_some("Q-A rows")
        if min_score and unscored:
            log.warning("--min-score kept all of %d predictions that have no scores, as a rule's have none", unscored)

    _write_rows(rows(), path)
    return tally


def qa_rows(
    session: Session,
    labelling: Labelling,
    dropped: Counter[str],
    asker: str | None = None,
    min_score: float = 0,
    keep_unanswered: bool = False,
) -> Iterator[QaRow]:
    """A row's score is the lowest among its question and the answers that it keeps. Gold has none."""
    source = "prediction" if labelling is session.prediction else "gold"
    scores = labelling.scores if source == "prediction" else None
    answers: dict[int, list[int]] = {turn: [] for turn, tag in enumerate(labelling.tags) if tag == "Q"}
    for answer, question in sorted(labelling.links):
        answers.setdefault(question, []).append(answer)
    for question, linked in sorted(answers.items()):
        turn = session.turns[question]
        sure = [answer for answer in linked if not scores or scores[answer] >= min_score]
        if asker is not None and turn.role != asker:
            dropped["questions of other roles"] += 1
        elif not linked and not keep_unanswered:
            dropped["unanswered questions"] += 1
        elif (scores and scores[question] < min_score) or not (sure or keep_unanswered):
            dropped["questions under the score"] += 1
        else:
            dropped["answers under the score"] += len(linked) - len(sure)
            text = "\n".join(session.turns[answer].text for answer in sure)
            score = min(scores[each] for each in [question, *sure]) if scores else None
            yield QaRow(session.id, turn.text, text, turn.role, question, sure, source, score)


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
