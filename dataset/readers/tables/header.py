"""A table's header and its rows of text, past titles, empty rows and repeated headers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import multimode

from qads.dataset.io.input import Input
from qads.dataset.readers.formats import format_of
from qads.dataset.readers.tables.cells import (
    HEAD_ROWS,
    Grid,
    HeaderTest,
    Row,
    delimited_grids,
    parquet_grids,
    workbook_grids,
)
from qads.schemas.errors import DataError

_GRIDS = {"csv": delimited_grids, "tsv": delimited_grids, "excel": workbook_grids, "parquet": parquet_grids}


@dataclass(frozen=True)
class Sheet:
    """One table: a file, or a sheet of a workbook. `recognised` says whether its header passed the reader's test.

    A table with no header is `numbered`: its columns are named 1, 2 and so on.
    """

    grid: Grid
    columns: list[str]
    header_row: int
    recognised: bool
    numbered: bool = False

    def at(self, number: int) -> str:
        """Where a row stands, for a message: `chats.csv, line 7`."""
        return f"{self.grid.where}, {self.grid.unit} {number}"

    def rows(self) -> Iterator[Row]:
        """Each row that is not empty, with its number and one stripped cell for each column."""
        for number, cells in self.raw_rows():
            if fault := self.fault(number, cells):
                raise fault
            yield number, [cell.strip() for cell in cells]

    def raw_rows(self) -> Iterator[Row]:
        """As `rows`, but cells keep their spaces, and a row with a `fault` keeps its surplus cells."""
        width = len(self.columns)
        for number, cells in self.grid.rows():
            if number <= self.header_row or not any(map(str.strip, cells)):
                continue
            if len(cells) != width and not any(map(str.strip, cells[width:])):
                cells = cells[:width] + [""] * (width - len(cells))
            # Tables that were pasted or concatenated together repeat their header.
            if _name(cells[0]) != self.columns[0] or list(map(_name, cells)) != self.columns:
                yield number, cells

    def fault(self, number: int, cells: list[str]) -> DataError | None:
        if len(cells) <= len(self.columns):
            return None
        counts = f"{len(cells)} cells under {len(self.columns)} column names"
        return DataError(f"{self.at(number)}: {counts}; put quotation marks around text that holds the separator")


def is_table(source: Input) -> bool:
    return format_of(source) in _GRIDS


def read_sheets(source: Input, is_header: HeaderTest = lambda cells: False) -> list[Sheet]:
    """The tables in a CSV, TSV, Excel or Parquet file, less the empty ones. Every cell is text: `NA`, `007`.

    The header is the first row that `is_header` accepts, or else the first that is about as full as most. If the
    `columns` option gives only numbers, and no header is recognised, there is none.
    """
    grids = _GRIDS[format_of(source)](source.rereadable(), is_header)
    sheets = [sheet for grid in grids if (sheet := find_header(grid, is_header))]
    names = {name.strip() for listed in source.options.columns.values() for name in listed.split(",")} - {""}
    if not names or not all(map(str.isdecimal, names)):
        return sheets
    return [sheet if sheet.recognised or names <= {*sheet.columns} else without_header(sheet) for sheet in sheets]


def without_header(sheet: Sheet) -> Sheet:
    """The same table, with its supposed header and the rows above as data. A title, in one cell, is passed over."""
    head = list(islice(sheet.grid.rows(), HEAD_ROWS))
    first = next((number for number, cells in head if sum(bool(cell.strip()) for cell in cells) > 1), sheet.header_row)
    width = max(len(sheet.columns), _usual(len(cells) for _, cells in head))
    return Sheet(sheet.grid, [str(number + 1) for number in range(width)], min(first, sheet.header_row) - 1, True, True)


def find_header(grid: Grid, is_header: HeaderTest) -> Sheet | None:
    head = list(islice(((number, cells) for number, cells in grid.rows() if any(map(str.strip, cells))), HEAD_ROWS))
    if not head:
        return None
    filled = {number: [i for i, cell in enumerate(cells) if cell.strip()] for number, cells in head}
    count, last = _usual(map(len, filled.values())), _usual(columns[-1] for columns in filled.values())
    # A title, or a detail such as `Description: March`, is narrower than the table under it.
    accepted = [row for row in head if is_header(row[1])]
    full = [row for row in accepted or head if len(filled[row[0]]) >= max(count - 1, count // 2 + 1)]
    wide = [row for row in full if filled[row[0]][-1] >= last]
    number, cells = (wide or full or accepted)[0]
    return Sheet(grid, list(map(_name, cells)), number, bool(accepted))


def column_key(name: str) -> str:
    """A column's name without what varies between typists: `Session ID`, `session_id` and `sessionId` are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def value_key(name: str) -> str:
    """A role or a person's name, without its letter case, its width or the way its accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def _usual(values: Iterable[int]) -> int:
    return max(multimode(values))


def _name(cell: str) -> str:
    return cell.strip().lstrip("\ufeff")
