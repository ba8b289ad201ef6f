"""A session read several times sooner, for work that only looks at it. Building pydantic's turns is most of parsing.

The fields are stated again here, but the rules are Session's own, and whatever this refuses goes to `check_entry`,
which names the fault or accepts a looser spelling.
"""

from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta

from qads.dataset.io.input import Entry
from qads.dataset.readers.corpus import check_entry
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_CHARACTERS, MAX_TURNS
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link, Tag

_Name = Annotated[str, Meta(min_length=1)]


class _Part(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class _Turn(_Part):
    role: _Name
    text: Annotated[str, Meta(max_length=MAX_CHARACTERS)]
    speaker: str | None = None
    meta: dict[str, Any] | None = None


class _Labelling(_Part):
    tags: list[Tag | None]
    by: _Name = "unknown"
    links: list[Link] = msgspec.field(default_factory=list)
    also_answers: list[Link] = msgspec.field(default_factory=list)
    duplicates: None = None
    scores: list[Annotated[float, Meta(ge=0, le=1)]] | None = None
    meta: dict[str, Any] = msgspec.field(default_factory=dict)

    complete = Labelling.complete


class _Session(_Part):
    id: _Name
    turns: Annotated[list[_Turn], Meta(min_length=1, max_length=MAX_TURNS)]
    format: Literal[1, 2] = 1
    annotations: list[_Labelling] = msgspec.field(default_factory=list)
    gold: _Labelling | None = None
    prediction: _Labelling | None = None
    meta: dict[str, Any] = msgspec.field(default_factory=dict)

    texts, roles, complete_gold, faults = Session.texts, Session.roles, Session.complete_gold, Session.faults

    def __post_init__(self) -> None:
        labellings: list[Any] = [*self.annotations, self.gold, self.prediction]
        repeated = len({labelling.by for labelling in self.annotations}) < len(self.annotations)
        if repeated or any(next(self.faults(labelling), None) for labelling in labellings if labelling):  # type: ignore[misc]
            raise ValueError("left to `check_entry`")


_decode = msgspec.json.Decoder(_Session).decode


def quick_entry(entry: Entry) -> Record | DataError:
    """As `check_entry`, but a session may only have the attributes of one: it is no instance, and cannot be written."""
    if isinstance(entry.data, str):
        try:
            return cast(Session, _decode(entry.data))
        except (ValueError, RecursionError):
            pass
    return check_entry(entry)
