"""Whose labellings count as opinions of a record, and where they differ."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum

from qads.schemas import meta
from qads.schemas.records import Labelling, Record

_MODEL = re.compile(r"model(-[\w-]+)?")


class Labeller(IntEnum):
    """Who made a labelling. Only the first kind that is present is counted in agreement and votes."""

    PERSON = 0
    STAND_IN = 1  # A model that took an annotator's place, as in the demo's sample.
    LLM = 2

    @classmethod
    def named(cls, name: str) -> "Labeller":
        return cls.LLM if name[:4].lower() == "llm:" else cls.STAND_IN if _MODEL.fullmatch(name) else cls.PERSON

    @classmethod
    def of(cls, labelling: Labelling) -> "Labeller":
        return cls.named(labelling.by) or (cls.STAND_IN if meta.MODEL_LABELLED.get(labelling) else cls.PERSON)


def by_model(labelling: Labelling) -> bool:
    """Whether a model stood in for an annotator. Reports must say so."""
    return Labeller.of(labelling) != Labeller.PERSON


def opinions(record: Record) -> list[Labelling]:
    """The annotations that vote: people's or, if no person labelled the record, models'."""
    independent = _independent(record)
    kinds = list(map(Labeller.of, independent))
    first = min(kinds, default=None)
    return [labelling for labelling, kind in zip(independent, kinds) if kind == first]


def models_beside(record: Record) -> list[Labelling]:
    """What is compared with the opinions and has no vote: models' annotations, and a model-labelled prediction."""
    voters = {labelling.by for labelling in opinions(record)}
    predicted = [record.prediction] if record.prediction and by_model(record.prediction) else []
    found = {labelling.by: labelling for labelling in [*predicted, *_independent(record)]}
    return [labelling for by, labelling in found.items() if by not in voters]


def disputed_turns(record: Record) -> list[int]:
    """The turns or clauses on which those who labelled them differ, in tag, link or duplicate."""
    return [turn for turn, _ in _disputes(opinions(record))]


def dissent(labellings: Sequence[Labelling]) -> dict[str, list[int]]:
    """For each annotator who has any, the turns where their choice is not the one that most of them made."""
    turns: dict[str, list[int]] = {}
    for turn, choices in _disputes(labellings):
        (commonest, most), (_, next_most) = Counter(filter(None, choices)).most_common(2)
        for labelling, choice in zip(labellings, choices):
            if choice and (choice != commonest or most == next_most):
                turns.setdefault(labelling.by, []).append(turn)
    return turns


def _independent(record: Record) -> list[Labelling]:
    """A reviewer saw the others' work, so a review is not an opinion."""
    return [labelling for labelling in record.annotations if not meta.REVIEW.get(labelling) and any(labelling.tags)]


def _disputes(labellings: Sequence[Labelling]) -> Iterator[tuple[int, tuple[Hashable, ...]]]:
    for turn, choices in enumerate(zip(*map(_choices, labellings)) if len(labellings) > 1 else ()):
        if len({*choices} - {None}) > 1:
            yield turn, choices


def _choices(labelling: Labelling) -> list[Hashable]:
    """All that the labelling says of each turn, or None where it has no tag."""
    choices: list[Hashable] = list(labelling.tags)
    for kind, links in ("link", labelling.all_links), ("duplicate", labelling.duplicates or ()):
        for turn, target in links:
            choices[turn] = choices[turn] and (choices[turn], kind, target)
    return choices
