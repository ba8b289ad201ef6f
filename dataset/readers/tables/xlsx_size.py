"""Keeps a small workbook from taking a lot of memory.

calamine holds each sheet as a full rectangle, and each cell's text as a copy of its own. So one stray cell far away,
or one long text in many cells, costs gigabytes. The sheets' XML is scanned for both first.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from qads.schemas.errors import DataError

_MOST_EMPTY_CELLS = 500_000
_MOST_REPEATED_BYTES = 200 * 2**20
_REPEATS_PER_BYTE = 10  # A large workbook may repeat more.
_BLOCK = 2**22

_FILLED_ROW = re.compile(rb'<(?:\w+:)?row r="(\d+)"[^>/]*>')
_FILLED_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')
_CELL = re.compile(rb' r="([A-Z]+)(\d+)"')
_SHARED_TEXT = re.compile(rb' t="s"[^>]*><(?:\w+:)?v>(\d+)<')
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")


class Kept(NamedTuple):
    """The rows and columns of a sheet that were kept, by their first places, from 0."""

    rows: list[int]
    columns: list[int]


def compacted(content: bytes, where: str) -> tuple[bytes, dict[str, Kept]]:
    """The workbook, with the empty rows and columns of its sparse sheets taken out, and what each of those kept."""
    if not content.startswith(b"PK"):
        return content, {}
    with ZipFile(io.BytesIO(content)) as book:
        if "xl/workbook.xml" not in book.namelist():  # It is .xlsb or .ods.
            return content, {}
        paths = _sheet_paths(book)
        _check_repeats(book, list(paths.values()), where)
        sparse = {name: kept for name, path in paths.items() if (kept := _if_sparse(book, path, where))}
        if not sparse:
            return content, {}
        by_path, packed = {paths[name]: kept for name, kept in sparse.items()}, io.BytesIO()
        with ZipFile(packed, "w") as copy:
            for path in book.namelist():
                copy.writestr(path, _renumbered(book.read(path), by_path[path]) if path in by_path else book.read(path))
    return packed.getvalue(), sparse


def _sheet_paths(book: ZipFile) -> dict[str, str]:
    relations = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in relations}
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    ids = ((sheet.get("name", ""), value) for sheet in sheets for key, value in sheet.items() if key.endswith("}id"))
    return {name: targets[link] for name, link in ids if targets.get(link) in book.namelist()}


def _blocks(book: ZipFile, path: str) -> Iterator[bytes]:
    """A few cells lie across two blocks and are missed, which an estimate can bear."""
    with book.open(path) as file:
        yield from iter(lambda: file.read(_BLOCK), b"")


def _check_repeats(book: ZipFile, paths: list[str], where: str) -> None:
    if "xl/sharedStrings.xml" not in book.namelist():
        return
    lengths = dict(enumerate(map(len, _STRING_END.split(book.read("xl/sharedStrings.xml")))))
    stored = sum(lengths.values()) + sum(book.getinfo(path).file_size for path in paths)
    limit = max(_MOST_REPEATED_BYTES, _REPEATS_PER_BYTE * stored)
    if max(lengths.values()) * stored / len('<c t="s"><v>0</v></c>') < limit:
        return
    uses = (index for path in paths for block in _blocks(book, path) for index in _SHARED_TEXT.findall(block))
    if (size := sum(lengths.get(int(index), 0) for index in uses)) > limit:
        raise DataError(
            f"{where}: its cells repeat long texts, {size // 2**20:,} MB in all, and the limit for a workbook of this "
            f"size is {limit // 2**20:,} MB; save it as CSV"
        )


def _if_sparse(book: ZipFile, path: str, where: str) -> Kept | None:
    last_row, letters = 0, set()
    for block in _blocks(book, path):
        last_row = max([last_row, *map(int, _FILLED_ROW.findall(block)[-1:])])
        letters.update(_FILLED_COLUMN.findall(block))
    # A filled cell takes many bytes, so a sheet with more places than bytes is nearly empty.
    affordable = max(_MOST_EMPTY_CELLS, book.getinfo(path).file_size)
    if last_row * (max(map(_column_index, letters), default=0) + 1) <= affordable:
        return None
    xml = book.read(path)
    columns = {_column_index(name) for name in set(_FILLED_COLUMN.findall(xml))}
    kept = Kept(sorted({int(row) - 1 for row in _FILLED_ROW.findall(xml)}), sorted(columns))
    if len(kept.rows) * len(kept.columns) > 10 * affordable:
        raise DataError(
            f"{where}: a sheet has cells scattered over {len(columns):,} columns; clear those outside the table"
        )
    return kept


def _renumbered(xml: bytes, kept: Kept) -> bytes:
    from xlsxwriter.utility import xl_rowcol_to_cell

    rows, columns = ({old: new for new, old in enumerate(places)} for places in kept)

    def moved(cell: re.Match[bytes]) -> bytes:
        # A cell that was not kept has only a format, and calamine passes over it wherever it stands.
        name = xl_rowcol_to_cell(rows.get(int(cell[2]) - 1, 0), columns.get(_column_index(cell[1]), 0))
        return f' r="{name}"'.encode()

    return _CELL.sub(moved, xml)


def _column_index(letters: bytes) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + letter - ord("A") + 1
    return index - 1
