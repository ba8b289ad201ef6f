"""Score predictions or models against gold, with intervals and a paired test that resample whole records."""

import heapq
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from qads.baselines.evaluation_report import Evaluation, Result
from qads.baselines.model import Model, plain_seed
from qads.baselines.own_models import OwnModel
from qads.baselines.prediction_files import prediction_files
from qads.baselines.predictions import predict_batch
from qads.baselines.registry import ModelLike, as_model, bundled_names, load_model
from qads.dataset.io.output import PathLike
from qads.dataset.io.progress import progress
from qads.dataset.metrics.bootstrap import Floats, interval, p_value, resampled_sums
from qads.dataset.metrics.scores import Ratios, differing_turns, link_ratios, post_ratios, questions_of
from qads.dataset.parallel.batches import batches_of
from qads.dataset.readers.corpus import as_records
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Labelling, Record, Session, kind_of

log = logging.getLogger(__name__)

_WORST = 10


def evaluate(
    records: Iterable[Record],
    models: ModelLike | Iterable[ModelLike] = (),
    *,
    predictions: PathLike | Iterable[PathLike] = (),
    gold_only: bool = False,
    seed: int = 0,
) -> Evaluation:
    """Score each model with the gold's questions and from raw text; with no model, score each record's `prediction`.

    `predictions` are files of other models' labellings or scored pairs. Where a model has no valid prediction, every
    turn counts as wrong. Records without complete gold are left out and counted. Each model is compared with the first.
    """
    files = prediction_files(_listed(predictions))
    loaded = [*map(as_model, _listed(models)), *files]
    if len({model.name for model in loaded}) < len(loaded):
        raise UsageError("two of the models have the same name; name each once, or rename a model's folder or function")
    report = Evaluation(seed=plain_seed(seed))
    runs = _runs(loaded, gold_only)
    # The errors that are shown are the first model's, from raw text where it was run so.
    shown = [run for run in runs if run.model is runs[0].model][-1]
    learned: Counter[str] = Counter()
    load_once = cache(load_model)
    with progress("Scoring") as advance:
        for batch in batches_of(_scorable(as_records(records), loaded, report)):
            learned.update(model.name for model in loaded for record in batch if model.has_learned(record))
            if not loaded:
                learned.update(_learned_by_bundled(batch, load_once))
            for run in runs:
                predicted = run.score(batch)
                if run is shown:
                    report.worst = heapq.nlargest(_WORST, filter(_errors, [*report.worst, *predicted]), key=_errors)
            advance(len(batch))
    if not report.records:
        lacking = "complete gold" if loaded else "both complete gold and a prediction; name models with --model"
        raise DataError(f"nothing to score: no record has {lacking}")
    for file in files:
        file.check_use()
    report.results = _results(runs, report.headline, report.seed)
    _add_warnings(report, learned)
    return report


class _Run:
    """One model's counts on each record in one condition. With no model, those of the stored predictions."""

    def __init__(self, model: Model[Any] | None, questions: str) -> None:
        self.model, self._questions = model, questions
        self.score_names: list[str] = []
        self.counts: list[Floats] = []
        self.unlabelled = 0
        self._names: set[str] = set()
        self._has_own_questions = False

    @property
    def name(self) -> str:
        return self.model.name if self.model else ", ".join(sorted(self._names))

    @property
    def questions(self) -> str:
        """A user's model whose questions are the gold's in every record was given them, and is compared as such."""
        was_given = isinstance(self.model, OwnModel) and not self._has_own_questions
        return "gold" if was_given else self._questions

    def score(self, batch: list[Record]) -> list[Record]:
        """The records, each with the prediction that was scored."""
        scored = []
        for record in predict_batch(self.model, self._questions == "gold", batch) if self.model else batch:
            assert record.complete_gold
            if record.prediction:
                self._names.add(record.prediction.by)
                self._has_own_questions |= questions_of(record.prediction) != questions_of(record.complete_gold)
            else:
                self.unlabelled += 1
                blank = Labelling(by=self.name, tags=[None] * len(record.texts))
                record = record.model_copy(update={"prediction": blank})
            ratios = _ratios(record)
            self.score_names = list(ratios)
            self.counts.append(np.array(list(ratios.values()), float))
            scored.append(record)
        return scored


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _runs(models: list[Model[Any]], gold_only: bool) -> list[_Run]:
    conditions = ["gold"] if gold_only else ["gold", "detected"]
    return [
        _Run(model, questions)
        for model in models
        for questions in (conditions[-1:] if isinstance(model, OwnModel) else conditions)
    ] or [_Run(None, "stored")]


def _add_warnings(report: Evaluation, learned: Counter[str]) -> None:
    these = f"of these {report.records:,} {report.of}"
    for name, count in learned.items():
        report.warnings.append(f"{name} learned from {count:,} {these}, so its scores here are too high")
    for result in (result for result in report.results if result.unlabelled):
        report.warnings.append(
            f"{result.model}, {report.conditions[result.questions]}, has a missing or invalid prediction for "
            f"{result.unlabelled:,} {these}; each counts as wrong"
        )
    for warning in report.warnings:
        log.warning("%s", warning)


def _scorable(records: Iterable[Record], models: list[Model[Any]], report: Evaluation) -> Iterator[Record]:
    """The records that can be scored. The report counts them and the others."""
    for record in records:
        if not record.complete_gold or not (models or record.prediction):
            report.left_out += 1
            continue
        of = kind_of(record)
        if report.records and of != report.of:
            raise DataError(f"record {record.id}: sessions and posts are mixed; evaluate each kind apart")
        if misfit := next((model for model in models if model.takes not in (of, None)), None):
            raise DataError(f"{misfit.name} is scored on {misfit.takes}, and record {record.id} is not one")
        report.of, report.records = of, report.records + 1
        yield record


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


def _results(runs: list[_Run], headline: str, seed: int) -> list[Result]:
    results = []
    firsts: dict[str, tuple[Result, Floats]] = {}
    for run in sorted(runs, key=lambda run: run.questions != "gold"):
        names, rows = run.score_names, np.array(run.counts)  # (records, scores, numerator and denominator)
        # One seed draws the same records for every model, which is what makes the comparison paired.
        sums = resampled_sums(rows.reshape(len(rows), -1), seed=seed).reshape(-1, len(names), 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            resampled = sums[..., 0] / sums[..., 1]
        scores = {name: float(top / bottom) if bottom else None for name, (top, bottom) in zip(names, rows.sum(0))}
        sizes = dict(zip(names, rows[..., 1].T))
        intervals = {name: interval(values, sizes[name]) for name, values in zip(names, resampled.T)}
        results.append(result := Result(run.name, run.questions, scores, intervals, unlabelled=run.unlabelled))
        mine = resampled[:, names.index(headline)]
        first, theirs = firsts.setdefault(run.questions, (result, mine))
        one, other = scores[headline], first.scores[headline]
        if first is not result and one is not None and other is not None:
            result.comparison = {
                "with": first.model,
                "difference": one - other,
                "interval": interval(mine - theirs, sizes[headline]),
                "p": p_value(mine - theirs, sizes[headline]),
            }
    return results
