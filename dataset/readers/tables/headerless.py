"""A guess at the columns of a table that has no header. It is only ever advice: the user confirms it."""

from itertools import islice, pairwise

from qads.dataset.readers.tables.cells import HEAD_ROWS
from qads.dataset.readers.tables.header import Sheet, without_header

_MOST_ROLES = 4


def headerless_advice(sheet: Sheet) -> str | None:
    """The options that would read the table, if what was taken for its header looks like a row of data."""
    if sheet.numbered or sheet.recognised:
        return None
    columns = list(zip(*(cells for _, cells in islice(without_header(sheet).raw_rows(), HEAD_ROWS))))
    if not any(cells[0].strip() and (cells[0] in cells[1:] or _is_figure(cells[0])) for cells in columns):
        return None
    changes = [sum(a != b for a, b in pairwise(cells)) for cells in columns]
    words = [sum(len(cell.encode()) for cell in set(cells) if not _is_figure(cell)) for cells in columns]
    text = words.index(max(words))
    repeating = [i for i, cells in enumerate(columns) if i != text and 1 < len(set(cells)) < len(cells)]
    role = max((i for i in repeating if len(set(columns[i])) <= _MOST_ROLES), key=changes.__getitem__, default=None)
    in_runs = (i for i in repeating if i != role and changes[i] == len(set(columns[i])) - 1)
    guess = {"session": next(in_runs, None), "role": role, "text": text}
    options = " ".join(f"--column {name}={'N' if column is None else column + 1}" for name, column in guess.items())
    return f"name its columns by number, counting from 1. A guess: {options}"


def _is_figure(cell: str) -> bool:
    """A number, a time or an id that is mostly digits."""
    return 2 * sum(map(str.isdecimal, cell)) > len(cell)
