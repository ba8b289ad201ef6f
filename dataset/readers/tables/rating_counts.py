"""Fleiss' table: a row for each item, a column for each category, and in each cell how many chose it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from qads.dataset.readers.tables.cells import Row
from qads.dataset.readers.tables.header import Sheet, column_key
from qads.schemas.errors import DataError

log = logging.getLogger(__name__)

MAX_RATERS = 500

_COUNT = re.compile(r"(\d{0,9})(?:[.,]0)?")
_TOTAL = re.compile(r"total|sum|n|raters|合计|总计|总数")


def count_columns(sheet: Sheet, rows: Sequence[Row], candidates: Sequence[int]) -> list[int]:
    """The columns of counts, if the table is one of counts: then every row has the same sum, the number of raters."""
    columns = [column for column in candidates if not _TOTAL.fullmatch(column_key(sheet.columns[column]))]
    table = [[_count(cells[column]) for column in columns] for _, cells in rows if _is_item(cells, columns)]
    counts = [[count for count in row if count is not None] for row in table]
    if len(columns) < 2 or len(table) < 2 or counts != table:
        return []
    # Annotators who agree also fill a row with one number, so only uneven rows are evidence.
    sums = Counter(sum(row) for row in counts if len({*row}) > 1)
    raters, uneven = (sums.most_common(1) or [(0, 0)])[0]
    has_zero = any(0 in row for row in counts)
    if max(map(max, counts)) < 2 or 2 * uneven <= len(counts) or not (has_zero or len(counts) >= 5):
        return []
    names = ",".join(sheet.columns[column] for column in columns)
    if all(sum(row) == raters for row in counts):
        message = "%s: every row sums to %d, so its cells were read as counts of raters; if they are ratings, give %s"
        log.warning(message, sheet.grid.where, raters, f"--column annotators={names}")
        return columns
    if has_zero and len(counts) >= 5 and 4 * uneven >= 3 * len(counts):
        raise DataError(
            f"{sheet.grid.where}: most rows sum to {raters}. If the cells count the raters who chose each category, "
            f"give --column categories={names}; if they are ratings, --column annotators={names}"
        )
    return []


def counted_labels(sheet: Sheet, row: Row, columns: Sequence[int]) -> Iterator[str]:
    """Each category, once for each rater who chose it."""
    number, cells = row
    raters = 0
    for column in columns if _is_item(cells, columns) else ():
        if (count := _count(cells[column])) is None:
            raise DataError(f"{sheet.at(number)}: {cells[column][:40]} under {sheet.columns[column]} is not a count")
        if (raters := raters + count) > MAX_RATERS:
            raise DataError(f"{sheet.at(number)}: the counts sum to more than the limit of {MAX_RATERS} raters")
        yield from [sheet.columns[column]] * count


def _count(cell: str) -> int | None:
    return int(found[1] or 0) if (found := _COUNT.fullmatch(cell)) else None


def _is_item(cells: list[str], columns: Sequence[int]) -> bool:
    """As against a row of totals, or one that has only blanks and dashes for counts."""
    return not _TOTAL.fullmatch(column_key(cells[0])) and any(cells[column].strip("-–—") for column in columns)
