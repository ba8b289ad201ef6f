"""A row for each turn, as a workbook in which text stays text and which `qads import` reads back unchanged."""

import io
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.io.spool import second_pass
from qads.dataset.readers.tables.layout import DISPUTED
from qads.exports.formats.csv_file import Cell, counted_rows, layout_of
from qads.exports.formats.registry import Tally
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Record

Rows = Sequence[Sequence[Cell]]

SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_WIDE = {"text", "question", "answer", "title", "description"}
_NUMBERS = {"turn", "score", "question_turn"}


def write_xlsx(records: Iterable[Record], path: PathLike | None) -> Tally:
    if path is None or path == "-":
        raise UsageError("--to xlsx writes a workbook; name it with -o, as in -o chats.xlsx")
    tally = Tally()
    with second_pass(records, layout_of) as (layout, again):
        write_sheets("records", layout.columns, counted_rows(again, layout, tally), path)
    return tally


def write_sheets(name: str, columns: Sequence[str], groups: Iterable[Rows], path: PathLike | None) -> None:
    with workbook(path) as book:
        book.add(name, columns, groups)


@contextmanager
def workbook(path: PathLike | None) -> Iterator["Workbook"]:
    """A workbook to add tables to. It is written when the block ends."""
    with output_file(path) as file, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Rows wait on disk. The far smaller zip is made in memory, since one cut short by a full disk cannot be closed.
        packed = io.BytesIO()
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same records give the same bytes.
        try:
            yield Workbook(book)
            book.close()
            file.write(packed.getbuffer())
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError, which `output_file` puts into words.
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()


class Workbook:
    def __init__(self, book: Any) -> None:
        self._book = book
        # In a cell formatted as text, `=1+1` and `007` stay as they are even once edited.
        self._text = book.add_format({"num_format": "@", "valign": "top"})
        self._wrapped = book.add_format({"num_format": "@", "valign": "top", "text_wrap": True})
        self._number = book.add_format({"valign": "top"})
        self._bold = book.add_format({"bold": True})
        self._shaded = book.add_format({"bg_color": "#FFF2CC"})

    def add(
        self,
        name: str,
        columns: Sequence[str],
        groups: Iterable[Rows],
        *,
        wide: Collection[str] = _WIDE,
        numbers: Collection[str] = _NUMBERS,
        hidden: bool = False,
    ) -> None:
        """One table, on as many sheets as it needs. The rows of a group stay on one, and start with its record's id.

        The columns named in `wide` wrap their text, and those in `numbers` hold numbers.
        """
        styles = [self._wrapped if c in wide else self._number if c in numbers else self._text for c in columns]

        def new_sheet(title: str) -> Any:
            sheet = self._book.add_worksheet(title)
            for index, (column, style) in enumerate(zip(columns, styles)):
                sheet.set_column(index, index, 60 if column in wide else max(10, min(30, len(column) + 2)), style)
                sheet.write_string(0, index, column, self._bold)
            sheet.freeze_panes(1, 0)
            if DISPUTED in columns:
                mark = xl_rowcol_to_cell(1, columns.index(DISPUTED), col_abs=True)
                rule = {"type": "formula", "criteria": f'={mark}="{DISPUTED}"', "format": self._shaded}
                sheet.conditional_format(1, 0, SHEET_ROWS - 1, len(columns) - 1, rule)
            if hidden:
                sheet.hide()
            return sheet

        sheet, sheets, used = new_sheet(name), 1, 1
        for rows in groups:
            if used + len(rows) > SHEET_ROWS:
                sheet, sheets, used = new_sheet(f"{name} {sheets + 1}"), sheets + 1, 1
            for row in rows:
                self._write_row(sheet, used, row, columns, styles)
                used += 1

    def _write_row(
        self, sheet: Any, number: int, row: Sequence[Cell], columns: Sequence[str], styles: list[Any]
    ) -> None:
        for index, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            # A workbook keeps 16 digits of a number, so a longer score is left as the text that it came as.
            if not isinstance(cell, str) or (styles[index] is self._number and len(cell) < 16):
                sheet.write_number(number, index, float(cell), styles[index])
            elif len(cell.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
                raise DataError(
                    f"record {row[0]}: its {columns[index]} cell is over Excel's limit of {_CELL_CHARACTERS:,} "
                    "characters; write CSV instead"
                )
            elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take this for XML of its own.
                sheet.write_rich_string(number, index, cell[:1], cell[1:2], cell[2:], styles[index])
            else:
                sheet.write_string(number, index, cell, styles[index])
