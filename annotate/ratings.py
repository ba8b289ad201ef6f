"""Labellings as one long table of ratings, which agreement and the annotators' reliability are both computed from."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np

from qads.dataset.arrays import Bools, Ints
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link


@dataclass(frozen=True)
class Ratings:
    """A row for each rating, in the order of item and then annotator. A missing rating has no row."""

    record: Ints
    item: Ints
    annotator: Ints
    label: Ints
    suggested: Bools
    labels: list[Any]

    def where(self, keep: Bools) -> Self:
        """Of the rows to keep, those whose item still has two or more ratings: one alone agrees with nothing."""
        rows = np.flatnonzero(keep)
        return self.at(rows[np.bincount(self.item[rows])[self.item[rows]] > 1])

    def at(self, rows: Ints) -> Self:
        """These rows, with their items numbered from 0."""
        return replace(
            self,
            record=self.record[rows],
            item=np.cumsum(np.diff(self.item[rows], prepend=-1) > 0) - 1,
            annotator=self.annotator[rows],
            label=self.label[rows],
            suggested=self.suggested[rows],
        )

    @cached_property
    def raters(self) -> Ints:
        """How many ratings each item has."""
        return np.bincount(self.item)


class RatingsBuilder:
    def __init__(self) -> None:
        self._batches: list[tuple[int, int, bool, int, int]] = []
        self._items, self._labels = array("q"), array("q")
        self._codes: dict[Hashable, int] = defaultdict(count().__next__, {None: -1})

    def add(
        self,
        record: int,
        annotator: int,
        items: Iterable[int],
        labels: Sequence[Hashable],
        suggested: bool = False,
        copy: int = 0,
    ) -> None:
        """One annotator's labels in one record, None where missing. Items are numbered within the record's `copy`."""
        self._items.extend(items)
        self._labels.extend(map(self._codes.__getitem__, labels))
        self._batches.append((record, annotator, suggested, copy, len(labels)))

    def distinct_items(self) -> int:
        """Where no two records number their items alike."""
        return len(set(self._items))

    def build(self) -> Ratings:
        batches = np.array(self._batches, np.int64).reshape(-1, 5)
        record, annotator, suggested, copy = np.repeat(batches[:, :4], batches[:, 4], axis=0).T
        place = record << 32 | np.array(self._items, np.int64)
        rows = np.lexsort((annotator, copy, place))
        item = np.cumsum((np.diff(place[rows], prepend=-1) | np.diff(copy[rows], prepend=0)) != 0) - 1
        label = np.array(self._labels, np.int64)[rows]
        ratings = Ratings(record[rows], item, annotator[rows], label, suggested[rows] > 0, list(self._codes)[1:])
        return ratings.where(label >= 0)


def tag_ratings(labelling: Labelling) -> tuple[Iterable[int], Sequence[Hashable]]:
    return range(len(labelling.tags)), labelling.tags


def link_ratings(record: Record, labelling: Labelling) -> tuple[Iterable[int], Sequence[Hashable]]:
    """What a labelling says about links, given its own tags, so that disagreement on tags is not counted twice.

    In a session, each turn that answers, an A or a Q, is rated with the distance to its question. In a post, where
    links are many-to-many, each link that the tags allow is rated with whether it is there.
    """
    if isinstance(record, Session):
        answers = labelling.all_links
        return [turn for turn, _ in answers], [turn - question for turn, question in answers]
    size, links = len(labelling.tags), set(labelling.links)
    rated = sorted(links | possible_links(labelling))
    return [clause * size + question for clause, question in rated], [link in links for link in rated]


def also_answer_ratings(labelling: Labelling) -> tuple[Iterable[int], Sequence[Hashable]]:
    """Each Q is rated with whether it also answers."""
    questions, answering = [turn for turn, tag in enumerate(labelling.tags) if tag == "Q"], dict(labelling.also_answers)
    return questions, [turn in answering for turn in questions]


def answering_ratings(labelling: Labelling, turns: Sequence[int]) -> tuple[Iterable[int], Sequence[Hashable]]:
    """Each of the turns is rated with whether it answers, as an A or as a Q."""
    answering = dict(labelling.all_links)
    return turns, [turn in answering if labelling.tags[turn] else None for turn in turns]


def possible_links(labelling: Labelling) -> set[Link]:
    """The links that a post's tags allow, among the clauses that were not dropped as duplicates."""
    dropped = dict(labelling.duplicates or ())
    kept = [(clause, tag) for clause, tag in enumerate(labelling.tags) if clause not in dropped]
    questions = [clause for clause, tag in kept if tag == "Q"]
    return {(c, q) for c, tag in kept for q in questions if tag == "C" or (tag == "Q" and c < q)}
