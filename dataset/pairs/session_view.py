"""The parts of a session that pairs and Q-A rows are made from, read without building pydantic's turns.

That saves a third of the time of `build-pairs`. The fields are stated a second time here, and only here: the rules are
those of `schemas`, a line that is refused goes on to the full parser, and a test holds the two to the same results.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, cast

import msgspec
import orjson
from msgspec import Meta

from qads.dataset.io.input import Entry
from qads.dataset.labels.choice import Source, chosen_labelling
from qads.dataset.readers.corpus import check_entry
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_CHARACTERS, MAX_TURNS
from qads.schemas.records import Labelling, Post, Record, Turn
from qads.schemas.rules import Link, Tag, session_faults

_Name = Annotated[str, Meta(min_length=1)]


class SessionView(NamedTuple):
    """A checked session, with the one labelling that is exported. Only read that: it may be a `_Labelling`."""

    id: str
    roles: list[str]
    texts: list[str]
    labelling: Labelling | None
    source: Source | None
    meta: dict[str, Any]
    turns: Sequence["Turn | _Turn"]  # For their `meta`.


def view_of(record: Record | SessionView, step: str) -> SessionView:
    if isinstance(record, SessionView):
        return record
    if isinstance(record, Post):
        raise DataError(f"record {record.id} is a post, and {step} takes sessions")
    labelling, source = chosen_labelling(record.gold, record.annotations, record.prediction)
    return SessionView(record.id, record.roles, record.texts, labelling, source, record.meta, record.turns)


def parse_view(entry: Entry) -> SessionView | Record | DataError:
    """As `check_entry`, but a well-formed line of JSON gives only a view."""
    if isinstance(entry.data, str):
        try:
            session = _decode(entry.data)
        except (ValueError, RecursionError):
            return check_entry(entry)
        roles = [turn.role for turn in session.turns]
        if _labellings_are_valid(session, roles) and _meta_is_shallow(session):
            chosen, source = chosen_labelling(session.gold, session.annotations, session.prediction)
            texts = [turn.text for turn in session.turns]
            return SessionView(session.id, roles, texts, cast(Labelling, chosen), source, session.meta, session.turns)
    return check_entry(entry)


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
    all_links = Labelling.all_links


class _Session(_Part):
    id: _Name
    turns: Annotated[list[_Turn], Meta(min_length=1, max_length=MAX_TURNS)]
    format: Literal[1, 2] = 1
    annotations: list[_Labelling] = msgspec.field(default_factory=list)
    gold: _Labelling | None = None
    prediction: _Labelling | None = None
    meta: dict[str, Any] = msgspec.field(default_factory=dict)


_decode = msgspec.json.Decoder(_Session).decode


def _meta_is_shallow(session: _Session) -> bool:
    """msgspec reads deeper `meta` than can be written. orjson gives up a little before pydantic does."""
    parts = [session, *session.annotations, session.gold, session.prediction, *session.turns]
    try:
        orjson.dumps([[[[[part.meta for part in parts if part and part.meta]]]]])
    except TypeError:
        return False
    return True


def _labellings_are_valid(session: _Session, roles: Sequence[str]) -> bool:
    if len({labelling.by for labelling in session.annotations}) < len(session.annotations):
        return False
    return all(
        len(labelling.tags) == len(roles)
        and (labelling.scores is None or len(labelling.scores) == len(roles))
        and not any(session_faults(roles, labelling.tags, labelling.links, labelling.also_answers))
        for labelling in filter(None, [*session.annotations, session.gold, session.prediction])
    )
