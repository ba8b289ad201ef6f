"""A session cut down to what its pairs are made from. The pairs are far larger, so this is what workers send back.

The writers apply `schemas.rules.candidate_pairs` in forms of their own, for speed, and are tested against it.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from qads.dataset.labels.choice import LabelSources
from qads.dataset.pairs.session_view import SessionView, view_of
from qads.dataset.readers.quick_parser import QuickSession
from qads.schemas.errors import DataError, UsageError
from qads.schemas.limits import MAX_TURNS
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link

MAX_HISTORY_TURNS = 500
COLUMNS = ("session", "question", "candidate", "distance", "label", "question_text", "candidate_text")
HISTORY_COLUMNS = ("asker_history", "responder_history")


class PairTurns(NamedTuple):
    id: str
    roles: list[str]
    texts: list[str]
    tags: str  # A letter a turn; `-` is an unlabelled turn, which is in no pair but stays in the history.
    links: list[Link]


class PairShape(NamedTuple):
    """Which pairs are written, and whether with the turns between them."""

    history: bool = True
    max_distance: int | None = None

    @property
    def reach(self) -> int:
        if self.max_distance is not None and self.max_distance < 1:
            raise UsageError(f"the greatest distance must be 1 or more, not {self.max_distance}")
        return min(self.max_distance or MAX_TURNS, MAX_TURNS)

    @property
    def columns(self) -> tuple[str, ...]:
        return COLUMNS + HISTORY_COLUMNS if self.history else COLUMNS


def pair_turns(session: Session | SessionView, labelling: Labelling, shape: PairShape) -> PairTurns:
    if shape.history and shape.max_distance is None and len(session.texts) > MAX_HISTORY_TURNS:
        raise DataError(
            f"record {session.id} has {len(session.texts):,} turns, and history grows with the cube of the length; "
            f"over {MAX_HISTORY_TURNS} turns, give --max-distance N or --no-history"
        )
    tags: list[Any] = labelling.tags
    if not labelling.complete:  # An unlabelled turn may be a link's target.
        answered = {question for _, question in labelling.links}
        tags = [tag or ("Q" if turn in answered else "-") for turn, tag in enumerate(tags)]
    return PairTurns(session.id, session.roles, session.texts, "".join(tags), labelling.links)


def labelled_turns(shape: PairShape, records: Iterable[Record | QuickSession]) -> tuple[list[PairTurns], LabelSources]:
    sessions, sources = [], LabelSources()
    for record in records:
        session = view_of(record, "build-pairs")
        sources.count(session.source)
        if session.labelling:
            sessions.append(pair_turns(session, session.labelling, shape))
    return sessions, sources
