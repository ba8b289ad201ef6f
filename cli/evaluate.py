from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import print_report

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("evaluate")
@click.option(
    "--model", "models", multiple=True, metavar="A,B,...", help="Names or folders. [default: score `prediction`]"
)
@click.option("--gold-questions", "--gold-tags", "gold_only", is_flag=True, help="Leave out the scores from raw text.")
@options.seed
@options.device
@options.as_json
@options.html
@reads_records()
def command(
    records: Corpus,
    models: tuple[str, ...],
    gold_only: bool,
    seed: int,
    device: str | None,
    as_json: bool,
    html: str | None,
) -> None:
    """Score predictions or models against gold.

    Each model is scored with the gold's questions and from raw text, and compared with the first.

    \b
    Example:
      qads evaluate dev.jsonl --model fast,distance,gdn
    """
    from qads.baselines import evaluate, load_model

    names = [name.strip() for each in models for name in each.split(",") if name.strip()]
    evaluation = evaluate(records, [load_model(name, device=device) for name in names], gold_only=gold_only, seed=seed)
    if html:
        from qads.exports.html.pages import write_evaluation_page

        write_evaluation_page(evaluation, html)
    print_report(evaluation, as_json)
