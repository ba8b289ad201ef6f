"""Where a dataset's records and labels came from, counted as the records pass."""

from collections import Counter

from qads.annotate.adjudication import Outcomes, outcome
from qads.annotate.disputes import by_model, opinions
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
        self.model_labelled = self.left_out = 0

    def admit(self, record: Record) -> bool:
        """Whether the record, once adjudicated, is fit to publish."""
        if not (record.gold and record.gold.complete):
            self.left_out += 1
            return False
        self.outcomes.count(record)
        source = str(record.meta.get("source") or "")
        # Where each record names a source of its own, the count must not grow with the corpus.
        self.sources[source if source in self.sources or len(self.sources) < _MOST_SOURCES else "others"] += 1
        if isinstance(cleaning := record.meta.get("cleaning"), dict):
            self.cleaning.update({reason: count for reason, count in cleaning.items() if isinstance(count, int)})
        deciders = [record.gold] if outcome(record) in ("review", "given") else opinions(record) or [record.gold]
        labellings = opinions(record) + deciders
        self.labellers.update({each.by for each in labellings})
        self.models.update(each.by for each in labellings if by_model(each))
        self.model_labelled += all(map(by_model, deciders))
        return True
