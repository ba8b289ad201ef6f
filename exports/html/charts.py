"""The charts of a page. Places across are percentages and places down are pixels, so text keeps its size on a phone."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_LINE_LETTERS = 36  # What fits across a phone.
_MARGIN_LETTERS = 9


class Bar(NamedTuple):
    name: str
    value: float | None
    text: str
    interval: Sequence[float] | None = None


class Scale(NamedTuple):
    low: float
    high: float
    left: float
    right: float

    def __call__(self, value: float) -> float:
        return round(self.left + (value - self.low) / ((self.high - self.low) or 1) * (self.right - self.left), 2)


class BarChart(NamedTuple):
    """With `ticks`, the axis is drawn and runs to the last of them; without, the longest bar fills the width."""

    title: str
    bars: Sequence[Bar]
    ticks: Sequence[float] = ()
    note: str = ""

    @property
    def names_above(self) -> bool:
        """Whether some name is too long for the margin."""
        return any(sum(map(_letters, bar.name)) > _MARGIN_LETTERS for bar in self.bars)

    def scale(self, left: float, right: float) -> Scale:
        values = [0.0, *self.ticks, *(end for bar in self.bars for end in (bar.value or 0, *(bar.interval or ())))]
        return Scale(min(values), max(values), left, right)


class SmallMultiples(NamedTuple):
    """A row of columns for each series, so that none hides another. Each has a percentage, or None, for each step."""

    title: str
    steps: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    note: str = ""


def lines_of(name: str) -> list[str]:
    """The name in lines that fit, since SVG does not wrap."""
    lines, used = [""], 0
    for character in name:
        if (used := used + _letters(character)) > _LINE_LETTERS:
            lines.append("")
            used = _letters(character)
        lines[-1] += character
    return lines


def _letters(character: str) -> int:
    """A Chinese character is twice as wide as a letter."""
    return 1 + (unicodedata.east_asian_width(character) in "WF")
