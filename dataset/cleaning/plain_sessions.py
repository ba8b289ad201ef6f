"""Sessions with only roles, texts, times and labels, read and written without building pydantic's turns.

Cleaning leaves most of them as they are, and building and writing the turns would take a third of its time. A line
with any other field goes to the full parser, and a test holds the two to the same bytes.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from qads.dataset.cleaning.fields import is_only_time
from qads.dataset.io.input import Entry
from qads.dataset.readers.corpus import check_entry
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_CHARACTERS, MAX_LINE_BYTES, MAX_TURNS
from qads.schemas.records import Record, Session
from qads.schemas.rules import Link, Tag, session_faults

_Name = Annotated[str, Meta(min_length=1)]
# At six bytes a character, with the fields that are filled in, such a line is still within the limit.
_LONGEST_LINE = MAX_LINE_BYTES // 8


class _Turn(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    role: _Name
    text: Annotated[str, Meta(max_length=MAX_CHARACTERS)]
    meta: dict[Literal["time"], str] | UnsetType = UNSET


class _Labelling(msgspec.Struct, forbid_unknown_fields=True, gc=False, kw_only=True):
    by: _Name = "unknown"
    tags: list[Tag | None]
    links: list[Link] = msgspec.field(default_factory=list)


class PlainSession(msgspec.Struct, forbid_unknown_fields=True, gc=False, kw_only=True):
    format: Literal[1] = 1
    id: _Name
    turns: Annotated[list[_Turn], Meta(min_length=1, max_length=MAX_TURNS)]
    annotations: Annotated[list[_Labelling], Meta(min_length=1)] | UnsetType = UNSET
    gold: _Labelling | UnsetType = UNSET
    meta: dict[Literal["cleaning"], dict[str, int]] = msgspec.field(default_factory=dict)

    @property
    def labellings(self) -> list[_Labelling]:
        return [*(self.annotations or ()), *([self.gold] if self.gold else ())]

    def cleaned_line(self) -> bytes:
        """Its line of JSON Lines, marked as cleaned."""
        self.meta.setdefault("cleaning", {})
        return _encode(self) + b"\n"

    def in_full(self) -> Session:
        return Session.model_validate_json(_encode(self))


_decode, _encode = msgspec.json.Decoder(PlainSession).decode, msgspec.json.Encoder().encode


def parse_plain(entry: Entry) -> PlainSession | Record | DataError:
    """As `check_entry`, but a valid line of JSON with no other fields gives a PlainSession."""
    if isinstance(entry.data, str) and len(entry.data) <= _LONGEST_LINE:
        try:
            session = _decode(entry.data)
        except (ValueError, RecursionError):
            return check_entry(entry)
        if _is_valid(session) and all(is_only_time(turn.meta) for turn in session.turns if turn.meta):
            return session
    return check_entry(entry)


def _is_valid(session: PlainSession) -> bool:
    annotators = [labelling.by for labelling in session.annotations or ()]
    roles = [turn.role for turn in session.turns]
    return len(set(annotators)) == len(annotators) and all(
        len(labelling.tags) == len(roles) and not any(session_faults(roles, labelling.tags, labelling.links))
        for labelling in session.labellings
    )
