"""The cells of a CSV, TSV, Excel or Parquet file, all as text, before anything is known of what they mean."""

import csv
import io
import json
import logging
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from qads.dataset.io.input import Input
from qads.dataset.readers.tables.frames import FrameInput
from qads.dataset.readers.tables.xlsx_size import Kept, compacted
from qads.schemas.errors import DataError, QadsError
from qads.schemas.limits import MAX_LINE_BYTES

log = logging.getLogger(__name__)

Row = tuple[int, list[str]]  # Its number, as an editor or Excel shows it, and its cells.
HeaderTest = Callable[[list[str]], bool]

HEAD_ROWS = 50  # The header is looked for among this many.
_MOST_EMPTY_ROWS = 2**20  # A whole sheet's, which Excel writes out if its last row was ever touched.
_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\s]*', re.IGNORECASE)


class Grid(NamedTuple):
    """A file or one sheet of it. Each call of `rows` reads it again from the top."""

    where: str
    unit: str  # What a row's number counts: "line" or "row".
    rows: Callable[[], Iterator[Row]]
    sheet: str | None = None


def cell_text(value: Any) -> str:
    """A typed cell as its owner sees it: the id 7, which a workbook stores as 7.0, is `7`."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value.is_integer():
            # Past this size the last digits are lost, and must not pass for true ones.
            return str(int(value)) if abs(value) < 2**53 else repr(value).upper()
        case float():
            return "" if math.isnan(value) else repr(value)
        case datetime():
            return value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.decode()
        case list() | dict() | bool():
            return json.dumps(value, ensure_ascii=False, default=cell_text)
    return str(value)


def delimited_grids(source: Input, is_header: HeaderTest) -> list[Grid]:
    head = [line for _, line in islice(source.lines(newline=""), HEAD_ROWS * 4)]
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
        separator, skip = declared[1], 1
    else:
        separator, skip = max(_SEPARATORS, key=lambda separator: _fit(head, separator, is_header)), 0
    rows = partial(_delimited_rows, source, separator, skip)
    return [Grid(str(source), "line", partial(rows, quoted=separator != "\t" or _tabs_are_quoted(rows)))]


def _fit(head: list[str], separator: str, is_header: HeaderTest) -> tuple[bool, int]:
    """Whether the separator shows a header, and how many rows it cuts into the same number of cells."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(row for row in csv.reader(head, delimiter=separator, skipinitialspace=True) if len(row) > 1)
    widths = Counter(map(len, rows))
    # A table of one column has a header under any separator; commas or semicolons in its text are then just text.
    if not any(map(is_header, rows[:HEAD_ROWS])) and head and is_header([head[0].strip()]):
        return False, -len(rows)
    return any(map(is_header, rows[:HEAD_ROWS])), max(widths.values(), default=0)


def _tabs_are_quoted(rows: Callable[..., Iterator[Row]]) -> bool:
    """Excel quotes the cells of a TSV file; a database does not, and then a quotation mark is just text."""
    try:
        Counter(len(cells) for _, cells in rows(quoted=True))
    except DataError:
        return len({len(cells) for _, cells in rows(quoted=False) if len(cells) > 1}) != 1
    return True


def _delimited_rows(source: Input, separator: str, skip: int, quoted: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = (line for _, line in islice(source.lines(newline=""), skip, None))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    number = after_filled = skip + 1
    try:
        for cells in reader:
            following = skip + reader.line_num + 1
            if "".join(cells).strip():
                yield number, cells
                after_filled = following
            elif following - after_filled > _MOST_EMPTY_ROWS:
                raise DataError(
                    f"{source}, line {after_filled}: over the limit of {_MOST_EMPTY_ROWS:,} empty rows together; "
                    "delete them"
                )
            number = following
    except csv.Error as error:
        if "expected after" in str(error):
            advice = 'text follows a closing quotation mark; inside a quoted cell, write " as ""'
        else:
            advice = "a quotation mark opens here and is never closed; the file may be truncated"
        raise DataError(f"{source}, line {number}: {advice}") from None


def workbook_grids(source: Input, is_header: HeaderTest) -> list[Grid]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with source.binary() as file:
        content = file.read()
    with _naming_damage(source, "a workbook", "save it again as .xlsx with no password, or try --from csv"):
        content, kept = compacted(content, str(source))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if (wanted := source.options.sheet) is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            for name in (sheet.name for sheet in sheets if sheet.name not in names):
                log.warning("%s: left out the hidden sheet %s; --sheet reads it alone", source, name)
        elif not (names := [sheet.name for sheet in sheets if _same_name(sheet.name, wanted)]):
            raise DataError(f"{source} has no sheet {wanted}; its sheets are {', '.join(book.sheet_names)}")
        read = {name: _sheet_rows(book.get_sheet_by_name(name), kept.get(name)) for name in names}
    return [Grid(f"{source}, sheet {name}", "row", rows.__iter__, name) for name, rows in read.items()]


def _same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def _sheet_rows(sheet: Any, kept: Kept | None) -> list[Row]:
    top, left = sheet.start or (0, 0)
    row_places = kept.rows[top:] if kept else range(top, top + sheet.height)
    column_places = kept.columns[left:] if kept else range(left, left + sheet.width)
    rows = {place: list(map(cell_text, row)) for place, row in zip(row_places, sheet.to_python())}
    rows = {place: cells for place, cells in rows.items() if any(cells)}
    filled, columns = list(rows), dict(zip(column_places, range(sheet.width)))
    # A cell merged downwards holds its value once, and means it for each of its rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if first in rows and column in columns:
            for place in filled[bisect_left(filled, first) : bisect_right(filled, last)]:
                rows[place][columns[column]] = rows[first][columns[column]]
    return [(place + 1, cells) for place, cells in rows.items()]


def parquet_grids(source: Input, is_header: HeaderTest) -> list[Grid]:
    if isinstance(source, FrameInput):  # Its rows are numbered from 0, as by `iloc`.
        return [Grid(str(source), "row", lambda: enumerate((list(map(cell_text, row)) for row in source.rows()), -1))]
    import pyarrow.parquet as pq

    def rows() -> Iterator[Row]:
        with source.binary() as file, _naming_damage(source, "a Parquet file", "export it again"):
            table = pq.ParquetFile(file)
            # pandas stores its row numbers under this name.
            names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
            batches = table.iter_batches(4096, columns=names, use_threads=False)
            values: Iterable[Any] = (row for batch in batches for row in _rows_of(batch))
            yield from enumerate(list(map(cell_text, row)) for row in chain([names], values))

    return [Grid(str(source), "row", rows)]


def _rows_of(batch: Any) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in batch))


@contextmanager
def _naming_damage(source: Input, kind: str, advice: str) -> Iterator[None]:
    try:
        yield
    except (QadsError, MemoryError, KeyboardInterrupt, GeneratorExit, SystemExit):
        raise
    except BaseException as error:  # These parsers raise many kinds, and a panic in Rust is not an Exception.
        raise DataError(f"{source} is not {kind}, or is truncated or damaged ({error}); {advice}") from None
