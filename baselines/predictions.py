"""Run a model over records: what `qads match` and `qads segment` do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from qads.baselines.model import Model
from qads.baselines.registry import ModelLike, as_model
from qads.dataset.io.input import Entry
from qads.dataset.io.output import PathLike, output_file
from qads.dataset.labels.clauses import as_post
from qads.dataset.parallel.batches import Parse
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.dataset.readers.corpus import Corpus, as_records, check_entry
from qads.dataset.readers.quick_parser import QuickLabelling, QuickSession, parse_quickly
from qads.schemas.errors import DataError, UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Post, Record


@dataclass
class PredictionCounts:
    """Of the records `written`, some have a prediction `without_question`, and the `unlabelled` have none."""

    written: int = 0
    without_question: int = 0
    unlabelled: int = 0


def predict(records: Iterable[Record], model: ModelLike = "fast", *, use_gold: bool = False) -> Iterator[Record]:
    """Copies of the records with `prediction` set, and with `segments` if the model is a segmenter.

    With `use_gold`, a matcher takes the questions from `gold`, and a segmenter the tags and duplicates. Where a
    language model or a function gives no valid labelling, `prediction` is None.
    """
    return _predicted(as_records(records), as_model(model), use_gold)


def write_predictions(
    records: Iterable[Record],
    path: PathLike | None,
    model: ModelLike = "fast",
    *,
    use_gold: bool = False,
    workers: Workers | None = None,
) -> PredictionCounts:
    """As `predict`, straight to a JSON Lines file (None is standard output), and on as many cores as `workers` says."""
    records, loaded = as_records(records), as_model(model)
    skips_long_posts = loaded.takes == "posts" and isinstance(records, Corpus) and records.options.skip_invalid
    parse: Parse = _parse_post if skips_long_posts else check_entry
    work, total = partial(_predict_lines, loaded, use_gold), PredictionCounts()
    if loaded.kind == "fast" and not use_gold:  # For other models, parsing is no great part of the time.
        work, parse = partial(_predict_quickly, loaded), parse_quickly
    if not loaded.runs_in_workers:
        if workers and workers.scheduler:
            raise UsageError(f"{loaded.name} cannot run on a cluster; leave out --scheduler")
        workers = None
    with output_file(path) as file:
        for lines, counts in map_batches(work, records, workers, "Predicting", parse=parse):
            file.write(lines)
            total.written += counts.written
            total.without_question += counts.without_question
            total.unlabelled += counts.unlabelled
    return total


def predict_batch(model: Model[Any], use_gold: bool, batch: Sequence[Record]) -> list[Record]:
    records = model.accept(batch)
    if use_gold and (bare := next((record for record in records if not record.complete_gold), None)):
        raise DataError(
            f"record {bare.id} has no complete gold to take from; leave out --gold-questions or --gold-tags"
        )
    labellings = model.label(records, use_gold)
    for labelling in filter(None, labellings):
        labelling.by = model.name
    return [
        model.with_prediction(record, labelling) if labelling else _without_prediction(record)
        for record, labelling in zip(records, labellings, strict=True)
    ]


def _without_prediction(record: Record) -> Record:
    """An earlier model's prediction must not pass for this one's."""
    segments = {"segments": None} if isinstance(record, Post) else {}
    return record.model_copy(update={"prediction": None, **segments})


def _predicted(records: Iterable[Record], model: Model[Any], use_gold: bool) -> Iterator[Record]:
    for batch in map_batches(partial(predict_batch, model, use_gold), records, doing="Predicting"):
        yield from batch


def _predict_lines(model: Model[Any], use_gold: bool, batch: Sequence[Record]) -> tuple[bytes, PredictionCounts]:
    records = predict_batch(model, use_gold, batch)
    predictions = [record.prediction for record in records if record.prediction]
    counts = PredictionCounts(
        written=len(records),
        without_question=sum("Q" not in prediction.tags for prediction in predictions),
        unlabelled=len(records) - len(predictions),
    )
    return b"".join(map(dump_record, records)), counts


def _predict_quickly(model: Model[Any], batch: Sequence[Record | QuickSession]) -> tuple[bytes, PredictionCounts]:
    sessions = [record for record in batch if isinstance(record, QuickSession)]
    if len(sessions) < len(batch):
        return _predict_lines(model, False, [r.in_full() if isinstance(r, QuickSession) else r for r in batch])
    counts = PredictionCounts(written=len(sessions))
    for session, labelling in zip(sessions, model.label(sessions, False), strict=True):
        session.prediction = QuickLabelling(**vars(labelling))
        session.prediction.by = model.name
        counts.without_question += "Q" not in session.prediction.tags
    return b"".join(session.line() for session in sessions), counts


def _parse_post(entry: Entry) -> Record | DataError:
    """A post with too many clauses is invalid too, but that shows only once it is cut."""
    record = check_entry(entry)
    try:
        return record if isinstance(record, DataError) else as_post(record)
    except DataError as error:
        return error
