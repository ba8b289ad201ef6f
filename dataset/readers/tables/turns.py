"""A table with a row for each turn, perhaps labelled `Q1`, `A1` and `O` in some of its columns."""

import logging
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from qads.dataset.labels.numbered_tags import plain_label, read_numbered_tags
from qads.dataset.readers.tables import ordering as row_order
from qads.dataset.readers.tables.columns import Fields, annotators_in, other_columns
from qads.dataset.readers.tables.grouping import Group
from qads.dataset.readers.tables.header import Sheet, column_key
from qads.dataset.readers.tables.layout import ANNOTATOR
from qads.schemas import meta
from qads.schemas.errors import DataError

log = logging.getLogger(__name__)

_LABEL = re.compile(r"([QA]\d?)\d*|(O)")
_ANNOTATOR = re.compile(r"annotator|rater|labell?er|coder|label|标注|標註", re.IGNORECASE)


class TurnTable:
    """Makes sessions of one sheet's rows. `labels` and `others` name its columns of labels and of meta."""

    def __init__(self, sheet: Sheet, fields: Fields, chosen: Mapping[str, str]) -> None:
        self._sheet, self._fields = sheet, dict(fields)
        self._spellings: dict[str, str] = {}
        self.labels = self._label_columns(chosen)
        self.others = other_columns(sheet, [*self._fields.values(), *self.labels])

    def session(self, group: Group, where: str) -> dict[str, Any] | None:
        fields = self._fields
        spoken = [fields[name] for name in ("role", "speaker", "text") if name in fields]
        rows = []
        for sheet, number, cells in group.rows:
            if any(cells[column].strip() for column in spoken):
                rows.append((sheet.at(number), [cell.strip() for cell in cells]))
            else:
                log.warning("%s: left out a row with no speaker and no text", sheet.at(number))
        if not rows:
            return None
        # A value that is the same on every row, or is written on the first alone, describes the session.
        shared = {
            column: first
            for column in self.others
            if (first := rows[0][1][column]) and {cells[column] for _, cells in rows[1:]} in ({first}, {""}, set())
        }
        rows = [rows[i] for i in self._order(rows)]
        turns = [self._turn(at, cells, shared) for at, cells in rows]
        if not any(turn["text"] for turn in turns):
            log.warning("%s: no turn has any text in the column %s", where, self._sheet.columns[fields["text"]])
        about = {self.others[column]: value for column, value in shared.items()}
        session: dict[str, Any] = {"turns": turns, "annotations": [], "meta": about}
        for column, name in self.labels.items():
            if not any(labels := [cells[column] for _, cells in rows]):
                continue
            place = f"{where}, column {self._sheet.columns[column]}"
            field = next((field for field in ("gold", "prediction") if fields.get(field) == column), None)
            labelling = read_numbered_tags(
                labels, [turn["role"] for turn in turns], "imported" if field else name, place
            )
            session |= {field: labelling} if field else {"annotations": [*session["annotations"], labelling]}
        return session

    def _turn(self, at: str, cells: list[str], shared: dict[int, str]) -> dict[str, Any]:
        role, speaker = (cells[self._fields[name]] if name in self._fields else "" for name in ("role", "speaker"))
        if not role and (not speaker or "role" in self._fields):
            column = self._sheet.columns[self._fields.get("role", self._fields.get("speaker", 0))]
            raise DataError(f"{at}: the column {column} is empty; say who speaks")
        turn_meta = {name: cells[i] for i, name in self.others.items() if cells[i] and i not in shared}
        if time := self._time(cells):
            turn_meta[meta.TIME.name] = time
        return {
            "role": self._spellings.setdefault(role.casefold(), role) if role else speaker,
            "text": cells[self._fields["text"]],
            "speaker": (role and speaker) or None,
            "meta": turn_meta or None,
        }

    def _time(self, cells: list[str]) -> str:
        date, time = (cells[self._fields[name]] if name in self._fields else "" for name in ("date", "time"))
        return f"{date} {time}" if date and re.match(r"\D*\d\d?[:：时点]", time) else time or date

    def _order(self, rows: list[tuple[str, list[str]]]) -> list[int]:
        if (column := self._fields.get("turn")) is not None and any(cells[column] for _, cells in rows):
            return row_order.by_number([(at, cells[column]) for at, cells in rows])
        times = [(at, self._time(cells)) for at, cells in rows]
        return row_order.by_time(times, self._day_first) if any(time for _, time in times) else [*range(len(rows))]

    @cached_property
    def _day_first(self) -> bool | None:
        return row_order.day_first(self._time(cells) for _, cells in self._sheet.raw_rows())

    def _label_columns(self, chosen: Mapping[str, str]) -> dict[int, str]:
        """The columns of labels, with their annotators' names. `Q1` could be a quarter, so the values decide."""
        named = [self._fields[field] for field in ("gold", "prediction") if field in self._fields]
        names = other_columns(self._sheet, [i for i in self._fields.values() if i not in named])
        seen: dict[int, Counter[str]] = {column: Counter() for column in names}
        for _, cells in self._sheet.raw_rows() if names else ():
            for column, kinds in seen.items():
                if cell := cells[column].strip():
                    label = _LABEL.fullmatch(plain_label(cell)) if len(cell) < 8 else None
                    kinds[re.sub(r"\d", "n", label[1] or label[2]) if label else "other"] += 1
        asked = {*map(column_key, annotators_in(chosen))}
        labels = {}
        for column, kinds in seen.items():
            name, mostly = names[column], kinds["other"] * 2 < kinds.total()
            if column in named:
                is_labels = column_key(name) in ("gold", column_key(chosen.get("gold", ""))) or not kinds
                is_labels = is_labels or (mostly and bool(kinds.keys() - {"O", "other"} or not kinds["other"]))
            elif "annotators" in chosen:
                is_labels = column_key(name) in asked
            elif _ANNOTATOR.search(name):
                is_labels = mostly and bool(kinds["Qn"] or name.startswith(ANNOTATOR) or not kinds["other"])
            else:
                is_labels = mostly and bool(kinds["Qn"] and (kinds["An"] or kinds["O"]))
            if is_labels:
                labels[column] = name.removeprefix(ANNOTATOR).strip()
            elif column in named:
                self._fields = {field: i for field, i in self._fields.items() if i != column}
                log.warning("%s: column %s does not hold Q1, A1 and O; kept it in meta", self._sheet.grid.where, name)
        return labels
