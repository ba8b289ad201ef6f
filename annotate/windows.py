"""A long record is labelled in windows, because the time that the form takes to open follows its number of buttons."""

from bisect import bisect_left
from itertools import accumulate

from qads.schemas.records import Record, Session

REACH = 50
_BUTTONS = 600
_WINDOW_BUTTONS = 510  # Fewer, since a later window also draws the turns before it.
_ROW_COST = 6  # A row's text and tag buttons take as long to draw as this many link buttons.


def targets(record: Record, row: int) -> list[int]:
    """The turns or clauses that a row may link to, in the order of their buttons."""
    earlier = range(max(0, row - REACH), row)
    if isinstance(record, Session):
        return [turn for turn in reversed(earlier) if record.turns[turn].role != record.turns[row].role]
    return [*earlier, *range(row + 1, min(len(record.texts), row + REACH + 1))]


def windows(record: Record) -> list[range]:
    """Runs of rows that cover the record, each of about the same cost, which is `_BUTTONS` at most."""
    costs = list(accumulate(_ROW_COST + len(targets(record, row)) for row in range(len(record.texts))))
    count = 1 if costs[-1] <= _BUTTONS else -(-costs[-1] // _WINDOW_BUTTONS)
    ends = [bisect_left(costs, costs[-1] * n // count) + 1 for n in range(1, count + 1)]
    return [range(start, end) for start, end in zip([0, *ends], ends)]
