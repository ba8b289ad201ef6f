"""Options that many commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]

output = click.option("-o", "--output", metavar="OUT", help="File to write; `.gz` packs it. [default: standard output]")
output_folder = click.option("-o", "--output", metavar="DIR", required=True, help="Folder to write.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
html = click.option("--html", metavar="FILE", help="Also write the report as one offline page.")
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
        from qads.dataset.workers import Workers

        command(workers=Workers(jobs=jobs, scheduler=scheduler), **others)

    return wrapper


def assignments(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """The callback of an option that is given as NAME=VALUE, any number of times."""
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"write it as {parameter.metavar}, not {value}")
    return dict(value.split("=", 1) for value in values)
