"""Options and output that several `annotate` commands have."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.annotate.campaign.push import PushResult

project = click.option("--project", metavar="NAME", help='The project. [default: qads, or "qads posts" for posts]')
overlap = click.option("--overlap", type=click.IntRange(1), default=1, metavar="N", help="Annotators for each task.")
language = click.option(
    "--language", type=click.Choice(["zh", "en"]), help="Of the stock form's guidelines. [default: that of the text]"
)
ROLE = click.Choice(["annotator", "reviewer", "lead"], case_sensitive=False)


def tell_pushed(result: PushResult) -> None:
    details = {
        f"{result.already_there:,} were there already": result.already_there,
        f"{result.overlapping:,} go to several annotators": result.overlapping,
        f"{result.suggested:,} are pre-filled": result.suggested,
        f"{result.refreshed:,} earlier tasks have new suggestions": result.refreshed,
        f"{result.raised:,} earlier tasks now go to more annotators": result.raised,
        f"{result.reoffered:,} skipped tasks are offered again": result.reoffered,
    }
    told = "".join(f"; {detail}" for detail, count in details.items() if count)
    added, tasks = several(result.added, result.kind), several(result.tasks, "tasks")
    note(f"Pushed {added} as {tasks} to project {result.project}{told}.")
