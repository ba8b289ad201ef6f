"""The parts of a session that pairs and Q-A rows are made from, whichever parser read it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from qads.dataset.labels.choice import Source, chosen_labelling
from qads.dataset.readers.quick_parser import QuickSession, QuickTurn
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post, Record, Turn


class SessionView(NamedTuple):
    """A checked session, with the one labelling that is exported. Only read that: it may be a QuickLabelling."""

    id: str
    roles: list[str]
    texts: list[str]
    labelling: Labelling | None
    source: Source | None
    meta: dict[str, Any]
    turns: Sequence[Turn | QuickTurn]  # For their `meta`.


def view_of(record: Record | QuickSession, step: str) -> SessionView:
    if isinstance(record, Post):
        raise DataError(f"record {record.id} is a post, and {step} takes sessions")
    labellings: Any = record.gold, record.annotations, record.prediction
    labelling, source = chosen_labelling(*labellings)
    return SessionView(record.id, record.roles, record.texts, labelling, source, record.meta, record.turns)
