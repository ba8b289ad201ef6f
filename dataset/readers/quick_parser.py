"""Sessions read and written without building pydantic's turns, for the steps that go through a large corpus.

That saves a third of the time of `build-pairs` and `clean`. The fields are stated a second time here, and only here.
The rules are those of `schemas`, a line that is refused goes on to the full parser, and a test holds the two to the
same records and the same bytes.
"""

from typing import Annotated, Any, Literal, cast

import msgspec
import orjson
from msgspec import Meta, field

from qads.dataset.io.input import Entry
from qads.dataset.readers.corpus import check_entry
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_CHARACTERS, MAX_LINE_BYTES, MAX_TURNS
from qads.schemas.parsing import dump_record, parse_record
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link, Tag, session_faults

_Name = Annotated[str, Meta(min_length=1)]


class _Part(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """A default is left out when written, unless a lambda gives it."""


class QuickTurn(_Part):
    role: _Name
    text: Annotated[str, Meta(max_length=MAX_CHARACTERS)]
    speaker: str | None = None
    meta: dict[str, Any] | None = None


class QuickLabelling(_Part, kw_only=True):
    by: _Name = field(default_factory=lambda: "unknown")
    tags: list[Tag | None]
    links: list[Link] = field(default_factory=lambda: [])  # noqa: PIE807
    also_answers: list[Link] = field(default_factory=list)
    duplicates: None = None
    scores: list[Annotated[float, Meta(ge=0, le=1)]] | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    complete = Labelling.complete
    all_links = Labelling.all_links


class QuickSession(_Part, kw_only=True):
    format: Literal[1, 2] = field(default_factory=lambda: 1)
    id: _Name
    turns: Annotated[list[QuickTurn], Meta(min_length=1, max_length=MAX_TURNS)]
    annotations: list[QuickLabelling] = field(default_factory=list)
    gold: QuickLabelling | None = None
    prediction: QuickLabelling | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    @property
    def texts(self) -> list[str]:
        return [turn.text for turn in self.turns]

    @property
    def roles(self) -> list[str]:
        return [turn.role for turn in self.turns]

    @property
    def labellings(self) -> list[QuickLabelling]:
        return [labelling for labelling in (*self.annotations, self.gold, self.prediction) if labelling]

    def line(self) -> bytes:
        """As `dump_record`, but that a float in `meta` may be spelled 1e16 for 1e+16."""
        self.format = 2 if any(labelling.also_answers for labelling in self.labellings) else 1
        line = _encode(self)
        return line + b"\n" if len(line) <= MAX_LINE_BYTES else dump_record(self.in_full())

    def in_full(self) -> Session:
        return cast(Session, parse_record(_encode(self).decode()))


_decode, _encode = msgspec.json.Decoder(QuickSession).decode, msgspec.json.Encoder().encode


def parse_quickly(entry: Entry) -> QuickSession | Record | DataError:
    """As `check_entry`, but a valid line of JSON gives a QuickSession."""
    if isinstance(entry.data, str):
        try:
            session = _decode(entry.data)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return check_entry(entry)
        labellings = session.labellings
        if _are_valid(labellings, session) and _meta_is_shallow(session, labellings):
            return session
    return check_entry(entry)


def _are_valid(labellings: list[QuickLabelling], session: QuickSession) -> bool:
    if len({labelling.by for labelling in session.annotations}) < len(session.annotations):
        return False
    roles = session.roles if labellings else []
    return all(
        len(labelling.tags) == len(roles)
        and (labelling.scores is None or len(labelling.scores) == len(roles))
        and not any(session_faults(roles, labelling.tags, labelling.links, labelling.also_answers))
        for labelling in labellings
    )


def _meta_is_shallow(session: QuickSession, labellings: list[QuickLabelling]) -> bool:
    """msgspec reads deeper `meta` than can be written. Inside a few lists, orjson gives up before pydantic does."""
    found = [session.meta] + [part.meta for part in labellings] + [turn.meta for turn in session.turns if turn.meta]
    if not any(found):
        return True
    try:
        orjson.dumps([[[[found]]]])
    except TypeError:
        return False
    return True
