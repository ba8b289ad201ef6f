"""The outcome of an evaluation, as JSON and as the paper's tables."""

from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from qads.dataset.io.reports import Table
from qads.dataset.metrics.bootstrap import RESAMPLES
from qads.dataset.metrics.statistics import DISTANCES
from qads.schemas.records import Record

_CONDITIONS = {
    "sessions": {"gold": "with gold questions", "detected": "from raw text", "stored": "as predicted"},
    "posts": {"gold": "with gold tags and duplicates", "detected": "from raw text", "stored": "as predicted"},
}


@dataclass
class Result:
    """One model's scores, as fractions (None where undefined), each with its 95% interval.

    `questions` says where the questions came from: "gold", "detected" by the model, or a "stored" prediction.
    `unlabelled` counts the records for which the model had no valid prediction.
    """

    model: str
    questions: str
    scores: dict[str, float | None]
    intervals: dict[str, list[float] | None]
    comparison: dict[str, Any] | None = None
    unlabelled: int = 0


@dataclass
class Evaluation:
    """`worst` holds the records with the most errors, each with the first model's `prediction`."""

    seed: int
    of: str = "sessions"
    records: int = 0
    left_out: int = 0
    results: list[Result] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    worst: list[Record] = field(default_factory=list)

    @property
    def headline(self) -> str:
        """The score that models are compared by."""
        return "f1" if self.of == "sessions" else "link_f1"

    @property
    def conditions(self) -> dict[str, str]:
        """Each value that a result's `questions` can have, in words."""
        return _CONDITIONS[self.of]

    def to_json(self) -> dict[str, Any]:
        results = [
            {
                "model": r.model,
                "questions": r.questions,
                **r.scores,
                "intervals": r.intervals,
                "comparison": r.comparison,
                "unlabelled": r.unlabelled,
            }
            for r in self.results
        ]
        signature = f"qads {version('qads')}|resamples:{RESAMPLES}|seed:{self.seed}"
        about = {"of": self.of, "records": self.records, "left_out": self.left_out, "signature": signature}
        return {**about, "results": results, "warnings": self.warnings}

    def tables(self) -> list[Table]:
        tables = []
        for given, condition in self.conditions.items():
            if results := [result for result in self.results if result.questions == given]:
                tables += (
                    self._session_tables(results, condition)
                    if self.of == "sessions"
                    else self._post_tables(results, condition)
                )
        left_out = f" Left out {self.left_out:,} without complete gold or a prediction." if self.left_out else ""
        method = f"Scores are percentages, on {self.records:,} {self.of}. Intervals and p resample whole {self.of}."
        tables[-1] = tables[-1]._replace(
            note=" ".join([tables[-1].note, method + left_out, *(f"{w}." for w in self.warnings)]).strip()
        )
        return tables

    def _session_tables(self, results: list[Result], condition: str) -> list[Table]:
        columns = {"P": "precision", "R": "recall", "F1": "f1"}
        extra = {"F1, all links": "f1_all", "Question accuracy": "question_accuracy", "Turns to change": "changes"}
        if results[0].questions == "gold":
            del extra["Question accuracy"]
        by_distance = {group: f"recall_at_{group}" for group in DISTANCES}
        return [
            self._main_table(f"Links, {condition}", results, columns, extra),
            Table(f"Recall by distance, {condition}", ["Model", *by_distance], [_row(r, by_distance) for r in results]),
        ]

    def _post_tables(self, results: list[Result], condition: str) -> list[Table]:
        f1s = {"Detection F1": "detection_f1", "Duplicate F1": "duplicate_f1", "Link F1": "link_f1"}
        others = {key.replace("_", " ").capitalize(): key for key in results[0].scores if key not in f1s.values()}
        note = "Automatic counterparts of the paper's scores, not comparable with its human ratings."
        return [
            self._main_table(
                f"Clauses, {condition}", results, {"Link F1": "link_f1"} if results[0].questions == "gold" else f1s, {}
            ),
            Table(f"Segments, {condition}", ["Model", *others], [_row(r, others) for r in results], note),
        ]

    def _main_table(self, title: str, results: list[Result], scores: dict[str, str], extra: dict[str, str]) -> Table:
        columns = ["Model", *scores, "95% interval", *extra]
        rows = [[*_row(r, scores), _span(r.intervals[self.headline]), *_row(r, extra)[1:]] for r in results]
        if len(results) > 1:
            columns += [f"Against {results[0].model}", "p"]
            for row, result in zip(rows, results):
                row += _gap(result.comparison) if result.comparison else ["", ""]
        return Table(title, columns, rows)


def _row(result: Result, columns: dict[str, str]) -> list[str]:
    def cell(key: str) -> str:
        value = result.scores[key]
        return "-" if value is None else f"{value if key == 'changes' else 100 * value:.2f}"

    return [result.model, *map(cell, columns.values())]


def _gap(comparison: dict[str, Any]) -> list[str]:
    p = "-" if comparison["p"] is None else f"{comparison['p']:.3f}"
    return [f"{100 * comparison['difference']:+.2f} ({_span(comparison['interval'])})", p]


def _span(bounds: list[float] | None) -> str:
    return f"{100 * bounds[0]:.1f} to {100 * bounds[1]:.1f}" if bounds else "-"
