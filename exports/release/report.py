"""What a build found, for the terminal, the card and the page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from qads.annotate.agreement.report import Agreement
from qads.annotate.disputes import by_model, models_beside, opinions
from qads.annotate.gold.adjudicate import Outcomes, outcome
from qads.baselines.evaluation_report import Evaluation
from qads.dataset.io.reports import Table
from qads.dataset.metrics.statistics import CorpusStats
from qads.dataset.splits.report import SplitReport
from qads.exports.release.privacy import PrivacyCheck
from qads.schemas import meta
from qads.schemas.records import Record

_MOST_SOURCES = 1_000


class Provenance:
    """All but `left_out` count the records that are published."""

    def __init__(self) -> None:
        self.outcomes = Outcomes()
        self.sources: Counter[str] = Counter()
        self.cleaning: Counter[str] = Counter()
        self.labellers: Counter[str] = Counter()
        self.models: set[str] = set()
        self.compared_models: Counter[str] = Counter()  # They had no vote.
        self.model_labelled = self.cleaned = self.left_out = 0

    def admit(self, record: Record) -> bool:
        """Whether the record, once adjudicated, is fit to publish."""
        if not (record.gold and record.gold.complete):
            self.left_out += 1
            return False
        self.outcomes.count(record)
        source = meta.SOURCE.get(record) or ""
        # Where each record names a source of its own, the count must not grow with the corpus.
        self.sources[source if source in self.sources or len(self.sources) < _MOST_SOURCES else "others"] += 1
        self.cleaning.update(cleaning := meta.CLEANING.get(record))
        self.cleaned += cleaning is not None
        deciders = [record.gold] if outcome(record) in ("review", "given") else opinions(record) or [record.gold]
        labellings = opinions(record) + deciders
        self.labellers.update({labelling.by for labelling in labellings})
        self.models.update(labelling.by for labelling in labellings if by_model(labelling))
        self.compared_models.update(labelling.by for labelling in models_beside(record))
        self.model_labelled += by_model(record.gold) or all(map(by_model, deciders))
        return True


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    """`rows` counts the Parquet rows by kind and split; `checksums` holds each data file's SHA-256, by its path."""

    title: str
    of: str
    inputs: list[str]
    skipped: int
    provenance: Provenance
    privacy: PrivacyCheck
    cleaning: Table
    cleaning_complete: bool
    stats: CorpusStats
    agreement: Agreement
    splits: SplitReport
    rows: dict[str, dict[str, int]]
    scored_on: str
    evaluation: Evaluation
    baselines: Sequence[str]
    settings: dict[str, Any]
    checksums: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        return {
            "version": version("qads"),
            "of": self.of,
            "records": self.stats.counts["records"],
            "left_out": self.provenance.left_out,
            "model_labelled": self.provenance.model_labelled,
            "personal_details": self.privacy.to_json(),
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
        if not self.agreement.figures.compared:
            agreement = Table("Agreement", [], [], self.agreement.summary()[0])
        conditions = "gold", "detected"
        scores: dict[str, dict[str, str]] = {}
        for result in self.evaluation.results:
            score = result.scores[self.evaluation.headline]
            scores.setdefault(result.model, {})[result.questions] = "-" if score is None else f"{100 * score:.1f}"
        title = f"Link F1 of the baselines, on {self.scored_on}"
        columns = ["Model", *(self.evaluation.conditions[given].capitalize() for given in conditions)]
        rows = [[model, *(found.get(given, "") for given in conditions)] for model, found in scores.items()]
        return [*self.splits.tables(), agreement, Table(title, columns, rows)]
