"""A record without some of its turns or clauses, whose labellings still say what they said of the rest."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from qads.schemas import meta
from qads.schemas.records import Labelling, Record, Segment, Session, Turn
from qads.schemas.rules import Link


def keep_only(record: Record, kept: Sequence[int], counts: Counter[str]) -> None:
    """Cut the record down, in place, to the turns or clauses with these indices. Its labellings are replaced."""
    new = {old: index for index, old in enumerate(kept)}
    if isinstance(record, Session):
        record.turns = [_with_reply(record.turns[old], new) for old in kept]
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
        record.meta = meta.AUDIT.set_in(record.meta, audit | {"turns": _indices(audit["turns"], new)})


def _with_reply(turn: Turn, new: dict[int, int]) -> Turn:
    if (parent := meta.REPLY_TO.get(turn)) is None or new.get(parent) == parent:
        return turn
    if parent in new:
        return meta.REPLY_TO.added_to(turn, new[parent])
    others = {key: value for key, value in (turn.meta or {}).items() if key != meta.REPLY_TO.name}
    return turn.model_copy(update={"meta": others or None})


def _reindexed(labelling: Labelling, new: dict[int, int], counts: Counter[str]) -> Labelling:
    links, also_answers = _links(labelling.links, new), _links(labelling.also_answers, new)
    counts["link"] += len(labelling.all_links) - len(links) - len(also_answers)
    linked = {source for source, _ in links}
    tags = [labelling.tags[old] for old in new]
    return Labelling(
        by=labelling.by,
        # An answer whose question has gone answers nothing.
        tags=["O" if tag == "A" and index not in linked else tag for index, tag in enumerate(tags)],
        links=links,
        also_answers=also_answers,
        duplicates=labelling.duplicates and _links(labelling.duplicates, new),
        scores=labelling.scores and [labelling.scores[old] for old in new],
        meta=labelling.meta and labelling.meta | _reindexed_meta(labelling, new),
    )


def _reindexed_meta(labelling: Labelling, new: dict[int, int]) -> dict[str, Any]:
    """The fields of its `meta` that name turns."""
    fields: dict[str, Any] = {}
    for key in meta.UNDECIDED, meta.PROBLEMS, meta.RITUALS:
        if turns := key.get(labelling):
            fields[key.name] = _indices(turns, new)
    if verdicts := meta.FAQ.get(labelling):
        fields[meta.FAQ.name] = {str(new[int(turn)]): verdict for turn, verdict in verdicts.items() if int(turn) in new}
    if notes := meta.NOTES.get(labelling):
        # A note outlasts its turn, since a person wrote it.
        fields[meta.NOTES.name] = [
            note | {"turn": new.get(note["turn"])} if isinstance(note.get("turn"), int) else note for note in notes
        ]
    if (replaced := meta.REPLACED.get(labelling)) and len(replaced["tags"]) == len(labelling.tags):
        with suppress(ValueError, IndexError):  # Not a labelling after all.
            earlier = _reindexed(Labelling.model_validate(replaced), new, Counter())
            fields[meta.REPLACED.name] = earlier.model_dump(mode="json", exclude_none=True)
    return fields


def _links(links: list[Link], new: dict[int, int]) -> list[Link]:
    return [(new[one], new[other]) for one, other in links if one in new and other in new]


def _indices(indices: list[int], new: dict[int, int]) -> list[int]:
    return [new[old] for old in indices if old in new]
