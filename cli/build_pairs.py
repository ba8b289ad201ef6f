from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus, Workers

no_history = click.option("--no-history", is_flag=True, help="Leave out the turns between the two of a pair.")
max_distance = click.option(
    "--max-distance", type=click.IntRange(1), metavar="N", help="Leave out pairs more than N turns apart."
)


@click.command("build-pairs")
@click.option("-o", "--output", metavar="OUT", help="File to write; `.gz` compresses it. [default: standard output]")
@no_history
@max_distance
@options.runs_on_workers
@reads_records()
def command(records: Corpus, output: str | None, no_history: bool, max_distance: int | None, workers: Workers) -> None:
    """Pair each question with each turn that could answer it.

    A pair has its distance, the turns between, and a label that says whether it is a link. Labels come from gold
    where there is any, and else from the prediction. OUT ends in .jsonl, .parquet or .csv.

    \b
    Example:
      qads build-pairs dataset/train.jsonl -o pairs.parquet
    """
    from qads.dataset.pairs.writer import write_pairs

    count = write_pairs(records, output, history=not no_history, max_distance=max_distance, workers=workers)
    note(f"Wrote {several(count, 'pairs')}.")
