"""Whose labellings count as opinions of a record, and where they differ."""

from qads.schemas.records import Labelling, Record


def opinions(record: Record) -> list[Labelling]:
    """The annotations that were made independently. A reviewer saw the others' work, so a review is not one."""
    return [each for each in record.annotations if not each.meta.get("review") and any(each.tags)]


def disputed_turns(record: Record) -> list[int]:
    """The turns or clauses on which those who labelled them differ, in tag, link or duplicate."""
    labellings = opinions(record)
    if len(labellings) < 2:
        return []
    disputed: set[int] = set()
    first = labellings[0]
    for number, one in enumerate(labellings[:-1] if not first.complete else [first]):
        for other in labellings[number + 1 :]:
            arrows = ({*one.links} ^ {*other.links}) | ({*(one.duplicates or ())} ^ {*(other.duplicates or ())})
            differing = {turn for turn, _ in arrows}
            differing.update(turn for turn, (a, b) in enumerate(zip(one.tags, other.tags)) if a != b)
            disputed.update(turn for turn in differing if one.tags[turn] and other.tags[turn])
    return sorted(disputed)
