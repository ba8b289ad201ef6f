"""A session cut down to what its pairs are made from. The pairs are far larger, so this is what workers send back."""

from collections.abc import Iterable
from typing import NamedTuple

from qads.dataset.corpus import only_sessions
from qads.dataset.labels import LabelSources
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


def pair_turns(session: Session, labelling: Labelling, shape: PairShape) -> PairTurns:
    if shape.history and shape.max_distance is None and len(session.turns) > MAX_HISTORY_TURNS:
        raise DataError(
            f"record {session.id} has {len(session.turns):,} turns, and history grows with the cube of the length; "
            f"over {MAX_HISTORY_TURNS} turns, give --max-distance N or --no-history"
        )
    tags = [tag or "-" for tag in labelling.tags]
    for _, question in labelling.links:
        tags[question] = "Q"  # An unlabelled turn may be a link's target.
    return PairTurns(session.id, session.roles, session.texts, "".join(tags), labelling.links)


def labelled_turns(shape: PairShape, records: Iterable[Record]) -> tuple[list[PairTurns], LabelSources]:
    sources = LabelSources()
    chosen = ((session, sources.choose(session)) for session in only_sessions(records, "build-pairs"))
    return [pair_turns(session, labelling, shape) for session, labelling in chosen if labelling], sources
