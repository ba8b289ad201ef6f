"""Annotators' names, which are often e-mail addresses, replaced in what is published."""

import re
from collections.abc import Iterable
from itertools import count
from typing import Any, TypeVar

from qads.annotate.disputes import Labeller
from qads.schemas.records import Labelling, Post, Session

R = TypeVar("R", bound=Session | Post)

_PSEUDONYM = re.compile(r"annotator-\d+")
_METHODS = {"vote", "weighted", "single", "imported", "unknown"}
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII)


class Pseudonyms:
    """Gives `annotator-1`, `annotator-2`, ... to `names` in sorted order, then to others as they are met.

    They are numbered rather than hashed, since anyone could check a guessed address against a hash.
    Use one instance for all the files of a dataset. Records that already have pseudonyms keep them.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._given: dict[str, str] = {}
        self._taken: set[str] = set()
        self._unused = (name for number in count(1) if (name := f"annotator-{number}") not in self._taken)
        self._by_address: dict[str, str] = {}  # In lower case.
        self._unusual_addresses: dict[re.Pattern[str], str] = {}  # Those that `_ADDRESS` would not find whole.
        for name in sorted(set(names), key=lambda name: (not _PSEUDONYM.fullmatch(name), name)):
            self.name(name)

    def name(self, real: str) -> str:
        """A method or a model keeps its name, so that a reader can tell its labels from a person's."""
        if real in _METHODS or Labeller.named(real) != Labeller.PERSON:
            return real
        if real not in self._given:
            pseudonym = real if _PSEUDONYM.fullmatch(real) and real not in self._taken else next(self._unused)
            self._given[real] = pseudonym
            self._taken.add(pseudonym)
            if _ADDRESS.fullmatch(real):
                self._by_address.setdefault(real.lower(), pseudonym)
            elif "@" in real.strip("@"):
                self._unusual_addresses[re.compile(re.escape(real), re.IGNORECASE)] = pseudonym
        return self._given[real]

    def learn(self, records: Iterable[Session | Post]) -> None:
        """Name everyone whom `record` would name in these, in the same order."""
        for record in records:
            self.record(record)

    def named_in(self, text: str) -> bool:
        """Whether an annotator's real name is part of the text."""
        return any(real.lower() in text.lower() for real, given in self._given.items() if real != given)

    def record(self, record: R) -> R:
        """A copy with pseudonyms in each labelling, and for annotators' addresses in the other `meta`."""
        for labelling in filter(None, [*record.annotations, record.gold]):
            self.name(labelling.by)
        prediction = record.prediction
        changes = {
            "annotations": [self._labelling(labelling, self.name(labelling.by)) for labelling in record.annotations],
            "gold": record.gold and self._labelling(record.gold, self.name(record.gold.by)),
            "prediction": prediction and self._labelling(prediction, self._predictor(prediction.by)),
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

    def _predictor(self, by: str) -> str:
        return by if Labeller.named(by) != Labeller.PERSON else self._within(by, True)

    def _within(self, value: Any, of_labelling: bool) -> Any:
        """A labelling's `meta` can only name annotators; a record's is the user's, where `Li` may be anyone."""
        if isinstance(value, dict):
            return {self._within(key, of_labelling): self._within(item, of_labelling) for key, item in value.items()}
        if isinstance(value, list):
            return [self._within(item, of_labelling) for item in value]
        if not isinstance(value, str):
            return value
        if of_labelling and value in self._given:
            return self._given[value]
        return self._without_addresses(value, of_labelling) if "@" in value else value

    def _without_addresses(self, text: str, strangers_too: bool) -> str:
        def replaced(found: re.Match[str]) -> str:
            return self._by_address.get(found[0].lower()) or (self.name(found[0]) if strangers_too else found[0])

        for address, pseudonym in self._unusual_addresses.items():
            text = address.sub(pseudonym, text)
        return _ADDRESS.sub(replaced, text)
