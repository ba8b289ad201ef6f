from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("adjudicate")
@options.output
@click.option(
    "--method",
    type=click.Choice(["vote", "weighted"], case_sensitive=False),
    default="vote",
    show_default=True,
    help="Count every annotator alike, or weigh each by their estimated reliability (Dawid-Skene).",
)
@reads_records()
def command(records: Corpus, output: str | None, method: str) -> None:
    """Make gold from the annotators' labellings.

    The result is always valid and keeps unanimous links. Turns with no clear winner get the best guess, and are
    listed in the gold's `meta.undecided`. Gold that was imported or reviewed is kept. Models vote only on records that
    no person labelled. Files that hold the same records, one from each annotator, are merged.

    \b
    Example:
      qads adjudicate labelled.jsonl --method weighted -o gold.jsonl
      qads adjudicate li.xlsx wu.xlsx zhao.xlsx -o gold.jsonl
    """
    from qads.annotate.gold.adjudicate import Outcomes, adjudicate
    from qads.dataset import write_records

    outcomes = Outcomes()
    count = write_records(map(outcomes.count, adjudicate(records, method=method)), output)
    note(f"Wrote {several(count, 'records')}: {outcomes}." if count else "Wrote 0 records.")
    if outcomes.undecided_turns:
        note(
            f"Undecided: {outcomes.undecided_turns:,} turns or clauses in {outcomes.undecided_records:,} records. "
            "`qads annotate push --review` sends disputed records to a reviewer."
        )
    if outcomes.model_labelled:
        note(f"Model-labelled: the gold of {several(outcomes.model_labelled, 'records')} comes from models alone.")
    if outcomes.incomplete:
        note(f"Incomplete: {outcomes.incomplete:,} records have turns that nobody labelled; `build` leaves them out.")
