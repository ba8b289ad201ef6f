from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.llm import Llm, llm_options
from qads.cli.terminal import print_report

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("evaluate")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="A,B,...",
    help="Names, folders or llm:NAME. [default: score `prediction`]",
)
@click.option(
    "--predictions", multiple=True, metavar="FILE", help="Your own model's labellings or scored pairs; may be repeated."
)
@click.option("--gold-questions", "--gold-tags", "gold_only", is_flag=True, help="Leave out the scores from raw text.")
@options.seed
@options.device
@options.as_json
@options.html
@reads_records()
@llm_options()
def command(
    records: Corpus,
    models: tuple[str, ...],
    predictions: tuple[str, ...],
    gold_only: bool,
    seed: int,
    device: str | None,
    as_json: bool,
    html: str | None,
    llm: Llm,
) -> None:
    """Score predictions or models against gold.

    Each model is scored with the gold's questions and from raw text, and compared with the first.

    \b
    Example:
      qads evaluate dev.jsonl --model fast,distance,gdn
      qads evaluate test.jsonl --model fast --predictions scored-pairs.csv --predictions labellings.jsonl
    """
    from qads.baselines import evaluate

    names = [name.strip() for listed in models for name in listed.split(",") if name.strip()]
    loaded = llm.load(names, device=device)
    if llm.is_preview:
        scorable = [record for record in records if record.complete_gold]
        for model, use_gold in product(loaded, [True] if gold_only else [True, False]):
            llm.preview(scorable, model, use_gold)
        return
    evaluation = evaluate(records, loaded, predictions=predictions, gold_only=gold_only, seed=seed)
    if html:
        from qads.exports.html.pages import write_evaluation_page

        write_evaluation_page(evaluation, html)
    print_report(evaluation, as_json)
