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
    details = [
        (result.already_there, "was there already", "were there already"),
        (result.overlapping, "goes to several annotators", "go to several annotators"),
        (result.suggested, "is pre-filled", "are pre-filled"),
        (result.refreshed, "earlier task has new suggestions", "earlier tasks have new suggestions"),
        (result.raised, "earlier task now goes to more annotators", "earlier tasks now go to more annotators"),
        (result.reoffered, "skipped task is offered again", "skipped tasks are offered again"),
    ]
    told = "".join(f"; {count:,} {one if count == 1 else many}" for count, one, many in details if count)
    added, tasks = several(result.added, result.kind), several(result.tasks, "tasks")
    note(f"Pushed {added} as {tasks} to project {result.project}{told}.")
