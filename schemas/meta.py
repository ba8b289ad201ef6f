"""The keys of `meta` that qads reads or writes. Everything else there is the user's.

A user's own field may have the same name as one of these, so a value counts as ours only if it has our shape, and
if no reader has listed its name under `user_fields`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from qads.schemas.records import Labelling, Post, Session, Turn

_USER_FIELDS = "user_fields"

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
        return value if self.is_ours(value) and self.name not in _user_fields(part.meta) else None

    def added_to(self, part: Part, value: T) -> Part:
        """A copy of the record, turn or labelling with the key set."""
        return part.model_copy(update={"meta": self.set_in(part.meta, value)})  # type: ignore[return-value]

    def set_in(self, meta: dict[str, Any] | None, value: T) -> dict[str, Any]:
        """A copy of `meta` with the key set. A record's field of the user's by that name moves to `user_NAME`."""
        meta = dict(meta or {})
        if self in _STEERING and (old := meta.get(self.name)) is not None:
            listed = _user_fields(meta)
            if self.name in listed or not self.is_ours(old):
                meta[f"user_{self.name}"] = old
            if self.name in listed:
                meta[_USER_FIELDS] = [name for name in listed if name != self.name]
        meta[self.name] = value
        return meta


def with_user_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """A record's `meta` made of a user's columns. Those that qads would mistake for its own are listed as theirs."""
    clashes = [key.name for key in _STEERING if key.name in fields and key.is_ours(fields[key.name])]
    return fields | {_USER_FIELDS: clashes} if clashes else fields


def _user_fields(meta: dict[str, Any]) -> list[str]:
    return listed if isinstance(listed := meta.get(_USER_FIELDS), list) else []


def _flag(value: Any) -> bool:
    return value is True


def _text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _index(value: Any) -> bool:
    return type(value) is int


def _list_of(is_ours: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(is_ours, value))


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
PROBLEMS = Key[list[int]]("problems", _list_of(_index))
RITUALS = Key[list[int]]("rituals", _list_of(_index))
FAQ = Key[dict[str, str]]("faq", lambda value: isinstance(value, dict) and all(str(turn).isdecimal() for turn in value))
NOTES = Key[list[dict[str, Any]]]("notes", _list_of(_has("text", _text)))

# On gold.
REVIEW = Key[bool]("review", _flag)
METHOD = Key[str]("method", lambda value: value in ("vote", "weighted", "single"))
UNDECIDED = Key[list[int]]("undecided", _list_of(_index))
REPLACED = Key[dict[str, Any]]("replaced", _has("tags", lambda tags: isinstance(tags, list)))

# On a record.
SOURCE = Key[str]("source", _text)
SYSTEM = Key[str]("system", _text)
CLEANING = Key[dict[str, int]]("cleaning", _counts)
CUT_FROM = Key[str]("cut_from", _text)
REJECTED = Key[dict[str, Any]]("rejected", _has("reason", _text))
SELECTED_BY = Key[str]("selected_by", _text)
AUDIT = Key[dict[str, list[int]]]("audit", _has("turns", _list_of(_index)))

# On a turn.
TIME = Key[str]("time", _text)
TO = Key[str]("to", _text)
RECIPIENT = Key[str]("recipient", _text)
REPLY_TO = Key[int]("reply_to", _index)

# The keys of a record that change what qads does with it.
_STEERING = SYSTEM, CLEANING, CUT_FROM, REJECTED, SELECTED_BY, AUDIT
