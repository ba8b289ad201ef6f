"""What an offline page is made of. One template draws it all, and escapes every text."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

import jinja2

from qads.dataset.files import PathLike, output_file
from qads.dataset.reports import Table
from qads.exports.charts import BarChart, LineChart
from qads.exports.record_views import RecordView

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
        loader=jinja2.PackageLoader("qads.exports"),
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
