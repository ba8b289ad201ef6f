"""Sessions with only roles, texts, times and labels. Most need no cleaning, and so no full parsing."""

from qads.dataset.cleaning.fields import is_only_time
from qads.dataset.io.input import Entry
from qads.dataset.readers.corpus import check_entry
from qads.dataset.readers.quick_parser import QuickSession, parse_quickly
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Record


def parse_plain(entry: Entry) -> QuickSession | Record | DataError:
    """As `check_entry`, but a valid line of JSON with no other fields gives a QuickSession."""
    parsed = parse_quickly(entry)
    return check_entry(entry) if isinstance(parsed, QuickSession) and not _is_plain(parsed) else parsed


def cleaned_line(session: QuickSession) -> bytes:
    """Its line of JSON Lines, marked as cleaned."""
    session.meta.setdefault(meta.CLEANING.name, {})
    return session.line()


def _is_plain(session: QuickSession) -> bool:
    return (
        all(name == meta.CLEANING.name and meta.CLEANING.is_ours(value) for name, value in session.meta.items())
        and not session.prediction
        and not any(labelling.meta for labelling in session.labellings)
        and not any(turn.speaker is not None or (turn.meta and not is_only_time(turn.meta)) for turn in session.turns)
    )
