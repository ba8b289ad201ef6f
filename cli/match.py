from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus, Workers


@click.command("match")
@options.output
@click.option("--model", default="fast", show_default=True, metavar="NAME|DIR", help="A matcher's name or folder.")
@click.option("--gold-questions", is_flag=True, help="Take the questions from gold instead of finding them.")
@options.device
@options.runs_on_workers
@reads_records()
def command(
    records: Corpus, output: str | None, model: str, gold_questions: bool, device: str | None, workers: Workers
) -> None:
    """Find questions and link answers to them.

    Sets each session's `prediction`. The bundled models are fast, distance, gd1, gdn, gd1j and gdnj.

    \b
    Example:
      qads match chats.jsonl -o matched.jsonl
    """
    from qads.baselines import load_model
    from qads.baselines.predictions import write_predictions

    matcher = load_model(model, device=device, takes="sessions")
    counts = write_predictions(records, output, matcher, use_gold=gold_questions, workers=workers)
    note(f"Matched {several(counts.written, 'sessions')} with {model}.")
