"""The keys of `meta` that qads reads or writes. Everything else there is the user's.

A user's own field may have the same name as one of these, so a value counts as ours only if it has our shape.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from qads.schemas.records import Labelling, Post, Session, Turn

T = TypeVar("T")
Part = TypeVar("Part", bound=Session | Post | Turn | Labelling)


@dataclass(frozen=True)
class Key(Generic[T]):
    name: str
    is_ours: Callable[[Any], bool]

    def get(self, part: Session | Post | Turn | Labelling | None) -> T | None:
        """The value, or None if the key is absent or holds something of the user's."""
        if part is None or not part.meta or (value := part.meta.get(self.name)) is None:
            return None
        return value if self.is_ours(value) else None

    def added_to(self, part: Part, value: T) -> Part:
        """A copy of the record, turn or labelling with the key set."""
        return part.model_copy(update={"meta": {**(part.meta or {}), self.name: value}})  # type: ignore[return-value]


def _flag(value: Any) -> bool:
    return value is True


def _text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _indices(value: Any) -> bool:
    return isinstance(value, list) and all(type(index) is int for index in value)


def _counts(value: Any) -> bool:
    return isinstance(value, dict) and all(type(count) is int for count in value.values())


def _has(field: str, is_ours: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and is_ours(value.get(field))


# On a labelling.
SECONDS = Key[float]("seconds", _number)
SUGGESTION = Key[str]("suggestion", _text)
PROJECT = Key[int]("project", _number)
OVERWRITTEN = Key[bool]("overwritten", _flag)
MODEL_LABELLED = Key[bool]("model_labelled", _flag)

# On gold.
REVIEW = Key[bool]("review", _flag)
METHOD = Key[str]("method", lambda value: value in ("vote", "weighted", "single"))
UNDECIDED = Key[list[int]]("undecided", _indices)
REPLACED = Key[dict[str, Any]]("replaced", _has("tags", lambda tags: isinstance(tags, list)))

# On a record.
SOURCE = Key[str]("source", _text)
SYSTEM = Key[str]("system", _text)
PARTIAL = Key[bool]("partial", _flag)
CLEANING = Key[dict[str, int]]("cleaning", _counts)
CUT_FROM = Key[str]("cut_from", _text)
REJECTED = Key[dict[str, Any]]("rejected", _has("reason", _text))
SELECTED_BY = Key[str]("selected_by", _text)
AUDIT = Key[dict[str, list[int]]]("audit", _has("turns", _indices))

# On a turn.
TIME = Key[str]("time", _text)
TO = Key[str]("to", _text)
RECIPIENT = Key[str]("recipient", _text)
