"""The IN argument, and the options that say how to read it."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from qads.cli.options import Command, assignments
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import ReadOptions

_FORMAT_HELP = "Input format, if the extension does not say: jsonl, json, csv, tsv, excel, parquet, transcript, ubuntu."

# Each is named for its field of ReadOptions.
_OPTIONS = {
    "format": click.option("--from", "format", metavar="FORMAT", help=_FORMAT_HELP),
    "encoding": click.option("--encoding", default="utf-8", metavar="NAME", help="Input encoding, such as gb18030."),
    "skip_invalid": click.option("--skip-invalid", is_flag=True, help="Go on past invalid records, and count them."),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        callback=assignments,
        metavar="FIELD=NAME",
        help="Name a table's column: text=正文.",
    ),
    "roles": click.option(
        "--role",
        "roles",
        multiple=True,
        callback=assignments,
        metavar="SPEAKER=ROLE",
        help="Put a speaker on a side: bot=agent.",
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook."),
}


def reading_options(command: Command) -> Command:
    """Adds the options that say how to read a file, and passes them as `reading`."""

    @wraps(command)
    def wrapper(**others: Any) -> None:
        from qads.dataset import ReadOptions

        reading = ReadOptions(**{name: others.pop(name) for name in _OPTIONS})
        command(reading=reading, **others)

    decorated: Command = wrapper
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated


def reads_records(required: bool = True) -> Callable[[Command], Command]:
    """Adds IN and the reading options, and passes `records`: a Corpus, or None if an optional IN is left out."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(paths: tuple[str, ...], reading: "ReadOptions", **others: Any) -> None:
            from qads.dataset import read_records

            records = read_records(paths, reading) if paths else None
            command(records=records, **others)
            if records and records.skipped:
                note(f"Skipped {several(records.skipped, 'invalid records')}.")

        metavar = "IN..." if required else "[IN...]"
        return click.argument("paths", metavar=metavar, nargs=-1, required=required)(reading_options(wrapper))

    return decorate
