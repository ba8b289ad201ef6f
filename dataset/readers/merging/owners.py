"""Whose labels each input holds. Where they carry no person's name, the name of the file or sheet stands for one."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from qads.dataset.readers.merging.joining import Copy, labels_of, llm_prediction
from qads.schemas import meta
from qads.schemas.records import Labelling

log = logging.getLogger(__name__)

# What a column of labels, or a labelling, is called when nobody put their name to it.
_NOBODY = re.compile(
    r"unknown|imported|vote|weighted|column \d+"
    r"|(my|your)?[ _]?(labels?|tags?|annotations?|annotator|rater|labell?er|coder)"
    r"|(我的|人工)?(标注|標註|标签|標籤)(结果|結果|员|者|人)?",
    re.IGNORECASE,
)
_NAMES_SHOWN = 10


class Origin(NamedTuple):
    """`names` are what the input may be called, the shortest first."""

    names: tuple[str, ...]
    is_table: bool

    @classmethod
    def of_file(cls, path: Path, is_table: bool) -> "Origin":
        stem = Path(path.name.removesuffix(".gz")).stem
        return cls((stem, path.absolute().parent.name or stem, path.name, path.as_posix()), is_table)


class Owners:
    """Surveys the copies of the records first, so that a file is treated alike from top to bottom."""

    def __init__(self, origins: Sequence[Origin], records: Iterable[list[Copy]]) -> None:
        self._people: list[set[str]] = [set() for _ in origins]
        self._sharing: set[int] = set()
        self._unsigned: set[int] = set()  # Inputs with annotations that name nobody.
        self._annotated: set[int] = set()  # Inputs with annotations of their own.
        self._with_gold: set[int] = set()
        self._same_gold: dict[tuple[int, int], bool] = {}  # Whether two inputs always agree where both have gold.
        for copies in records:
            self._survey(copies)
        self._with_gold &= self._sharing
        self._unsigned &= self._sharing
        self._names = distinct_names(origins, self._sharing)
        self._own_gold = {part for part in self._with_gold if self._gold_is_an_opinion(part, origins[part])}
        labelled = {part for part in self._sharing if self._people[part]} | self._with_gold | self._unsigned
        self._named = self._own_gold | self._unsigned if len(labelled) > 1 else set()
        for part in self._named:
            self._people[part].add(self._names[part])
        if (names := sorted({self._names[part] for part in self._named})) and self._are_distinct():
            listed = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
            log.warning("the inputs share records, so file or sheet names stand for their annotators: %s", listed)

    def is_named(self, part: int) -> bool:
        """Whether the input's name stands for an annotator."""
        return part in self._named

    def differ(self, copies: Sequence[Copy]) -> bool:
        """Whether the copies come from different people, and so are to be joined."""
        signed = ((self._people[copy.part], _annotators(copy)) for copy in copies)
        return len({(frozenset(in_input), frozenset(in_copy)) for in_input, in_copy in signed}) > 1

    def named(self, copy: Copy) -> Copy:
        """The copy with its owner's labels as an annotation in their name."""
        record, name = copy.record, self._names[copy.part]
        if copy.part not in self._named:
            return copy._replace(name=name)
        annotations, gold = list(record.annotations), record.gold
        if gold and copy.part in self._own_gold:
            annotations, gold = [*annotations, _as_opinion(gold, name)], None
        unsigned = [labelling.by for labelling in annotations if _NOBODY.fullmatch(labelling.by)]
        renamed = {by: name if len(unsigned) == 1 else f"{name}/{by}" for by in unsigned}
        annotations = [one.model_copy(update={"by": renamed.get(one.by, one.by)}) for one in annotations]
        return copy._replace(record=record.model_copy(update={"annotations": annotations, "gold": gold}), name=name)

    def _survey(self, copies: list[Copy]) -> None:
        if len(parts := {copy.part for copy in copies}) > 1:
            self._sharing |= parts
        copies_by = Counter(by for copy in copies for by in _annotators(copy))
        golds = {copy.part: labels_of(gold) for copy in copies if (gold := copy.record.gold)}
        self._with_gold.update(golds)
        for one, other in permutations(golds, 2):
            self._same_gold[one, other] = self._same_gold.get((one, other), True) and golds[one] == golds[other]
        for copy in copies:
            if predicted := llm_prediction(copy):
                self._people[copy.part].add(predicted.by)
            for by in _annotators(copy):
                if unsigned := _NOBODY.fullmatch(by):
                    self._unsigned.add(copy.part)
                else:
                    self._people[copy.part].add(by)
                if unsigned or copies_by[by] < len(copies):
                    self._annotated.add(copy.part)

    def _gold_is_an_opinion(self, part: int, origin: Origin) -> bool:
        """In a table, a column called `label` is read as gold, though it is where one annotator typed."""
        agrees = {other: same for (one, other), same in self._same_gold.items() if one == part}
        if part in self._annotated or any(same and other in self._annotated for other, same in agrees.items()):
            return False  # It went out with the file.
        return origin.is_table or not all(agrees.values())

    def _are_distinct(self) -> bool:
        return len({frozenset(self._people[part]) for part in self._sharing}) > 1


def _annotators(copy: Copy) -> list[str]:
    return [labelling.by for labelling in copy.record.annotations]


def _as_opinion(gold: Labelling, name: str) -> Labelling:
    """Gold that `adjudicate` made, and that its owner left as it was, was a suggestion to them."""
    if meta.METHOD.get(gold):
        return gold.model_copy(update={"by": name, "meta": {meta.SUGGESTION.name: gold.by}})
    kept = {key: value for key, value in gold.meta.items() if key != meta.REVIEW.name}
    return gold.model_copy(update={"meta": kept})


def distinct_names(origins: Sequence[Origin], parts: Collection[int]) -> list[str]:
    """The shortest kind of name that tells these inputs apart: `li/labels.xlsx` and `wu/labels.xlsx` are li and wu."""
    kinds = list(zip(*(origin.names for origin in origins)))
    return list(max(kinds, key=lambda names: len({names[part] for part in parts})))
