"""The FAQ as a workbook to edit, and what a person did there carried into the next run.

A hidden sheet holds what qads wrote. An edit is a difference from it, and a deleted row is an id that only it has.
"""

import logging
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qads.dataset.io.output import PathLike
from qads.exports.faq.entries import Entry, wording_id
from qads.exports.faq.faq import Faq
from qads.exports.formats.csv_file import Cell
from qads.exports.formats.xlsx import workbook
from qads.schemas.errors import DataError, UsageError

log = logging.getLogger(__name__)

_ENTRIES, _GAPS, _WRITTEN = "FAQ", "gaps", "qads"
COLUMNS = "id", "question", "answer", "remove", "count", "score", "variants", "other_answers", "group", "sources"
_OUR_COLUMNS = {*COLUMNS, "rewritten_by", "original"}
_WRITTEN_COLUMNS = "id", "question", "answer", "wordings", "by"
_WIDE = {"question", "answer", "variants", "other_answers"}
_NUMBERS = {"count", "score"}
_NOT_REMOVED = {"", "no", "n", "false", "0", "否"}
_LISTED = 10
_WORDINGS = 2000
_EXCEL_UNITS = 32_767  # Of UTF-16, in a cell.
_CELL_CHARACTERS = 16_000
_MAX_COLUMNS = 100


def cells_of(entry: Entry, removed: bool = False) -> dict[str, Cell]:
    """A table lists the first few variants and sources, and JSON Lines all."""
    others = [f"({other.count}) {other.answer}" for other in entry.other_answers]
    return {
        "id": entry.id,
        "question": entry.question,
        "answer": entry.answer,
        "remove": "x" if removed else "",
        "count": entry.count,
        "score": entry.score,
        "variants": "\n".join(entry.variants[:_LISTED])[:_CELL_CHARACTERS],
        "other_answers": "\n".join(["ANSWERS DISAGREE"] * entry.answers_disagree + others)[:_CELL_CHARACTERS],
        "group": entry.group,
        "sources": " ".join(f"{session}#{turn}" for session, turn in entry.sources[:_LISTED]),
        "rewritten_by": entry.rewritten_by,
        "original": "\n".join((entry.original or {}).values())[:_CELL_CHARACTERS],
    }


def columns_of(entries: Sequence[Entry], by: str | None) -> list[str]:
    columns = [name for name in COLUMNS if by or name != "group"]
    columns += ["rewritten_by", "original"] * any(entry.rewritten_by for entry in entries)
    return [*columns, *dict.fromkeys(name for entry in entries for name in entry.notes)]


def write_workbook(faq: Faq, path: PathLike) -> None:
    listed = [*((entry, False) for entry in faq.entries), *((entry, True) for entry in faq.removed)]
    columns = columns_of([*faq.entries, *faq.removed], faq.by)
    gap_columns = [name for name in columns if name in ("question", "answer", "count", "variants", "group", "sources")]

    def rows(entries: Sequence[tuple[Entry, bool]], names: Sequence[str]) -> Iterator[list[list[Cell]]]:
        for entry, removed in entries:
            cells = {**entry.notes, **cells_of(entry, removed)}
            yield [[_fitted(cells.get(name)) for name in names]]

    written = (
        [[entry.id, *map(_fitted, entry.unedited or (entry.question, entry.answer)), _wordings_cell(entry), faq.by]]
        for entry, _ in listed
    )
    with workbook(path) as book:
        book.add(_ENTRIES, columns, rows(listed, columns), wide=_WIDE, numbers=_NUMBERS)
        book.add(
            _GAPS, gap_columns, rows([(gap, False) for gap in faq.gaps], gap_columns), wide=_WIDE, numbers=_NUMBERS
        )
        book.add(_WRITTEN, _WRITTEN_COLUMNS, written, hidden=True)


def _fitted(cell: Cell) -> Cell:
    """One endless answer must not stop the workbook. The other formats have it whole."""
    is_over = isinstance(cell, str) and len(cell.encode("utf-16-le", "replace")) > 2 * _EXCEL_UNITS
    return f"{str(cell)[:_CELL_CHARACTERS]} [cut short]" if is_over else cell


