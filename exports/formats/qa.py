"""Question-answer rows as a file or a DataFrame."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import orjson
from pydantic_core import to_json

from qads.dataset.io.output import PathLike, extension, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.pairs.session_view import SessionView, view_of
from qads.dataset.parallel.map_batches import map_batches
from qads.dataset.readers.quick_parser import parse_quickly
from qads.exports.formats.chat import RoleCheck
from qads.exports.formats.qa_rows import COLUMNS, QaRows, Row
from qads.exports.formats.registry import Tally
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)

_FIELDS_NAMED = 20


def write_qa(
    records: Iterable[Record],
    path: PathLike | None,
    *,
    asker: str | None = None,
    min_score: float = 0,
    keep_unanswered: bool = False,
    rituals: bool = True,
    meta: str | Iterable[str] = (),
) -> Tally:
    wanted = QaRows(
        asker=asker, min_score=min_score, keep_unanswered=keep_unanswered, rituals=rituals, meta=_names(meta)
    )
    tally = Tally(dropped=wanted.dropped)
    _write_rows(_rows(records, wanted, tally), list(wanted.meta_columns), path)
    return tally


def qa_frame(
    records: Iterable[Record],
    *,
    asker: str | None = None,
    min_score: float = 0,
    keep_unanswered: bool = False,
    rituals: bool = True,
    meta: str | Iterable[str] = (),
) -> "DataFrame":
    import pandas as pd

    wanted = QaRows(
        asker=asker, min_score=min_score, keep_unanswered=keep_unanswered, rituals=rituals, meta=_names(meta)
    )
    rows = list(_rows(records, wanted, Tally()))
    return pd.DataFrame(rows, columns=[*COLUMNS, *wanted.meta_columns]).astype({"score": float})


def _names(fields: str | Iterable[str]) -> tuple[str, ...]:
    return (fields,) if isinstance(fields, str) else tuple(fields)


def _rows(records: Iterable[Record], wanted: QaRows, tally: Tally) -> Iterator[Row]:
    sources, asker, unscored = LabelSources(), RoleCheck(wanted.asker), 0
    fields = _FieldCheck(wanted.meta_columns.values())
    for batch in map_batches(_views, records, doing="Exporting", parse=parse_quickly):
        rows: list[Row] = []
        for session in batch:
            sources.count(session.source)
            asker.see(session.roles)
            fields.see(session)
            unscored += bool(session.labelling and session.source == "prediction" and not session.labelling.scores)
            rows += wanted.of(session)
        tally.written.update({"questions": len(rows)} if rows else {})
        yield from rows
    asker.require_seen()
    fields.require_seen()
    sources.require_some("Q-A rows")
    if wanted.min_score and unscored:
        log.warning("--min-score kept all of %d predictions that have no scores, as a rule's have none", unscored)


class _FieldCheck:
    """A field of `--meta` that no record or turn has must have been mistyped."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self._missing = set(wanted)
        self._known: dict[str, None] | None = None

    def see(self, session: SessionView) -> None:
        if self._missing:
            names = [*session.meta, *(name for turn in session.turns for name in turn.meta or ())]
            self._missing.difference_update(names)
            self._known = dict.fromkeys(islice((self._known or {}) | dict.fromkeys(names), _FIELDS_NAMED))

    def require_seen(self) -> None:
        if self._missing and self._known is not None:
            advice = f"give --meta one of {', '.join(self._known)}" if self._known else "these records have no meta"
            raise DataError(f"no record has the field {' or '.join(sorted(self._missing))}; {advice}")


def _views(records: list[Any]) -> list[SessionView]:
    return [view_of(record, "--to qa") for record in records]


def _write_rows(rows: Iterable[Row], further: list[str], path: PathLike | None) -> None:
    """A field of `meta` may hold anything, so only JSON Lines keeps its type."""
    columns = [*COLUMNS, *further]
    as_text = (row | {name: _text(row[name]) for name in further} for row in rows)
    cells = (list((row | {"answer_turns": str(row["answer_turns"])}).values()) for row in as_text)
    match extension(path or ""):
        case "" | ".jsonl":
            with output_file(path) as file:
                file.writelines(map(_line, rows))
        case ".csv":
            from qads.exports.formats.csv_file import write_csv_rows

            write_csv_rows(columns, cells, path)
        case ".xlsx":
            from qads.exports.formats.xlsx import write_sheets

            write_sheets("questions", columns, ([row] for row in cells), path)
        case ".parquet":
            from qads.exports.formats.parquet import QA, parquet_rows, with_texts

            with parquet_rows(path, with_texts(QA, further)) as add:
                for row in as_text:
                    add(row)
        case _:
            raise UsageError(f"cannot write Q-A rows to {path}; end its name in .jsonl, .csv, .xlsx or .parquet")


def _line(row: Row) -> bytes:
    try:
        return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # A field holds a number past 64 bits, such as a long order id.
        return to_json(row, inf_nan_mode="null") + b"\n"


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else to_json(value).decode()
