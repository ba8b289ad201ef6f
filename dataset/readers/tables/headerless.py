"""A guess at the columns of a table that has no header, from how the values of its first rows vary."""

from itertools import islice, pairwise
from typing import NamedTuple

from qads.dataset.readers.tables.cells import HEAD_ROWS
from qads.dataset.readers.tables.header import Sheet, without_header

_MOST_ROLES = 4


class Guess(NamedTuple):
    """The number of each field's column, or N. It is `sure` if all were found, and no other column comes near."""

    columns: dict[str, str]
    sure: bool

    def __str__(self) -> str:
        return " ".join(f"--column {field}={number}" for field, number in self.columns.items())


def guess_columns(sheet: Sheet) -> Guess | None:
    """None unless what was taken for the header looks like a row of data."""
    if sheet.numbered or sheet.recognised:
        return None
    columns = list(zip(*(cells for _, cells in islice(without_header(sheet).raw_rows(), HEAD_ROWS))))
    if not any(cells[0].strip() and (cells[0] in cells[1:] or _is_figure(cells[0])) for cells in columns):
        return None
    changes = [sum(a != b for a, b in pairwise(cells)) for cells in columns]
    words = {i: sum(len(cell.encode()) for cell in {*cells} if not _is_figure(cell)) for i, cells in enumerate(columns)}
    text = max(words, key=words.__getitem__)
    repeating = [i for i, cells in enumerate(columns) if i != text and 1 < len(set(cells)) < len(cells)]
    in_runs = [i for i in repeating if changes[i] == len(set(columns[i])) - 1]
    sides = {i: changes[i] for i in repeating if i not in in_runs and len(set(columns[i])) <= _MOST_ROLES}
    role = max(sides, key=sides.__getitem__, default=None)
    found = {"session": next(iter(in_runs), None), "role": role, "text": text}
    # Such a column as the user's id may change with the session's; one that changes elsewhere is another reading.
    one_way_to_cut = len({tuple(map(columns[i].index, columns[i])) for i in in_runs}) == 1
    two_sides = role is not None and len(set(columns[role])) == 2 and _stands_out(role, sides)
    sure = one_way_to_cut and two_sides and _stands_out(text, words)
    return Guess({field: "N" if column is None else str(column + 1) for field, column in found.items()}, sure)


def _stands_out(best: int, scores: dict[int, int]) -> bool:
    return all(2 * score < scores[best] for column, score in scores.items() if column != best)


def _is_figure(cell: str) -> bool:
    """A number, a time or an id that is mostly digits."""
    return 2 * sum(map(str.isdecimal, cell)) > len(cell)
