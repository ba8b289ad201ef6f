"""The IN argument, and the options that say how to read it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from qads.cli.options import Command, assignments
from qads.cli.terminal import note

_FORMAT_HELP = "Format of IN, if its extension does not say: jsonl, json, csv, tsv, excel, parquet, transcript, ubuntu."

# Each is named for its field of ReadOptions.
_OPTIONS = {
    "format": click.option("--from", "format", metavar="FORMAT", help=_FORMAT_HELP),
    "encoding": click.option("--encoding", default="utf-8", metavar="NAME", help="Encoding of IN, such as gb18030."),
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


def reads_records(required: bool = True) -> Callable[[Command], Command]:
    """Adds IN and the reading options, and passes `records`: a Corpus, or None if an optional IN is left out."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(paths: tuple[str, ...], **others: Any) -> None:
            from qads.dataset import ReadOptions, read_records

            options = ReadOptions(**{name: others.pop(name) for name in _OPTIONS})
            records = read_records(paths, options) if paths else None
            command(records=records, **others)
            if records and records.skipped:
                note(f"Skipped {records.skipped:,} invalid records.")

        decorated: Command = wrapper
        for option in reversed(_OPTIONS.values()):
            decorated = option(decorated)
        metavar = "IN..." if required else "[IN...]"
        return click.argument("paths", metavar=metavar, nargs=-1, required=required)(decorated)

    return decorate
