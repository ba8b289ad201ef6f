"""What an offline page is made of. One template draws it all, and escapes every text."""

import unicodedata
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import accumulate
from typing import NamedTuple

import jinja2

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.io.reports import Table
from qads.exports.html.record_views import RecordView

_LABEL_WIDTH = 19


class Bar(NamedTuple):
    name: str
    value: float | None
    text: str
    interval: Sequence[float] | None = None

    @property
    def label(self) -> str:
        """The name, cut to fit, since SVG does not wrap. A Chinese character is twice as wide as a letter."""
        widths = accumulate(1 + (unicodedata.east_asian_width(character) in "WF") for character in self.name)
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


Block = str | Table | BarChart | LineChart | RecordView  # A string is a paragraph.


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Tile(NamedTuple):
    """A headline figure."""

    name: str
    value: str
    detail: str = ""


def write_page(
    path: PathLike, title: str, sections: Sequence[Section], *, tiles: Sequence[Tile] = (), lead: Sequence[str] = ()
) -> None:
    sections = [section for section in sections if section.blocks]
    write_template("page.html", path, title=title, sections=sections, tiles=tiles, lead=lead)


def write_template(name: str, path: PathLike, **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("qads.exports.html"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(kind=lambda block: type(block).__name__, numeric=_numeric, version=version("qads"))
    with output_file(path) as file:
        for piece in environment.get_template(name).generate(values):
            file.write(piece.encode(errors="replace"))


def _numeric(table: Table) -> list[bool]:
    """Which columns hold figures, and so are aligned to the right."""
    return [
        column > 0 and all(row[column] in ("", "undefined") or row[column][0] in "0123456789+-" for row in table.rows)
        for column in range(len(table.columns))
    ]
