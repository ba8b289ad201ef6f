"""Similarity between the clauses of a post. Each measure is a square matrix over them."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from qads.baselines.segmenters.clauses import QUESTION_TYPES, Clause
from qads.dataset.arrays import Floats
from qads.schemas.rules import Link, Tag

Bag = Mapping[Any, float]

_NEGATIONS = frozenset("不没无未能会要用可该")  # With the verbs that jieba joins to them, as in 不能.
_LONGEST_SLOT = 6  # In Han characters, or words.


def shared_columns(bags: Sequence[Bag]) -> Floats:
    """A row for each bag, and a column for each thing that is in more than one: no other adds to a product."""
    counts: Counter[Hashable] = Counter(chain.from_iterable(bags))
    columns = {key: column for column, key in enumerate(key for key, count in counts.items() if count > 1)}
    matrix = np.zeros((len(bags), len(columns)))
    for row, bag in enumerate(bags):
        for key, value in bag.items():
            if key in columns:
                matrix[row, columns[key]] = value
    return matrix


def cosines(bags: Sequence[Bag]) -> Floats:
    norms = np.sqrt([sum(value * value for value in bag.values()) or 1.0 for bag in bags])
    matrix = shared_columns(bags) / norms[:, None]
    return matrix @ matrix.T


def coverage(bags: Sequence[Bag]) -> Floats:
    """At [i, j], the share of bag i's weight that lies on things which bag j has too."""
    matrix = shared_columns(bags)
    return matrix @ (matrix > 0).T / np.array([sum(bag.values()) or 1.0 for bag in bags])[:, None]


def bigrams(clause: Clause) -> Bag:
    return dict.fromkeys(pairwise(clause.units), 1.0)


def lcs_lengths(sequences: Sequence[Sequence[str]]) -> Floats:
    """The length of the longest common subsequence of each two, by the bit-parallel method of Crochemore et al."""
    # All the sequences lie in one integer, a zero bit between each two to stop the carry, so one pass serves them all.
    places: dict[str, int] = {}
    starts, everything, at = [], 0, 0
    for sequence in sequences:
        starts.append(at)
        everything |= ((1 << len(sequence)) - 1) << at
        for offset, unit in enumerate(sequence):
            places[unit] = places.get(unit, 0) | 1 << (at + offset)
        at += len(sequence) + 1
    lengths = np.zeros((len(sequences), len(sequences)))
    for row, sequence in enumerate(sequences):
        unmatched = everything
        for unit in sequence:
            hits = unmatched & places[unit]
            unmatched = ((unmatched + hits) | (unmatched - hits)) & everything
        matched = np.frombuffer((everything ^ unmatched).to_bytes(at // 8 + 1, "little"), np.uint8)
        lengths[row] = np.add.reduceat(np.unpackbits(matched, bitorder="little"), starts, dtype=np.int64)
    return lengths


def drop_duplicates(
    clauses: Sequence[Clause],
    tags: Sequence[Tag | None],
    similarity: Floats,
    threshold: float,
    priority: Sequence[float],
) -> list[Link]:
    """`[dropped, kept]` for each clause over `threshold` in similarity to a higher-priority one of its tag."""
    kept: list[int] = []
    dropped = []
    for clause in sorted(range(len(clauses)), key=lambda index: -priority[index]):
        units, row = clauses[clause].units, similarity[clause].tolist()
        same_tag = [other for other in kept if tags[other] == tags[clause] != "O"]
        matches = [other for other in same_tag if row[other] > threshold or clauses[other].units == units]
        for other in sorted(matches, key=lambda index: -row[index]):
            if tags[clause] != "Q" or not ask_different_things(clauses[clause], clauses[other]):
                dropped.append((clause, other))
                break
        else:
            kept.append(clause)
    return sorted(dropped)


def ask_different_things(first: Clause, second: Clause) -> bool:
    """Whether two questions differ in a way that no similarity makes up for, so that neither may be dropped.

    They ask for different kinds of answer, or only one is negated, or two things have changed places,
    or they are one template filled with different things.
    """
    kinds = [clause.cues & QUESTION_TYPES for clause in (first, second)]
    if all(kinds) and not kinds[0] & kinds[1]:
        return True
    ours, theirs = ([unit for unit in clause.topic_units if unit not in _NEGATIONS] for clause in (first, second))
    if set(ours) != set(theirs):
        return are_parallel(first, second)
    swapped = ours != theirs and sorted(first.units) == sorted(second.units)
    return swapped or ("denies" in first.cues) != ("denies" in second.cues)


def are_parallel(first: Clause, second: Clause) -> bool:
    """Whether one becomes the other by changing a thing or two in one place, as 北京冷吗 becomes 上海冷吗."""
    templates = []
    for clause, other in (first, second), (second, first):
        own = [place for place, unit in enumerate(clause.topic_units) if unit not in other.topic_units]
        if not 0 < len(own) <= _LONGEST_SLOT:
            return False
        templates.append((own[0], len(clause.topic_units) - own[-1]))
    return templates[0] == templates[1]


def stand_apart(earlier: Clause, later: Clause) -> bool:
    """Whether the later question asks the same of another thing, in a whole sentence of its own."""
    shared = earlier.topic_units.keys() & later.topic_units.keys()
    return earlier.sentence != later.sentence and bool(shared) and are_parallel(earlier, later)
