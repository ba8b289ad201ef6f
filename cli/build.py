from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qads.cli import build_pairs, options, split
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, print_report

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("build")
@options.output_folder
@click.option("--title", default="Question-answer dataset", metavar="TEXT", help="The dataset's name on its card.")
@click.option(
    "--method",
    type=click.Choice(["vote", "weighted"], case_sensitive=False),
    help="How to adjudicate. [default: as the gold in IN was, or else vote]",
)
@click.option("--cleaning", metavar="FILE", help="What `qads clean --report` saved, for the card.")
@click.option("--predictions", multiple=True, metavar="FILE", help="Your model's, for the card; may be repeated.")
@split.ratio
@options.seed
@split.keep
@split.group_by
@build_pairs.no_history
@build_pairs.max_distance
@options.as_json
@options.html
@reads_records()
def command(records: Corpus, output: str, no_history: bool, as_json: bool, html: str | None, **settings: Any) -> None:
    """Build a dataset: splits, pairs, a card and a report.

    Adjudicates and splits sessions or posts, measures agreement and scores the baselines. Records without complete
    gold are left out and counted. Annotators appear only under pseudonyms, and other personal details get a warning.

    \b
    Example:
      qads build labelled.jsonl -o dataset
      qads build grown.jsonl -o dataset --keep dataset
      qads build labelled.jsonl -o dataset --predictions my-model.csv
    """
    from qads.dataset.io.output import written_together
    from qads.exports.release.build import build_dataset
    from qads.exports.release.card import write_dataset_page

    with written_together(html):
        report = build_dataset(records, output, history=not no_history, **settings)
        if html:
            write_dataset_page(report, html)
    print_report(report, as_json)
    note(f"Built {report.stats.counts['records']:,} {report.of} in {output}; open {Path(output, 'report.html')}.")
