"""Whose labellings count as opinions of a record, and where they differ."""

import re

from qads.dataset.metrics.scores import differing_turns
from qads.schemas import meta
from qads.schemas.records import Labelling, Record

_MODEL = re.compile(r"model(-[\w-]+)?")


def opinions(record: Record) -> list[Labelling]:
    """The annotations that were made independently. A reviewer saw the others' work, so a review is not one."""
    return [labelling for labelling in record.annotations if not meta.REVIEW.get(labelling) and any(labelling.tags)]


def by_model(labelling: Labelling) -> bool:
    """Whether a model stood in for an annotator. Reports must say so."""
    return bool(meta.MODEL_LABELLED.get(labelling) or _MODEL.fullmatch(labelling.by))


def disputed_turns(record: Record) -> list[int]:
    """The turns or clauses on which those who labelled them differ, in tag, link or duplicate."""
    labellings = opinions(record)
    if len(labellings) < 2:
        return []
    disputed: set[int] = set()
    # If the first labelled every turn, any two who differ cannot both agree with the first.
    for number, one in enumerate(labellings[:1] if labellings[0].complete else labellings):
        for other in labellings[number + 1 :]:
            disputed.update(turn for turn in differing_turns(one, other) if one.tags[turn] and other.tags[turn])
    return sorted(disputed)