def _wordings_cell(entry: Entry) -> str:
    return " ".join(list(dict.fromkeys([*_wordings(entry), *entry.earlier_wordings]))[:_WORDINGS])


def _wordings(entry: Entry) -> list[str]:
    quoted = entry.original["question"] if entry.original else entry.question
    return [wording_id(entry.group, text) for text in [quoted, *entry.variants]]


@dataclass
class _Row:
    """An entry of the earlier workbook: `written` by qads, and as the person `left` it."""

    id: str
    written: tuple[str, str]
    left: tuple[str, str]
    wordings: list[str]
    removed: bool = True  # Until its row is found.
    group: str = ""
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def is_touched(self) -> bool:
        return self.removed or self.left != self.written or bool(self.notes)


class Edits:
    """What a person did in a workbook that `qads faq` wrote."""

    def __init__(self, path: PathLike, to_replace: bool = False) -> None:
        sheets = _read_sheets(path, to_replace)
        self._path = path
        self._by = next((cells.get("by", "") for cells, _ in sheets[_WRITTEN]), "")
        self._was_rewritten = any(cells.get("rewritten_by") for cells, _ in sheets[_ENTRIES])
        self._rows: dict[str, _Row] = {}
        for cells, _ in sheets[_WRITTEN]:
            written = cells["question"], cells["answer"]
            self._rows[cells["id"]] = _Row(cells["id"], written, written, cells["wordings"].split())
        seen: set[str] = set()
        answered_gaps = [(cells, struck) for cells, struck in sheets.get(_GAPS, []) if cells["answer"]]
        for cells, struck in [*sheets[_ENTRIES], *answered_gaps]:
            left, group = (cells["question"], cells["answer"]), cells.get("group", "")
            if (
                id := cells.get("id", "")
            ) not in self._rows or id in seen:  # A row of the person's own, or a copy of one.
                if not any(left):
                    continue
                id = wording_id(group, "\n".join(["added", *left]))
                # A gap comes with its other wordings. A copied row's are those of the entry that it was copied from.
                variants = [] if cells.get("id") else cells.get("variants", "").splitlines()
                self._rows[id] = _Row(id, ("", ""), left, [wording_id(group, text) for text in [left[0], *variants]])
            seen.add(id)
            row = self._rows[id]
            row.left, row.group = left, group
            row.removed = struck or not all(left) or cells.get("remove", "").casefold() not in _NOT_REMOVED
            row.notes = {name: text for name, text in cells.items() if text and name not in _OUR_COLUMNS}

    def check_grouping(self, by: str | None) -> None:
        """Wordings are known within their group, so under another grouping struck entries would come back."""
        given = (by or "").removeprefix("meta.")
        if given.casefold() != self._by.casefold() and any(row.is_touched for row in self._rows.values()):
            how = f"with --by {self._by}" if self._by else "without --by"
            raise UsageError(f"{self._path} was written {how}, and its edits fit no other grouping; run {how} again")

    def applied_to(self, faq: Faq) -> Faq:
        """An entry takes the id and the edits of the row that it shares most wordings with. No edit is ever dropped."""
        self.check_grouping(faq.by)
        rows = self._matches(faq.entries)
        kept: list[Entry] = []
        removed: list[Entry] = []
        for number, entry in enumerate(faq.entries):
            if row := rows.get(number):
                (removed if row.removed else kept).append(_edited(entry, row))
            else:
                taken = entry.id in self._rows
                kept.append(
                    replace(entry, id=wording_id(entry.group, f"{entry.id} {len(self._rows)}")) if taken else entry
                )
        matched = {row.id for row in rows.values()}
        as_gaps = {row.id: faq.gaps[number] for number, row in self._matches(faq.gaps).items()}
        for row in self._rows.values():
            if row.is_touched and row.id not in matched:
                asked = as_gaps.get(row.id) or Entry(id=row.id, question="", answer="", group=row.group)
                entry = replace(asked, question=row.written[0], answer=row.written[1])
                (removed if row.removed else kept).append(_edited(entry, row))
        self._warn_of_losses(faq, matched)
        answered = {wording for row in self._rows.values() if row.is_touched for wording in row.wordings}
        gaps = [gap for gap in faq.gaps if answered.isdisjoint(_wordings(gap))]
        return replace(faq, entries=kept, removed=removed, gaps=gaps)

    def _warn_of_losses(self, faq: Faq, matched: set[str]) -> None:
        current = {wording for entry in faq.entries for wording in _wordings(entry)}
        untouched = [row for row in self._rows.values() if not row.is_touched]
        if gone := sum(row.id not in matched and current.isdisjoint(row.wordings) for row in untouched):
            log.warning(
                "these chats no longer give %d of the %d unedited entries of %s, which are left out; "
                "if they came from earlier chats, give those too",
                *(gone, len(untouched), self._path),
            )
        if self._was_rewritten and faq.entries and not any(entry.rewritten_by for entry in faq.entries):
            log.warning("a language model rewrote %s; give its --model again to keep those wordings", self._path)

    def _matches(self, entries: Sequence[Entry]) -> dict[int, _Row]:
        owners = {
            wording: row
            for row in sorted(self._rows.values(), key=lambda row: row.is_touched)
            for wording in row.wordings
        }
        shared = Counter(
            (number, owners[wording].id)
            for number, entry in enumerate(entries)
            for wording in _wordings(entry)
            if wording in owners
        )
        matches: dict[int, _Row] = {}
        used: set[str] = set()
        for number, id in sorted(shared, key=lambda pair: (not self._rows[pair[1]].is_touched, -shared[pair])):
            if number not in matches and id not in used:
                matches[number] = self._rows[id]
                used.add(id)
        return matches


