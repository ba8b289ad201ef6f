"""Which of a record's labellings is written out, and the count of how that went."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record
from qads.schemas.rules import Tag

log = logging.getLogger(__name__)


class _Tagged(Protocol):
    tags: list[Tag | None]


Source = Literal["gold", "prediction"]
L = TypeVar("L", bound=_Tagged)


def chosen_labelling(gold: L | None, annotations: Sequence[L], prediction: L | None) -> tuple[L | None, Source | None]:
    """The gold, or else the only annotator's complete labelling, or else the prediction."""
    if gold:
        return gold, "gold"
    if len(annotations) == 1 and None not in annotations[0].tags:
        return annotations[0], "gold"
    return (prediction, "prediction") if prediction else (None, None)


@dataclass
class LabelSources:
    """How many records were taken by their gold, by their prediction, or had neither."""

    gold: int = 0
    predicted: int = 0
    unlabelled: int = 0

    def choose(self, record: Record) -> Labelling | None:
        labelling, source = chosen_labelling(record.gold, record.annotations, record.prediction)
        self.count(source)
        return labelling

    def count(self, source: Source | None) -> None:
        self.gold += source == "gold"
        self.predicted += source == "prediction"
        self.unlabelled += source is None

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
