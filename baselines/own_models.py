"""A user's own model: a plain function, or the predictions that it left in a file."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from qads.baselines.model import Model
from qads.dataset.labels.clauses import as_post
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post, Record, Session
from qads.schemas.values import plain

log = logging.getLogger(__name__)

Function = Callable[[Any], Any]


class InvalidPrediction(DataError):
    """It costs only its own record."""


class OwnModel(Model[Any]):
    """It cannot be told whether to use the gold's questions, so it is scored once."""

    takes = None
    runs_in_workers = False

    def __init__(self, name: str) -> None:
        super().__init__("own")
        self.name = name

    @abstractmethod
    def label_one(self, record: Record) -> Labelling | None:
        """None if there is no prediction. Raises InvalidPrediction."""

    def accept(self, records: Sequence[Record]) -> list[Record]:
        return [as_post(record) if isinstance(record, Post) else record for record in records]

    def label(self, records: Sequence[Record], use_gold: bool) -> list[Labelling | None]:
        labellings: list[Labelling | None] = []
        for record in records:
            try:
                labellings.append(self.label_one(record))
            except InvalidPrediction as error:
                log.warning("%s has an invalid prediction for %s: %s", self.name, record.id, error)
                labellings.append(None)
        return labellings


class FunctionModel(OwnModel):
    def __init__(self, function: Function) -> None:
        super().__init__(getattr(function, "__name__", type(function).__name__).strip("<>"))
        self._function = function

    def label_one(self, record: Record) -> Labelling | None:
        given = self._function(record.model_copy(deep=True))
        given = given.prediction if isinstance(given, Session | Post) else given
        return None if given is None else valid_labelling(record, given)


def valid_labelling(record: Record, given: Any) -> Labelling:
    """A new Labelling from one, or from a dict of its fields."""
    fields = vars(given) if isinstance(given, Labelling) else given
    if not isinstance(fields, Mapping):
        raise InvalidPrediction(f"expected a Labelling, or a dict with tags and links, not {type(given).__name__}")
    try:
        labelling = Labelling.model_validate(plain(dict(fields)))
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidPrediction(f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from None
    if fault := next(record.faults(labelling), None):
        raise InvalidPrediction(fault)
    return labelling
