"""Run a model over records: what `qads match` and `qads segment` do."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from qads.baselines.model import Model
from qads.baselines.registry import load_model
from qads.dataset.io.output import PathLike, output_file
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.schemas.errors import DataError, UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Record


def predict(
    records: Iterable[Record], model: Model[Any] | PathLike = "fast", *, use_gold: bool = False
) -> Iterator[Record]:
    """Copies of the records with `prediction` set, and with `segments` if the model is a segmenter.

    With `use_gold`, a matcher takes the questions from `gold`, and a segmenter the tags and duplicates.
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    for batch in map_batches(partial(predict_batch, loaded, use_gold), records, doing="Predicting"):
        yield from batch


def write_predictions(
    records: Iterable[Record],
    path: PathLike | None,
    model: Model[Any] | PathLike,
    *,
    takes: str,
    use_gold: bool = False,
    device: str | None = None,
    workers: Workers | None = None,
) -> int:
    """As `predict`, straight to a file and on many cores; returns how many records there were."""
    loaded = model if isinstance(model, Model) else load_model(model, device=device)
    if loaded.takes != takes:
        raise UsageError(f"{loaded.name} is a model of {loaded.takes}, and this command needs one of {takes}")
    count = 0
    with output_file(path) as file:
        for lines in map_batches(partial(_predict_lines, loaded, use_gold), records, workers, "Predicting"):
            file.write(lines)
            count += lines.count(b"\n")
    return count


def predict_batch(model: Model[Any], use_gold: bool, batch: Sequence[Record]) -> list[Record]:
    records = model.accept(batch)
    if use_gold and (bare := next((record for record in records if not record.complete_gold), None)):
        raise DataError(
            f"record {bare.id} has no complete gold to take from; leave out --gold-questions or --gold-tags"
        )
    labellings = model.label(records, use_gold)
    for labelling in labellings:
        labelling.by = model.name
    return [model.with_prediction(record, labelling) for record, labelling in zip(records, labellings, strict=True)]


def _predict_lines(model: Model[Any], use_gold: bool, batch: Sequence[Record]) -> bytes:
    return b"".join(map(dump_record, predict_batch(model, use_gold, batch)))
