"""A table's columns of `Q1`, `A1` and `O`: which they are, what a blank cell means, and what is mistyped."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from qads.dataset.labels.numbered_tags import parse_label
from qads.dataset.readers.tables.header import Sheet, column_key
from qads.dataset.readers.tables.layout import ANNOTATOR

log = logging.getLogger(__name__)

_ANNOTATOR = re.compile(r"annotator|rater|labell?er|coder|label|标注|標註", re.IGNORECASE)
_LONGEST_LABEL = 12
_MISTYPED_KEPT = 1_000


@dataclass
class Survey:
    """What one column holds. `kinds` counts its cells as Qn, Q, An, O or other."""

    kinds: Counter[str] = field(default_factory=Counter)
    mistyped: list[tuple[int, str]] = field(default_factory=list)  # The row and the cell.
    has_gap: bool = False  # A blank cell lies between two filled ones.
    after_blank: bool = False

    def add(self, row: int, cell: str) -> None:
        if not cell:
            self.after_blank = bool(self.kinds)
            return
        self.has_gap |= self.after_blank
        label = parse_label(cell) if len(cell) <= _LONGEST_LABEL else None
        self.kinds[label.tag + "n" * bool(label.asks or label.answers) if label and label.tag else "other"] += 1
        if not label and len(self.mistyped) < _MISTYPED_KEPT:
            self.mistyped.append((row, cell[: _LONGEST_LABEL * 2]))

    @property
    def blank_is_o(self) -> bool:
        """Whoever never writes O, and leaves blanks among their labels, means O by a blank."""
        return self.has_gap and not self.kinds["O"]

    def holds_labels(self, name: str, *, expected: bool) -> bool:
        """`Q1` could be a quarter, so the values decide. Less is asked of a column `expected` to hold labels."""
        kinds = self.kinds
        if kinds["other"] * 2 >= kinds.total():
            return expected and not kinds
        if expected:
            return bool(kinds.keys() - {"O", "other"} or not kinds["other"])
        if _ANNOTATOR.search(name):
            return bool(kinds["Qn"] or name.startswith(ANNOTATOR) or not kinds["other"])
        return bool(kinds["Qn"] and (kinds["An"] or kinds["O"]))


class LabelColumns:
    """Surveys the columns of a sheet that may hold labels. `names` has those that do, with their annotators.

    `expected` are the columns named like gold or a prediction, and `certain` those that hold labels whatever their
    values. `listed`, if given, names the only others that do.
    """

    def __init__(
        self,
        sheet: Sheet,
        columns: Mapping[int, str],
        *,
        expected: Collection[int] = (),
        certain: Collection[int] = (),
        listed: Collection[str] | None = None,
    ) -> None:
        self._sheet, self._surveys = sheet, {column: Survey() for column in columns}
        self._blanks: Counter[tuple[int, bool]] = Counter()
        for row, cells in sheet.raw_rows() if columns else ():
            for column, survey in self._surveys.items():
                survey.add(row, cells[column].strip())
        self.names: dict[int, str] = {}
        for column, name in columns.items():
            if column in certain:
                is_labels = True
            elif column in expected or listed is None:
                is_labels = self._surveys[column].holds_labels(name, expected=column in expected)
            else:
                is_labels = column_key(sheet.columns[column]) in map(column_key, listed)
            if is_labels:
                self.names[column] = name.removeprefix(ANNOTATOR).strip()

    @property
    def in_use(self) -> bool:
        return any(self._surveys[column].kinds for column in self.names)

    def filled(self, column: int, labels: list[str], *, had_nulls: bool = False) -> list[str]:
        """A person's labels for one session, with O for the blanks if that is what they mean."""
        is_o = self._surveys[column].blank_is_o and not had_nulls
        self._blanks[column, is_o] += sum(not label.strip() for label in labels)
        return [label.strip() or "O" for label in labels] if is_o else labels

    def mistyped(self) -> Iterator[tuple[int, str]]:
        """The row of each mistyped label, and the words for it."""
        found = sorted((row, column, cell) for column in self.names for row, cell in self._surveys[column].mistyped)
        grid = self._sheet.grid
        sheet = f"sheet {grid.sheet}, " if grid.sheet else ""
        for row, column, cell in found:
            yield row, f"{cell!r} in {sheet}{grid.unit} {row}, column {self._sheet.columns[column]}"

    def warn_of_blanks(self) -> None:
        for (column, is_o), count in (+self._blanks).items():
            if is_o:
                message = (
                    "%s: column %s has no O, so its blank cells (%d) were read as O; write ? for a turn not labelled"
                )
            else:
                message = (
                    "%s: column %s has blank cells (%d) in sessions that it labels. They are turns that were not "
                    "labelled, which agreement leaves out; write O where that is meant"
                )
            log.warning(message, self._sheet.grid.where, self._sheet.columns[column], count)
