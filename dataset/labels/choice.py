"""Which of a record's labellings is written out, and the count of how that went."""

import logging
from dataclasses import dataclass

from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record

log = logging.getLogger(__name__)


@dataclass
class LabelSources:
    """How many records were taken by their gold, by their prediction, or had neither."""

    gold: int = 0
    predicted: int = 0
    unlabelled: int = 0

    def choose(self, record: Record) -> Labelling | None:
        """The gold where there is any, and else the prediction."""
        labelling = record.gold or record.complete_gold or record.prediction
        if labelling is None:
            self.unlabelled += 1
        elif labelling is record.prediction:
            self.predicted += 1
        else:
            self.gold += 1
        return labelling

    def add(self, other: "LabelSources") -> None:
        self.gold += other.gold
        self.predicted += other.predicted
        self.unlabelled += other.unlabelled

    def require_some(self, rows: str) -> None:
        """Stop if no record could give `rows`, and tell of those that could not."""
        advice = "`qads adjudicate` makes gold from annotations, and `qads match` or `qads segment` a prediction"
        if self.unlabelled and not (self.gold or self.predicted):
            raise DataError(f"no record has gold or a prediction to make {rows} from; {advice}")
        if self.unlabelled:
            log.warning("no %s from %d records with neither gold nor a prediction; %s", rows, self.unlabelled, advice)

    def warn_of_predictions(self) -> None:
        """For formats that have no field to say where a label came from."""
        if self.predicted:
            log.warning("%d records have no gold, so their labels are a model's prediction", self.predicted)
