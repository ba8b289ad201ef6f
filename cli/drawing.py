"""A record on a terminal: a row for each turn or clause, and a column for each labelling."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from qads.cli.terminal import plain
from qads.exports.html.record_views import Mark, named_labellings, view_record
from qads.schemas.records import Record, Session

_COLOURS = ["dark_orange", "dodger_blue1", "green3", "magenta", "gold3", "dark_cyan"]


def draw_record(record: Record) -> RenderableType:
    view = view_record(record, named_labellings(record))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("#", justify="right", style="dim")
    for name in [*view.columns, *(["role"] if isinstance(record, Session) else []), "text"]:
        table.add_column(Text(plain(name)), overflow="fold")
    for i, row in enumerate(view.rows):
        marks = [Text(mark.text, _style(mark)) for mark in row.marks]
        role = [Text(plain(row.role))] if isinstance(record, Session) else []
        table.add_row(str(i), *marks, *role, Text(plain(row.text), marks[0].style if marks else ""))

    lines = []
    for name, segments in view.segments.items():
        whose = f"{name} " if len(view.columns) > 1 else ""
        lines += [Text(plain(f"{whose}→ {text}"), _COLOURS[colour]) for text, colour in segments]
    return Group(Text(plain(view.id), "bold"), table, *lines, "")


def _style(mark: Mark) -> str:
    colour = "" if mark.colour is None else _COLOURS[mark.colour]
    return f"bold {colour}" if mark.tag == "Q" else colour
