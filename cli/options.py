"""Options that many commands share."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]


def _format_named_by(path: str | None) -> str | None:
    from qads.dataset.io.output import extension
    from qads.dataset.readers.formats import EXTENSIONS

    return EXTENSIONS.get(extension(path)) if path and extension(path) else None


def not_a_table(context: click.Context, parameter: click.Parameter, path: str | None) -> str | None:
    """Records under a table's name would open nowhere, and might take the place of the table that they came from."""
    if path and _format_named_by(path) in ("csv", "tsv", "excel", "parquet"):
        raise click.BadParameter(f"this writes JSON Lines, so end {path} in .jsonl; `qads export` makes tables of it")
    return path


def _not_data(context: click.Context, parameter: click.Parameter, path: str | None) -> str | None:
    """Taken for a flag, as in `--html a.jsonl b.jsonl`, it would write the page over an input."""
    if path and _format_named_by(path):
        raise click.BadParameter(f"it takes the name of the page to write, such as report.html, and not {path}")
    return path


output = click.option(
    "-o",
    "--output",
    metavar="OUT",
    callback=not_a_table,
    help="JSON Lines file to write; `.gz` compresses it. [default: standard output]",
)
output_folder = click.option("-o", "--output", metavar="DIR", required=True, help="Folder to write.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
html = click.option("--html", metavar="FILE", callback=_not_data, help="Write the report as one offline page.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", show_default=True, help="Random seed."
)
device = click.option(
    "--device", metavar="NAME", help="For neural models: cpu, cuda or mps. [default: the best there is]"
)


def runs_on_workers(command: Command) -> Command:
    """Adds --jobs and --scheduler, and passes them as `workers`."""

    @click.option(
        "--jobs", type=click.IntRange(1), metavar="N", help="Processes. [default: all cores, for large input]"
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    @wraps(command)
    def wrapper(jobs: int | None, scheduler: str | None, **others: Any) -> None:
        from qads.dataset.parallel.map_batches import Workers
        from qads.dataset.parallel.processes import prefer_fork

        if jobs != 1:
            prefer_fork()
        command(workers=Workers(jobs=jobs, scheduler=scheduler), **others)

    return wrapper


def assignments(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """The callback of an option that is given as NAME=VALUE, any number of times."""
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"write it as {parameter.metavar}, not {value}")
    return dict(value.split("=", 1) for value in values)


def json_value(text: str) -> Any:
    """The VALUE of such an option: JSON, or else text."""
    try:
        return json.loads(text)
    except ValueError:
        return text
