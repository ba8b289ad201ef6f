"""The rows of a table of turns, gathered by session.

The table is read twice, first to see where each session ends, so that only sessions that are under way are in memory.
"""

import logging
import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from qads.dataset.readers.tables.cells import Row
from qads.dataset.readers.tables.columns import Fields
from qads.dataset.readers.tables.header import Sheet
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_TURNS

log = logging.getLogger(__name__)

Key = str | int  # A session's id, or its count in a table that has no ids.

_NARROW = str.maketrans("０１２３４５６７８９", "0123456789")
_ROUNDED = re.compile(r"\d(\.\d+)?E\+\d\d|\d{16}\.0")


class Group(NamedTuple):
    """One session's rows, each with its sheet. `id` is None where the table gives none.

    It is `whole` if it is all of a table that has no session column.
    """

    id: str | None
    rows: list[tuple[Sheet, int, list[str]]]
    whole: bool = False

    def place(self, row: int = 0) -> str:
        sheet, number, _ = self.rows[row]
        return f"{sheet.at(number)}, session {self.id}" if self.id else sheet.at(number)


def group_rows(sheet: Sheet, fields: Fields, can_cut: bool = False) -> Iterator[Group]:
    """Unless a long session can be cut later, no more of its rows are kept than show that it is over the limit."""
    column = fields.get("session", fields.get("id"))
    if column is None and "turn" not in fields:  # Nothing could end a session, so one pass is enough.
        kept = [(sheet, *row) for row in islice(sheet.raw_rows(), None if can_cut else MAX_TURNS + 1)]
        if kept:
            yield Group(None, kept, whole=True)
        return
    ends, count = _find_ends(sheet, fields, column)
    if "id" in fields and len(ends) == count > 1:  # It numbers the messages.
        column = None
        ends, count = _find_ends(sheet, fields, column)
    whole = column is None and len(ends) == 1
    waiting: OrderedDict[Key, Group] = OrderedDict()
    for key, (number, cells) in _keyed(sheet, fields, column):
        if key not in waiting:
            waiting[key] = Group(key if isinstance(key, str) else None, [], whole)
        if len(rows := waiting[key].rows) <= MAX_TURNS or can_cut:
            rows.append((sheet, number, cells))
        while waiting and ends.get(next(iter(waiting)), 0) <= number:
            yield waiting.popitem(last=False)[1]


def join_sheets(sheets: Sequence[list[Group]]) -> Iterator[Group]:
    """A session may run on from the foot of one sheet to the head of the next. Other repeats are other sessions."""
    seen: set[str | None] = set()
    repeated = False
    last: Group | None = None
    for groups in filter(None, sheets):
        ids = {group.id for group in groups} - {None}
        runs_on = last and len(seen) > 1 and ids & seen == {groups[0].id} == {last.id}
        if last and runs_on and last.rows[0][0].columns == groups[0].rows[0][0].columns:
            last.rows.extend(groups.pop(0).rows)
        else:
            repeated = repeated or bool(ids & seen)
        seen |= ids
        last = groups[-1] if groups else last
    for group in (group for groups in sheets for group in groups):
        yield group._replace(id=f"{group.rows[0][0].grid.sheet}/{group.id}") if repeated and group.id else group
    if repeated:
        log.warning("several sheets use the same session ids, so each id now starts with the name of its sheet")


def _find_ends(sheet: Sheet, fields: Fields, column: int | None) -> tuple[dict[Key, int], int]:
    """The last row of each session, and how many rows there are."""
    ends: dict[Key, int] = {}
    count, blank, interleaved, previous = 0, None, False, None
    for key, (number, cells) in _keyed(sheet, fields, column):
        if isinstance(key, str) and _ROUNDED.fullmatch(key):
            advice = "a spreadsheet has rounded it, which merges sessions; export again with that column as text"
            raise DataError(f"{sheet.at(number)}: the session id is {key}: {advice}")
        if column is not None and blank is None and not cells[column].strip():
            blank = number
        interleaved = interleaved or (key != previous and key in ends)
        if blank is not None and interleaved:
            raise DataError(f"{sheet.at(blank)}: no session id, in a table whose sessions interleave; fill it in")
        ends[key], previous, count = number, key, count + 1
    return ends, count


def _keyed(sheet: Sheet, fields: Fields, column: int | None) -> Iterator[tuple[Key, Row]]:
    """A blank id is that of the row above. With no ids at all, a session starts where the turn numbers do."""
    key: Key = 0
    first_turn = previous_turn = None
    exact = "text" not in fields
    for number, cells in sheet.raw_rows():
        if column is not None:
            key = (cells[column] if exact else cells[column].strip().translate(_NARROW)) or key
        elif "turn" in fields:
            turn = cells[fields["turn"]].strip()
            first_turn = first_turn or turn
            key, previous_turn = number if turn == first_turn != previous_turn else key, turn
        yield key, (number, cells)
