"""A record without some of its turns or clauses, whose labellings still say what they said of the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from qads.schemas import meta
from qads.schemas.records import Labelling, Record, Segment, Session


def keep_only(record: Record, kept: Sequence[int], counts: Counter[str]) -> None:
    """Cut the record down, in place, to the turns or clauses with these indices. Its labellings are replaced."""
    new = {old: index for index, old in enumerate(kept)}
    if isinstance(record, Session):
        record.turns = [record.turns[old] for old in kept]
    else:
        record.clauses = [record.texts[old] for old in kept]
        record.segments = record.segments and [
            Segment(
                question=new[segment.question], context=[new[c] for c in segment.context if c in new], text=segment.text
            )
            for segment in record.segments
            if segment.question in new
        ]
    record.annotations = [_reindexed(labelling, new, counts) for labelling in record.annotations]
    record.gold = record.gold and _reindexed(record.gold, new, counts)
    record.prediction = record.prediction and _reindexed(record.prediction, new, counts)
    if audit := meta.AUDIT.get(record):
        record.meta = meta.AUDIT.set_in(record.meta, _with_indices(audit, "turns", new))


def _reindexed(labelling: Labelling, new: dict[int, int], counts: Counter[str]) -> Labelling:
    links = [(new[a], new[b]) for a, b in labelling.links if a in new and b in new]
    counts["link"] += len(labelling.links) - len(links)
    linked = {source for source, _ in links}
    tags = [labelling.tags[old] for old in new]
    return Labelling(
        by=labelling.by,
        # An answer whose question has gone answers nothing.
        tags=["O" if tag == "A" and index not in linked else tag for index, tag in enumerate(tags)],
        links=links,
        duplicates=labelling.duplicates
        and [(new[a], new[b]) for a, b in labelling.duplicates if a in new and b in new],
        scores=labelling.scores and [labelling.scores[old] for old in new],
        meta=_with_indices(labelling.meta, meta.UNDECIDED.name, new),
    )


def _with_indices(fields: dict[str, Any], key: str, new: dict[int, int]) -> dict[str, Any]:
    if not isinstance(fields.get(key), list):
        return fields
    return fields | {key: [new[old] for old in fields[key] if isinstance(old, int) and old in new]}
