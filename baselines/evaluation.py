"""Score predictions or models against gold, with intervals and a paired test that resample whole records."""

import heapq
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from qads.baselines.evaluation_report import Evaluation, Result
from qads.baselines.model import Model
from qads.baselines.predictions import predict_batch
from qads.baselines.registry import bundled_names, load_model
from qads.dataset.io.output import PathLike
from qads.dataset.io.progress import progress
from qads.dataset.metrics.bootstrap import Floats, interval, p_value, resampled_sums
from qads.dataset.metrics.scores import Ratios, differing_turns, link_ratios, post_ratios
from qads.dataset.parallel.batches import batches_of
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Record, Session, kind_of

log = logging.getLogger(__name__)

_WORST = 10


def evaluate(
    records: Iterable[Record], models: Sequence[Model[Any] | PathLike] = (), *, gold_only: bool = False, seed: int = 0
) -> Evaluation:
    """Score each model with the gold's questions and from raw text; with no model, score each record's `prediction`.

    Records without complete gold are left out and counted. Each model is compared with the first.
    """
    loaded = [model if isinstance(model, Model) else load_model(model) for model in models]
    if len({model.name for model in loaded}) < len(loaded):
        raise UsageError("two of the models have the same name; name each once, or rename a model's folder")
    report = Evaluation(seed=seed)
    rows: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    learned: Counter[str] = Counter()
    predicted_by: set[str] = set()
    load_once = cache(load_model)
    with progress("Scoring") as advance:
        for batch in batches_of(_scorable(records, loaded, report)):
            learned.update(model.name for model in loaded for record in batch if model.has_learned(record))
            predictions = dict(_predictions(batch, loaded, gold_only))
            for key, predicted in predictions.items():
                ratios = [_ratios(record) for record in predicted]
                rows[key] += [np.array(list(each.values()), float) for each in ratios]
            # The first model's errors, from raw text where it was run so.
            shown = [each for (name, _), each in predictions.items() if name == next(iter(predictions))[0]][-1]
            report.worst = heapq.nlargest(_WORST, filter(_errors, [*report.worst, *shown]), key=_errors)
            if not loaded:
                predicted_by.update(record.prediction.by for record in batch if record.prediction)
                learned.update(_learned_by_bundled(batch, load_once))
            advance(len(batch))
    if not report.records:
        lacking = "complete gold" if loaded else "both complete gold and a prediction; name models with --model"
        raise DataError(f"nothing to score: no record has {lacking}")
    for name, count in learned.items():
        report.warnings.append(
            f"{name} learned from {count:,} of these {report.records:,} {report.of}, so its scores here are too high"
        )
        log.warning("%s", report.warnings[-1])
    counts = {(name or ", ".join(sorted(predicted_by)), given): np.array(each) for (name, given), each in rows.items()}
    report.results = _results(counts, list(ratios[0]), report.headline, seed)
    return report


def _scorable(records: Iterable[Record], models: list[Model[Any]], report: Evaluation) -> Iterator[Record]:
    """The records that can be scored. The report counts them and the others."""
    for record in records:
        if not record.complete_gold or not (models or record.prediction):
            report.left_out += 1
            continue
        of = kind_of(record)
        if report.records and of != report.of:
            raise DataError(f"record {record.id}: sessions and posts are mixed; evaluate each kind apart")
        if misfit := next((model for model in models if model.takes != of), None):
            raise DataError(f"{misfit.name} is scored on {misfit.takes}, and record {record.id} is not one")
        report.of, report.records = of, report.records + 1
        yield record


def _predictions(
    batch: list[Record], models: list[Model[Any]], gold_only: bool
) -> Iterator[tuple[tuple[str, str], list[Record]]]:
    if not models:
        yield ("", "stored"), batch
    for given in ["gold"] if gold_only else ["gold", "detected"]:
        for model in models:
            yield (model.name, given), predict_batch(model, given == "gold", batch)


def _learned_by_bundled(batch: list[Record], load: Callable[[str], Model[Any]]) -> Iterator[str]:
    """For each stored prediction that a bundled model made of a record it learned from, the model's name."""
    for name in {record.prediction.by for record in batch if record.prediction} & bundled_names():
        model = load(name)
        yield from (name for r in batch if r.prediction and r.prediction.by == name and model.has_learned(r))


def _ratios(record: Record) -> Ratios:
    assert record.complete_gold and record.prediction
    if isinstance(record, Session):
        return link_ratios(record.complete_gold, record.prediction)
    return post_ratios(record, record.prediction)


def _errors(record: Record) -> int:
    assert record.complete_gold and record.prediction
    return len(differing_turns(record.complete_gold, record.prediction))


def _results(counts: dict[tuple[str, str], Floats], names: list[str], headline: str, seed: int) -> list[Result]:
    """`counts` holds, for each model and condition, an array of (records, scores, numerator and denominator)."""
    results = []
    firsts: dict[str, tuple[Result, Floats]] = {}
    for (model, given), rows in counts.items():
        # One seed draws the same records for every model, which is what makes the comparison paired.
        sums = resampled_sums(rows.reshape(len(rows), -1), seed=seed).reshape(-1, len(names), 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            resampled = sums[..., 0] / sums[..., 1]
        scores = {name: float(top / bottom) if bottom else None for name, (top, bottom) in zip(names, rows.sum(0))}
        sizes = dict(zip(names, rows[..., 1].T))
        intervals = {name: interval(values, sizes[name]) for name, values in zip(names, resampled.T)}
        results.append(result := Result(model, given, scores, intervals))
        mine = resampled[:, names.index(headline)]
        first, theirs = firsts.setdefault(given, (result, mine))
        one, other = scores[headline], first.scores[headline]
        if first is not result and one is not None and other is not None:
            result.comparison = {
                "with": first.model,
                "difference": one - other,
                "interval": interval(mine - theirs, sizes[headline]),
                "p": p_value(mine - theirs, sizes[headline]),
            }
    return results
