"""What an offline page is made of. One template draws it all, and escapes every text."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple, Self

import jinja2

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.io.reports import Table
from qads.exports.html.charts import Bar, BarChart, SmallMultiples, lines_of
from qads.exports.html.record_views import RecordView

__all__ = ["Bar", "BarChart", "Block", "Link", "Section", "Tile", "write_page", "write_template"]

Block = str | Table | BarChart | SmallMultiples | RecordView  # A string is a paragraph.

# From a phone's card to the page's. The style sheet gets a rule for each.
_WIDTHS = range(330, 971, 80)
_WORD = re.compile(r"[^\W\d_]{3}")


class Link(str):
    """A table's cell that leads to a record on the same page. Elsewhere it is plain text."""

    record_id: str

    def __new__(cls, text: str, record_id: str) -> Self:
        link = super().__new__(cls, text)
        link.record_id = record_id
        return link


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
    environment.globals.update(
        kind=lambda block: type(block).__name__,
        numeric=_numeric,
        width_needed=_width_needed,
        widths=_WIDTHS,
        unbroken=_unbroken,
        lines_of=lines_of,
        anchor=lambda record_id: f"record-{record_id.encode().hex()}",
        version=version("qads"),
    )
    with output_file(path) as file:
        for piece in environment.get_template(name).generate(values):
            file.write(piece.encode(errors="replace"))


def _numeric(table: Table) -> list[bool]:
    """Which columns hold figures, and so are aligned to the right."""
    return [
        column > 0 and all(row[column] in ("", "undefined") or row[column][0] in "0123456789+-" for row in table.rows)
        for column in range(len(table.columns))
    ]


def _width_needed(block: Table | RecordView) -> int:
    """About how wide the block must be to show as a table, in pixels. With less room, its rows are stacked."""
    if isinstance(block, RecordView):
        lanes = len(block.rows[0].rails) if block.rows else 0
        pixels = 360 + 13 * lanes + 84 * len(block.columns)
    else:
        pixels = -16
        for column, heading in enumerate(block.columns):
            cells = [row[column] for row in block.rows]
            # Figures stay on one line. Other text wraps between words, and within a word if it is very long.
            words = [word for text in [heading, *cells] for word in text.split()]
            lengths = [min(len(word), 14) for word in words] + [len(cell) for cell in cells if _unbroken(cell)]
            pixels += 16 + 8 * max(lengths, default=0)
    return next((width for width in _WIDTHS if width >= pixels), _WIDTHS[-1])


def _unbroken(cell: str) -> bool:
    return len(cell) < 30 and not _WORD.search(cell)