def _edited(entry: Entry, row: _Row) -> Entry:
    """An edited answer is for the question as the person saw it, so both texts stay as they were left."""
    entry = replace(entry, id=row.id, notes=row.notes, earlier_wordings=row.wordings if row.is_touched else [])
    if row.left != row.written:
        entry.reword(*row.left)
        entry.edited, entry.unedited, entry.rewritten_by = True, row.written, None
    return entry


def _read_sheets(path: PathLike, to_replace: bool) -> dict[str, list[tuple[dict[str, str], bool]]]:
    """The rows of our sheets, each by column name, and with whether it is struck through."""
    from openpyxl import load_workbook

    advice = "choose another name for the output" if to_replace else "--edits takes one that `qads faq` wrote"
    try:
        with Path(path).open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True)
            if missing := [name for name in (_WRITTEN, _ENTRIES) if name not in book.sheetnames]:
                raise DataError(f'{path} has no sheet "{missing[0]}", as a workbook of `qads faq` has; {advice}')
            ours = [name for name in book.sheetnames if name in (_WRITTEN, _ENTRIES, _GAPS)]
            if to_replace and (others := [name for name in book.sheetnames if name not in ours]):
                advice = f"write to a new name, with --edits {path}"
                raise DataError(f'{path} has a sheet "{others[0]}" of your own, which would be lost; {advice}')
            return {name: list(_rows_of(book[name], f'{path}, sheet "{name}"', name == _GAPS)) for name in ours}
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise DataError(f"{path} is damaged, or is not a workbook; {advice}") from None


def _rows_of(sheet: Any, where: str, is_gaps: bool) -> Iterator[tuple[dict[str, str], bool]]:
    from openpyxl.utils.escape import unescape

    header: list[str] = []
    needed = {"question", "answer"} if is_gaps else {"id", "question", "answer"}
    sheet.reset_dimensions()  # Or one stray cell far away would make every row that wide.
    for row in sheet.iter_rows():
        texts = ["" if cell.value is None else unescape(str(cell.value)).strip() for cell in row[:_MAX_COLUMNS]]
        if not header:
            if needed <= {text.casefold() for text in texts}:
                header = [text.casefold() if text.casefold() in _OUR_COLUMNS else text for text in texts]
        elif any(texts):
            names = [name or f"column {place}" for place, name in enumerate(header + [""] * len(texts), 1)]
            cells = dict.fromkeys(header, "") | dict(zip(names, texts))
            struck = (
                cell.font.strike for name, cell in zip(names, row) if cell.value and name in ("question", "answer")
            )
            yield cells, any(struck)
    if not (header or is_gaps):
        raise DataError(f"{where} has lost its header; put back the columns id, question and answer")
