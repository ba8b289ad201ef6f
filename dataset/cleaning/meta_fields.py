"""Text in `meta`. It is the user's own, so only the fields named are cleaned, and others are pointed out."""

from collections import Counter

from qads.dataset.cleaning.details import mask_details
from qads.dataset.cleaning.texts import TextRules
from qads.schemas.records import Record, Session

# Readers fill these in, and the long numbers in them are those of pages and files.
_OURS = frozenset({"source", "source_id", "url", "file", "time", "cut_from"})


def clean_meta(record: Record, rules: TextRules) -> set[str]:
    """Clean the fields in place, and return the names of others that seem to hold a personal detail."""
    named = rules.settings.meta_fields
    # A table's extra column is on every turn, so for the warning the first turn will do.
    turns = record.turns[: None if named else 1] if isinstance(record, Session) else []
    exposed = set()
    for meta in filter(None, [record.meta, *[turn.meta for turn in turns]]):
        for name, value in meta.items():
            if not isinstance(value, str):
                continue
            # A thread's title is the poster's words as much as the turns are.
            if name == "title" or name in named:
                [meta[name]] = rules.settled([value])
            elif name not in _OURS and _holds_detail(value.replace("\0", ""), rules):
                exposed.add(name)
    return exposed


def _holds_detail(text: str, rules: TextRules) -> bool:
    return mask_details([text], rules.settings.mask, Counter()) != [text]
