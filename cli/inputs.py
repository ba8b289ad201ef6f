"""The IN argument, and the options that say how to read it."""

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from qads.cli.options import Command, assignments
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus, ReadOptions

_FORMAT_HELP = "Input format, if the file does not show it: such as csv, txt or qianniu, or a recipe's .toml file."

# Each is named for its field of ReadOptions.
_OPTIONS = {
    "format": click.option("--from", "format", metavar="FORMAT", help=_FORMAT_HELP),
    "encoding": click.option("--encoding", metavar="NAME", help="Input encoding, such as gb18030. [default: utf-8]"),
    "skip_invalid": click.option("--skip-invalid", is_flag=True, help="Go on past invalid records, and count them."),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        callback=assignments,
        metavar="FIELD=NAME",
        help="Name a table's column (or give its number), or a message's key: text=body.",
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
    "gap": click.option(
        "--gap", type=float, metavar="HOURS", help="Cut chats into sessions where nobody writes for this long."
    ),
}


def reading_options(command: Command) -> Command:
    """Adds the options that say how to read a file, and passes them as `reading`."""

    @wraps(command)
    def wrapper(**others: Any) -> None:
        from qads.dataset import ReadOptions

        given = {name: others.pop(name) for name in _OPTIONS}
        reading = ReadOptions(**{name: value for name, value in given.items() if value is not None})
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
            if records:
                _note_losses(records)

        metavar = "IN..." if required else "[IN...]"
        return click.argument("paths", metavar=metavar, nargs=-1, required=required)(reading_options(wrapper))

    return decorate


def _note_losses(records: "Corpus") -> None:
    left_out = sum((source.findings.left_out for source in records.inputs), Counter[str]())
    if reasons := ", ".join(f"{reason} ({count:,})" for reason, count in left_out.most_common()):
        note(f"Left out of the input: {reasons}.")
    if records.skipped:
        note(f"Skipped {several(records.skipped, 'invalid records')}.")
    if records.options.gap and not any(source.findings.has_times for source in records.inputs):
        note("Warning: --gap changed nothing: it needs a chat with times, and does not cut records or labelled chats")
