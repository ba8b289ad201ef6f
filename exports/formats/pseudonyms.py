"""Annotators' names, which are often e-mail addresses, replaced in what is published."""

import re
from collections.abc import Iterable
from itertools import count
from typing import Any, TypeVar

from qads.schemas.records import Labelling, Post, Session

R = TypeVar("R", bound=Session | Post)

_PSEUDONYM = re.compile(r"annotator-\d+")
# These say how a labelling was made, and a reader must still be able to tell a model's labels from a person's.
_NOT_A_PERSON = re.compile(r"vote|weighted|single|imported|unknown|model(-[\w-]+)?|llm:[^@]+")
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII)


class Pseudonyms:
    """Gives `annotator-1`, `annotator-2`, ... to `names` in sorted order, then to others as they are met.

    They are numbered rather than hashed, since anyone could check a guessed address against a hash.
    Use one instance for all the files of a dataset. Records that already have pseudonyms keep them.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._given: dict[str, str] = {}
        for name in sorted(set(names), key=lambda name: (not _PSEUDONYM.fullmatch(name), name)):
            self.name(name)

    def name(self, real: str) -> str:
        if _NOT_A_PERSON.fullmatch(real):
            return real
        if real not in self._given:
            taken = set(self._given.values())
            free = next(name for number in count(1) if (name := f"annotator-{number}") not in taken)
            self._given[real] = real if _PSEUDONYM.fullmatch(real) and real not in taken else free
        return self._given[real]

    def record(self, record: R) -> R:
        """A copy with pseudonyms in each labelling, and for annotators' addresses in the other `meta`."""
        for labelling in filter(None, [*record.annotations, record.gold]):
            self.name(labelling.by)
        prediction = record.prediction
        changes = {
            "annotations": [self._labelling(labelling, self.name(labelling.by)) for labelling in record.annotations],
            "gold": record.gold and self._labelling(record.gold, self.name(record.gold.by)),
            "prediction": prediction and self._labelling(prediction, self._within(prediction.by, True)),
            "meta": self._within(record.meta, False),
        }
        if isinstance(record, Session):
            changes["turns"] = [
                turn.model_copy(update={"meta": self._within(turn.meta, False)}) if turn.meta else turn
                for turn in record.turns
            ]
        return record.model_copy(update=changes)  # type: ignore[return-value]

    def _labelling(self, labelling: Labelling, by: str) -> Labelling:
        return labelling.model_copy(update={"by": by, "meta": self._within(labelling.meta, True)})

    def _within(self, value: Any, of_labelling: bool) -> Any:
        """A labelling's `meta` can only name annotators; a record's is the user's, where `Li` may be anyone."""
        if isinstance(value, dict):
            return {self._within(key, of_labelling): self._within(item, of_labelling) for key, item in value.items()}
        if isinstance(value, list):
            return [self._within(item, of_labelling) for item in value]
        if not isinstance(value, str):
            return value
        if not of_labelling:
            return _ADDRESS.sub(lambda found: self._given.get(found[0], found[0]), value)
        return self._given.get(value) or _ADDRESS.sub(lambda found: self.name(found[0]), value)
