from __future__ import annotations

import logging
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, several
from qads.schemas.errors import require_extra

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("train")
@click.argument("kind")
@options.output_folder
@click.option("--dev", metavar="FILE", help="Labelled records that say when to stop or which setting to keep.")
@click.option(
    "--set", "settings", multiple=True, callback=options.assignments, metavar="NAME=VALUE", help="An option of KIND."
)
@click.option("--from-predictions", is_flag=True, help="Where a record has no gold, learn from its prediction.")
@options.seed
@options.device
@reads_records()
def command(
    kind: str,
    records: Corpus,
    output: str,
    dev: str | None,
    settings: dict[str, str],
    from_predictions: bool,
    seed: int,
    device: str | None,
) -> None:
    """Train a matcher or a segmenter on your gold.

    \b
    KIND is one of:
      matchers      fast, distance
      segmenters    segmenter, cps, mqs
      neural extra  encoder, hdm, hty, dis, mlstm, qh, ah, nm, id, rpn, vectors

    \b
    Example:
      qads train fast train.jsonl -o my-model
      qads train fast matched-by-llm.jsonl --from-predictions -o my-model
    """
    from qads.baselines import Training, train
    from qads.baselines.registry import KINDS
    from qads.dataset import read_records
    from qads.dataset.io.output import output_folder

    logging.getLogger("qads.baselines").setLevel(logging.INFO)
    if kind == "vectors":
        require_extra("neural", "gensim")
        from qads.baselines.matchers.neural.jia2020.vectors import train_vectors

        train_vectors(records, output, seed=seed)
        note(f"Wrote the word vectors to {output}.")
        return
    folder = Path(output).resolve()
    checkpoints = folder.with_name(f".{folder.name}.checkpoints")
    given = {name: options.json_value(text) for name, text in settings.items()}
    training = Training(seed=seed, device=device, checkpoints=checkpoints, options=given)
    # Opened first, so that an unwritable folder is found before the training rather than after it.
    with output_folder(output) as draft:
        held_out = read_records(dev, records.options) if dev else ()
        model = train(kind, records, dev=held_out, training=training, from_predictions=from_predictions)
        model.save(draft)
    shutil.rmtree(checkpoints, ignore_errors=True)
    for labeller, count in model.model_labelled.items():
        note(f"It learned from {several(count, 'model-labelled records')} by {labeller}.")
    note(f"Wrote the model to {output}. Use it with --model {'./' if str(output) in KINDS else ''}{output}")
