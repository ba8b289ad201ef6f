"""A table with a row for each turn, perhaps labelled `Q1`, `A1` and `O` in some of its columns."""

import logging
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.labels.numbered_tags import read_numbered_tags
from qads.dataset.readers.chats.speakers import is_usual_speaker
from qads.dataset.readers.cutting import Message, cut_chat
from qads.dataset.readers.tables import ordering
from qads.dataset.readers.tables.cells import HEAD_ROWS
from qads.dataset.readers.tables.columns import Fields, annotators_in, find_fields, left_out_rules, other_columns
from qads.dataset.readers.tables.grouping import Group
from qads.dataset.readers.tables.header import Sheet, column_key, value_key
from qads.dataset.readers.tables.labels import LabelColumns
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_TURNS

log = logging.getLogger(__name__)

Placed = tuple[str, list[str]]  # Where a row stands, and its cells.

# pandas writes the ids in a column with blanks as 11.0, and Reddit puts t1_ before the id of a parent.
_ID_DRESSING = re.compile(r"^t\d_|(?<=\d)\.0$")


class TurnTable:
    """Makes sessions of one sheet's rows."""

    def __init__(self, sheet: Sheet, fields: Fields, source: Input) -> None:
        self._sheet, self._fields, self._source = sheet, dict(fields), source
        self.text_column: int | None = fields["text"]
        self._spellings: dict[str, str] = {}
        self._left_out = left_out_rules(sheet, source.options.columns)
        self.labels = self._label_columns(source.options.columns)
        self._others = other_columns(sheet, [*self._fields.values(), *self.labels.names])
        found = find_fields(sheet.columns, source.options.columns)
        self._counter, self._thread = found.get("counter"), found.get("thread")
        self._message_id = found.get("message_id", found.get("counter", found.get("id")))
        self._reply_to = None if self._message_id is None else found.get("reply_to")
        self.can_cut = bool(fields.keys() & {"time", "date"}) or (self._reply_to, self._thread) != (None, None)
        if "role" not in fields and "role" not in source.options.columns and not source.options.roles:
            self._warn_of_sides()

    def has_turns(self, group: Group) -> bool:
        """A row of totals at the foot of a sheet has none."""
        return any(self._is_spoken(cells) for _, _, cells in group.rows)

    def _is_spoken(self, cells: list[str]) -> bool:
        return any(cells[self._fields[name]].strip() for name in ("role", "speaker", "text") if name in self._fields)

    def _warn_of_sides(self) -> None:
        """People's names are about to be the roles, though a column by an unknown name may say who is staff."""
        head = [cells for _, cells in islice(self._sheet.raw_rows(), HEAD_ROWS)]
        speakers = {cells[self._fields["speaker"]] for cells in head}
        for column, name in self._others.items():
            values = [value for cells in head if (value := cells[column].strip())]
            alternates = 5 * sum(one != other for one, other in pairwise(values)) > len(head)
            if alternates and len(sides := set(values)) < len(speakers) and all(map(is_usual_speaker, sides)):
                advice = f'if so, give --column "role={name}"'
                log.warning("%s: column %s seems to say which side speaks; %s", self._sheet.grid.where, name, advice)

    def entries(self, group: Group) -> Iterator[Entry]:
        """The group's session or, if it is an endless chat with no labels, its parts."""
        if not (rows := list(self._spoken_rows(group))):
            return
        # A value that is the same on every row, or is written on the first alone, describes the session.
        shared = {
            column: first
            for column in self._others
            if (first := rows[0][1][column]) and {cells[column] for _, cells in rows[1:]} in ({first}, {""}, set())
        }
        where, rows = rows[0][0], [rows[i] for i in self._order(rows)]
        turns = [self._turn(at, cells, shared) for at, cells in rows]
        if not any(turn["text"] for turn in turns):
            text = self._sheet.columns[self._fields["text"]]
            log.warning("%s: no turn has any text in the column %s", group.place(), text)
        about = meta.with_user_fields({self._others[column]: value for column, value in shared.items()})
        chat: dict[str, Any] = {"id": group.id, "meta": about}
        labellings = self._labellings(rows, [turn["role"] for turn in turns], group.id)
        replies = self._has_replies(rows)
        if labellings or not (replies or self._source.options.gap or len(rows) > MAX_TURNS):
            sessions = [Entry(where, chat | {"turns": turns} | labellings)]
        else:
            messages = [self._message(at, cells, turn) for (at, cells), turn in zip(rows, turns)]
            by_thread = replies and (group.whole or "thread" in self._source.options.columns)
            sessions = list(cut_chat(chat, messages, self._source, seconds=self._seconds, by_thread=by_thread))
        if group.whole and len(sessions) == 1:
            advice = "or give --column session=NAME" + ", or --gap HOURS" * (self.can_cut and not labellings)
            log.warning("%s has no session column, so it is one session; %s", self._sheet.grid.where, advice)
        yield from sessions

    def _spoken_rows(self, group: Group) -> Iterator[Placed]:
        for sheet, number, cells in group.rows:
            if not self._is_spoken(cells):
                log.warning("%s: left out a row with no speaker and no text", sheet.at(number))
            elif reason := next((rule.reason for rule in self._left_out if rule.fits(cells)), None):
                self._source.findings.left_out[reason] += 1
            else:
                yield sheet.at(number), [cell.strip() for cell in cells]

    def _labellings(self, rows: list[Placed], roles: list[str], session: str | None) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for column, name in self.labels.names.items():
            if not any(labels := [cells[column] for _, cells in rows]):
                continue
            field = next((field for field in ("gold", "prediction") if self._fields.get(field) == column), None)
            inside = f", session {session}" * bool(session) + f", column {self._sheet.columns[column]}"
            places = [at + inside for at, _ in rows]
            labels = labels if field == "prediction" else self.labels.filled(column, labels)
            labelling = read_numbered_tags(labels, roles, "imported" if field else name, places.__getitem__)
            found |= {field: labelling} if field else {"annotations": [*found.get("annotations", []), labelling]}
        return found

    def _turn(self, at: str, cells: list[str], shared: dict[int, str]) -> dict[str, Any]:
        role, speaker = (cells[self._fields[name]] if name in self._fields else "" for name in ("role", "speaker"))
        if not role and (not speaker or "role" in self._fields):
            column = self._sheet.columns[self._fields.get("role", self._fields.get("speaker", 0))]
            raise DataError(f"{at}: the column {column} is empty; say who speaks")
        turn_meta = {name: cells[i] for i, name in self._others.items() if cells[i] and i not in shared}
        if time := self._time(cells):
            turn_meta[meta.TIME.name] = time
        return {
            "role": self._spellings.setdefault(value_key(role), role) if role else speaker,
            "text": cells[self._fields["text"]],
            "speaker": (role and speaker) or None,
            "meta": turn_meta or None,
        }

    def _has_replies(self, rows: list[Placed]) -> bool:
        """A column called `reply to` may name people, so some of its cells must be ids of messages."""
        if self._reply_to is None and self._thread is None:
            return False
        ids = {_id(cells, self._message_id) for _, cells in rows} - {None}
        return any(_id(cells, self._reply_to) in ids or _id(cells, self._thread) for _, cells in rows)

    def _message(self, at: str, cells: list[str], turn: dict[str, Any]) -> Message:
        return Message(at, turn, _id(cells, self._message_id), _id(cells, self._reply_to), _id(cells, self._thread))

    def _time(self, cells: list[str]) -> str:
        date, time = (cells[self._fields[name]] if name in self._fields else "" for name in ("date", "time"))
        return f"{date} {time}" if date and re.match(r"\D*\d\d?[:：时点]", time) else time or date

    def _seconds(self, time: str) -> float | None:
        return ordering.seconds(time, bool(self._day_first))

    def _order(self, rows: list[Placed]) -> list[int]:
        column = self._fields.get("turn")
        if column is None and self._counter is not None and ordering.is_count([row[1][self._counter] for row in rows]):
            column = self._counter
        if column is not None and any(cells[column] for _, cells in rows):
            return ordering.by_number([(at, cells[column]) for at, cells in rows])
        times = [(at, self._time(cells)) for at, cells in rows]
        return ordering.by_time(times, self._day_first) if any(time for _, time in times) else [*range(len(rows))]

    @cached_property
    def _day_first(self) -> bool | None:
        return ordering.day_first(self._time(cells) for _, cells in self._sheet.raw_rows())

    def _label_columns(self, chosen: Mapping[str, str]) -> LabelColumns:
        """A column named like gold or a prediction that holds something else stops being that field."""
        named = [self._fields[field] for field in ("gold", "prediction") if field in self._fields]
        names = other_columns(self._sheet, [i for i in self._fields.values() if i not in named])
        certain = [
            i for i in named if column_key(self._sheet.columns[i]) in ("gold", column_key(chosen.get("gold", "")))
        ]
        listed = annotators_in(chosen) if "annotators" in chosen else None
        labels = LabelColumns(self._sheet, names, expected=named, certain=certain, listed=listed)
        for column in (column for column in named if column not in labels.names):
            self._fields = {field: i for field, i in self._fields.items() if i != column}
            where = self._sheet.grid.where
            log.warning("%s: column %s does not hold Q1, A1 and O; kept it in meta", where, names[column])
        return labels


def _id(cells: list[str], column: int | None) -> str | None:
    return None if column is None else _ID_DRESSING.sub("", cells[column]) or None
