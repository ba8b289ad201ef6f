"""The data and scales of the charts. `templates/charts.html` draws them as SVG."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

_LABEL_WIDTH = 19


class Bar(NamedTuple):
    name: str
    value: float | None
    text: str
    interval: Sequence[float] | None = None

    @property
    def label(self) -> str:
        """The name, cut to fit, since SVG does not wrap. A Chinese character is twice as wide as a letter."""
        widths = accumulate(1 + (unicodedata.east_asian_width(each) in "WF") for each in self.name)
        fitting = sum(width <= _LABEL_WIDTH for width in widths)
        return self.name if fitting == len(self.name) else self.name[: fitting - 1] + "…"


class BarChart(NamedTuple):
    """With `ticks`, the axis is drawn and runs to the last of them; without, the longest bar fills the width."""

    title: str
    bars: Sequence[Bar]
    ticks: Sequence[float] = ()
    note: str = ""

    def scale(self, left: float, right: float) -> "Scale":
        values = [0.0, *self.ticks, *(v for bar in self.bars for v in (bar.value or 0, *(bar.interval or ())))]
        return Scale(min(values), max(values), left, right)


class LineChart(NamedTuple):
    """Each line has a percentage, or None, for each of `steps`."""

    title: str
    steps: Sequence[str]
    lines: Mapping[str, Sequence[float | None]]
    note: str = ""


class Scale(NamedTuple):
    low: float
    high: float
    left: float
    right: float

    def __call__(self, value: float) -> float:
        return round(self.left + (value - self.low) / ((self.high - self.low) or 1) * (self.right - self.left), 1)
