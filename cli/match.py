from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.llm import Llm, llm_options
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus, Workers


@click.command("match")
@options.output
@click.option(
    "--model", default="fast", show_default=True, metavar="NAME|DIR", help="A matcher's name or folder, or llm:NAME."
)
@click.option("--gold-questions", is_flag=True, help="Take the questions from gold instead of finding them.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Match and write only N sessions, drawn at random.")
@options.seed
@options.device
@options.runs_on_workers
@reads_records()
@llm_options()
def command(
    records: Corpus,
    output: str | None,
    model: str,
    gold_questions: bool,
    sample: int | None,
    seed: int,
    device: str | None,
    workers: Workers,
    llm: Llm,
) -> None:
    """Find questions and link answers to them.

    Sets each session's `prediction`. The bundled models are fast, distance, gd1, gdn, gd1j and gdnj. llm:NAME is a
    language model behind OPENAI_BASE_URL and OPENAI_API_KEY.

    \b
    Example:
      qads match chats.jsonl -o matched.jsonl
      qads match chats.jsonl --model llm:qwen3:8b --examples gold.jsonl --sample 1000 --dry-run
    """
    from qads.annotate.campaign.selection import at_random
    from qads.baselines.predictions import write_predictions
    from qads.dataset.readers.corpus import refuse_to_replace

    if sample:
        refuse_to_replace(records, output, "the sample")
    [matcher] = llm.load([model], device=device, takes="sessions")
    chosen = at_random(records, sample, seed) if sample else records
    if llm.is_preview:
        llm.preview(chosen, matcher, gold_questions)
        return
    counts = write_predictions(chosen, output, matcher, use_gold=gold_questions, workers=workers)
    unlabelled = f" Wrote {counts.unlabelled:,} more with no prediction." if counts.unlabelled else ""
    note(f"Matched {several(counts.written - counts.unlabelled, 'sessions')} with {model}.{unlabelled}")
