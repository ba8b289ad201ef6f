"""Records, pairs, Q-A rows and reports as pandas DataFrames, for notebooks."""

import re
from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any

import pandas as pd

from qads.dataset.io.reports import Report, Table
from qads.dataset.pairs.writer import pairs_frame
from qads.dataset.readers.corpus import as_records
from qads.dataset.readers.tables.layout import TableLayout
from qads.exports.formats.qa import qa_frame
from qads.schemas.errors import UsageError
from qads.schemas.records import Record

_FIGURE = re.compile(r"[-+]?(0|[1-9][\d,]*)(\.\d+)?%?")
_NO_FIGURE = {"", "-", "–", "undefined"}


def to_frame(records: Iterable[Record], of: str = "records", **options: Any) -> pd.DataFrame:
    """A DataFrame `of` records, pairs or qa, with the columns and options of the file of that kind.

    For records, a row is a turn or a post, as in the CSV export, and `read_records` takes the frame back.
    """
    makers: dict[str, Callable[..., pd.DataFrame]] = {"records": _records_frame, "pairs": pairs_frame, "qa": qa_frame}
    if of not in makers:
        raise UsageError(f"unknown kind of frame {of}; choose from {', '.join(makers)}")
    try:
        signature(makers[of]).bind(records, **options)
    except TypeError:
        raise UsageError(f"a frame of {of} does not take the options {', '.join(options)}") from None
    return makers[of](as_records(records), **options)


def report_frames(report: Report) -> dict[str, pd.DataFrame]:
    """The tables that a command prints for this report, by title and indexed by their first column.

    A column of plain figures holds numbers, rounded as printed, and 12.5% is 0.125.
    """
    if not hasattr(report, "tables"):
        raise UsageError(f"expected a report, such as what `evaluate` returns, not {type(report).__name__}")
    return {table.title: _table_frame(table) for table in report.tables() if table.rows}


def _records_frame(records: Iterable[Record]) -> pd.DataFrame:
    held = list(records)
    layout = TableLayout.of(held)
    frame = pd.DataFrame([row for record in held for row in layout.rows(record)], columns=layout.columns)
    for name, kind, dtype in ("turn", int, "Int64"), ("score", float, "float64"):
        if name in frame:
            frame[name] = pd.Series([kind(cell) if cell else None for cell in frame[name]], dtype=dtype)
    return frame


def _table_frame(table: Table) -> pd.DataFrame:
    names, *columns = zip(*table.rows)
    values = {number: _figures(cells) for number, cells in enumerate(columns)}
    frame = pd.DataFrame(values, index=pd.Index(names, name=table.columns[0] or None))
    return frame.set_axis(list(table.columns[1:]), axis="columns")


def _figures(cells: tuple[str, ...]) -> list[Any]:
    if not all(cell in _NO_FIGURE or _FIGURE.fullmatch(cell) for cell in cells):
        return list(cells)
    digits = [cell.replace(",", "").replace("%", "e-2") for cell in cells]
    return [None if cell in _NO_FIGURE else pd.to_numeric(cell) for cell in digits]
