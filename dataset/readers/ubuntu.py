"""The Ubuntu Dialogue Corpus: one dialogue a file, with no header, in lines of time, sender, recipient and text."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.cutting import cut_session
from qads.dataset.readers.formats import FORMATS, format_of
from qads.dataset.readers.tables.cells import Row
from qads.dataset.readers.tables.header import Sheet
from qads.schemas import meta
from qads.schemas.errors import DataError

_HEAD_LINES = 50
_TIME = re.compile(r"\s*\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.Z+-]*\s*")


def is_dialogue(source: Input) -> bool:
    return format_of(source) in ("csv", "tsv") and _is_turn(next(_lines(source, _HEAD_LINES), (0, []))[1])


def read_file(source: Input) -> Iterator[Entry]:
    source.findings.format = FORMATS["ubuntu"].title
    for where, session in _dialogue(_lines(source), str(source), "line"):
        yield from cut_session(session, where, source) if isinstance(session, dict) else [Entry(where, session)]


def was_dialogue(sheet: Sheet) -> bool:
    """Whether this is such a file, saved again by a spreadsheet: what was taken for its header is a turn."""
    return _is_turn(sheet.columns)


def read_sheet(sheet: Sheet) -> Iterator[Entry]:
    rows = dropwhile(lambda row: not _is_turn(row[1]), sheet.grid.rows())
    return _dialogue((row for row in rows if any(map(str.strip, row[1]))), sheet.grid.where, sheet.grid.unit)


def _lines(source: Input, most: int | None = None) -> Iterator[Row]:
    # Nothing is quoted, so a quotation mark is text, and so is a further tab.
    return ((number, line.split("\t", 3)) for number, line in islice(source.lines(), most) if line.strip())


def _is_turn(cells: list[str]) -> bool:
    return len(cells) == 4 and bool(_TIME.fullmatch(cells[0]) and cells[1].strip())


def _dialogue(rows: Iterable[Row], name: str, unit: str) -> Iterator[Entry]:
    turns: list[dict[str, Any]] = []
    spellings: dict[str, str] = {}  # On IRC, Ann and ann are one person.
    for number, cells in rows:
        if not _is_turn(cells):
            where = f"{name}, {unit} {number}"
            yield Entry(where, DataError(f"{where}: expected four cells: a time, the sender, the recipient and text"))
            return
        time, sender, recipient, text = map(str.strip, cells)
        details = {meta.TIME.name: time} | ({meta.TO.name: recipient} if recipient else {})
        turns.append({"role": spellings.setdefault(sender.casefold(), sender), "text": text, "meta": details})
    if turns:
        yield Entry(name, {"turns": turns})
