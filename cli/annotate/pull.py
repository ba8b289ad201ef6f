from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.annotate import shared
from qads.cli.inputs import reading_options
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import ReadOptions


@click.command("pull")
@shared.project
@options.output
@click.option("--into", metavar="CORPUS", help="Merge into this corpus, which is rewritten unless -o is given.")
@reading_options
def command(project: str | None, output: str | None, into: str | None, reading: ReadOptions) -> None:
    """Fetch the labellings, and reviews as gold.

    Labellings that OUT or CORPUS holds from an earlier pull are kept, even if the server has lost them.

    \b
    Example:
      qads annotate pull --into chats.jsonl
    """
    from qads.annotate.campaign.pull import pull

    got = pull(output, project=project, into=into, options=reading)
    found = {
        f"{several(got.labellings, 'labellings')} of {got.labelled:,} of them": got.labellings,
        f"{several(got.reviewed, 'reviews')} as gold": got.reviewed,
    }
    work = " and ".join(text for text, count in found.items() if count) or "nothing is labelled yet"
    note(f"Pulled {several(got.records, 'records')} from {' and '.join(got.projects)}: {work}.")
    if got.skipped or got.empty:
        note(f"Left out {got.skipped:,} skipped and {got.empty:,} empty annotations.")
