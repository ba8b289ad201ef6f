from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, print_report, several

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("audit")
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    callback=options.not_a_table,
    help="Write the doubted sessions here, for `annotate push --review`.",
)
@click.option("--top", type=click.IntRange(1), default=100, show_default=True, metavar="N", help="Turns to list.")
@options.seed
@options.as_json
@options.html
@reads_records()
def command(records: Corpus, output: str | None, top: int, seed: int, as_json: bool, html: str | None) -> None:
    """List the gold labels most likely wrong.

    Trains `fast` three times, and has each model judge the sessions that it did not learn from.

    \b
    Example:
      qads audit gold.jsonl -o doubted.jsonl
    """
    from qads.baselines import audit
    from qads.dataset import write_records
    from qads.dataset.io.output import written_together
    from qads.dataset.readers.corpus import refuse_to_replace

    refuse_to_replace(records, output, "the doubted sessions")
    with written_together(output, html):
        report = audit(records, top=top, seed=seed)
        if output:
            write_records(report.sessions, output)
        if html:
            from qads.exports.html.pages import write_report_page

            write_report_page(report, "Audit of the gold", html)
    if output:
        note(f"Wrote {several(len(report.sessions), 'sessions')}. To review: qads annotate push --review {output}")
    if output != "-":
        print_report(report, as_json)
