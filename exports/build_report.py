"""What a build found, for the terminal, the card and the page."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from qads.annotate.agreement_report import Agreement
from qads.baselines.results import Evaluation
from qads.dataset.reports import Table
from qads.dataset.splits import SplitReport
from qads.dataset.statistics import CorpusStats
from qads.exports.provenance import Provenance


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    """`rows` counts the Parquet rows by kind and split; `checksums` holds each data file's SHA-256, by its path."""

    title: str
    of: str
    inputs: list[str]
    skipped: int
    provenance: Provenance
    cleaning: Table
    cleaning_complete: bool
    stats: CorpusStats
    agreement: Agreement
    splits: SplitReport
    rows: dict[str, dict[str, int]]
    scored_on: str
    evaluation: Evaluation
    settings: dict[str, Any]
    checksums: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        return {
            "version": version("qads"),
            "of": self.of,
            "records": self.stats.counts["records"],
            "left_out": self.provenance.left_out,
            "gold": dict(sorted(self.provenance.outcomes.records.items())),
            **self.settings,
            "splits": self.splits.to_json(),
            "stats": self.stats.to_json(),
            "agreement": {key: value for key, value in self.agreement.to_json().items() if key != "by_session"},
            "scored_on": self.scored_on,
            "evaluation": self.evaluation.to_json(),
            "rows": self.rows,
            "checksums": self.checksums,
        }

    def tables(self) -> list[Table]:
        """A summary: the card and the page have the rest."""
        agreement = self.agreement.headline()
        if not self.agreement.figures["compared"]:
            agreement = Table("Agreement", [], [], self.agreement.summary()[0])
        scores: dict[str, list[str]] = {}
        for result in self.evaluation.results:
            score = result.scores[self.evaluation.headline]
            scores.setdefault(result.model, [result.model]).append("-" if score is None else f"{100 * score:.1f}")
        title = f"Link F1 of the baselines, on {self.scored_on}"
        conditions = [self.evaluation.conditions[given].capitalize() for given in ("gold", "detected")]
        baselines = Table(title, ["Model", *conditions], list(scores.values()))
        return [*self.splits.tables(), agreement, baselines]
