"""Reports, notes and warnings on a terminal. Users' text is printed as text, never as markup or escape codes."""

import errno
import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from qads.schemas.errors import OutputError

if TYPE_CHECKING:
    from rich.console import Console

    from qads.dataset.io.reports import Report

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+−]?[\d,.]+%?( .*)?|[-–]?|undefined")
_WARNINGS_OF_A_KIND = 10


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def several(count: int, things: str) -> str:
    """`1 record` or `1,200 records`, for things whose plural ends in s."""
    return f"{count:,} {things.removesuffix('s') if count == 1 else things}"


def note(message: str) -> None:
    """Tell the user what happened, on standard error, so that records can be piped."""
    with suppress(OSError):  # A message that nobody can read is no reason to stop the work.
        click.echo(plain(message), file=sys.stderr)


@contextmanager
def console() -> Iterator["Console"]:
    """Standard output, to draw on. The block ends quietly if the reader of a pipe has gone."""
    from rich.console import Console

    class PipeConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with status 1.

    with _printing():
        # A file or a pipe has no width to fit, and a script would not find a figure that was wrapped.
        yield PipeConsole(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)


def print_report(report: "Report", as_json: bool) -> None:
    """A closed pipe is no fault: the command goes on to its own exit status."""
    if as_json:
        with _printing():
            click.echo(json.dumps(report.to_json(), ensure_ascii=False, indent=2, allow_nan=False).encode())
    else:
        with console() as out:
            _print_tables(report, out)


@contextmanager
def _printing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if not isinstance(error, BrokenPipeError) and (sys.platform, error.errno) != ("win32", errno.EINVAL):
            raise OutputError(f"cannot write standard output: {error.strerror or error}") from None


def _print_tables(report: "Report", out: "Console") -> None:
    from rich import box
    from rich.table import Table

    for table in report.tables():
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(table.columns))
        for i, column in enumerate(table.columns):
            numeric = i > 0 and all(_NUMBER.fullmatch(row[i]) for row in table.rows)
            drawn.add_column(plain(column), justify="right" if numeric else "left", overflow="fold")
        for row in table.rows:
            drawn.add_row(*map(plain, row))
        out.print(plain(table.title), style="bold")
        if table.rows:
            out.print(drawn)
        if table.note:
            out.print(plain(table.note), style="dim")
        out.print()


class Warnings(logging.Handler):
    """Prints the library's warnings: the first few of each kind, then how many more there were."""

    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[str] = Counter()
        self._last: dict[str, str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            note(record.getMessage())
            return
        self._counts[record.msg] += 1
        self._last[record.msg] = record.getMessage()
        if self._counts[record.msg] <= _WARNINGS_OF_A_KIND:
            note(f"Warning: {record.getMessage()}")

    def close(self) -> None:
        for kind, count in self._counts.items():
            if count > _WARNINGS_OF_A_KIND:
                note(f"Warning: {count - _WARNINGS_OF_A_KIND:,} more of the same kind, the last: {self._last[kind]}")
        self._counts.clear()
        super().close()
