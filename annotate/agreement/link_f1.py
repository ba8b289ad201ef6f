"""F1 between the links of each two annotators, on the turns that both labelled, and its mean over the pairs."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qads.annotate.agreement.coefficients import group_means, mean, ratio, rounded
from qads.annotate.agreement.crosstabs import distinct_pairs
from qads.annotate.agreement.figures import Interval
from qads.annotate.agreement.resampling import Resampling
from qads.dataset.arrays import Bools, Floats, Ints
from qads.dataset.metrics.bootstrap import interval
from qads.dataset.metrics.statistics import DISTANCES
from qads.schemas.rules import Link, Tag

_GROUPS = len(DISTANCES)
_ONE_HOT = np.eye(_GROUPS, dtype=np.float32)


class Drawn(NamedTuple):
    """One annotator's links in a record. Their tags say which turns they labelled."""

    annotator: int
    links: Sequence[Link]
    tags: Sequence[Tag | None]
    suggested: bool = False


class LinkCounts(NamedTuple):
    """A row for each record and two annotators, of whom `suggested` started from suggestions.

    `counts` has, for each row and group of distances, twice the links that both drew, and all the links of the two.
    """

    record: Ints
    first: Ints
    second: Ints
    suggested: Ints
    counts: Ints

    def where(self, keep: Bools) -> "LinkCounts":
        return LinkCounts(*(column[keep] for column in self))


class LinkCountsBuilder:
    def __init__(self) -> None:
        self._keys, self._counts = array("i"), array("i")

    def add(self, record: int, labellings: Sequence[Drawn]) -> None:
        """The labellings are in the order of their annotators' numbers."""
        links = list({link for labelling in labellings for link in labelling.links})
        shape, own = (len(labellings), len(links)), [set(labelling.links) for labelling in labellings]
        drew = np.array([link in drawn for drawn in own for link in links], np.float32).reshape(shape)
        saw = np.array([bool(one.tags[turn]) for one in labellings for turn, _ in links], np.float32).reshape(shape)
        groups = _ONE_HOT[:, [min(abs(turn - question), _GROUPS) - 1 for turn, question in links]]
        by_group = groups[:, None] * drew
        # Each is indexed by group, one annotator and another. A link counts only if the other labelled its turn.
        shared, counted = by_group @ drew.T, by_group @ saw.T
        first, second = _pairs_of(len(labellings))
        both_ways = np.array([2 * shared, counted + counted.transpose(0, 2, 1)], np.intc).reshape(2, _GROUPS, -1)
        counts = both_ways.take(first * len(labellings) + second, axis=2)
        annotator, suggested = np.array([(labelling.annotator, labelling.suggested) for labelling in labellings]).T
        keys = [np.full(len(first), record), annotator[first], annotator[second], suggested[first] + suggested[second]]
        self._keys.frombytes(np.array(keys, np.intc).T.tobytes())
        self._counts.frombytes(counts.T.tobytes())

    def build(self, rank: Ints) -> LinkCounts:
        """`rank` gives each record its new number."""
        record, first, second, suggested = np.asarray(self._keys).reshape(-1, 4).T
        return LinkCounts(rank[record], first, second, suggested, np.asarray(self._counts).reshape(-1, _GROUPS, 2))


class LinkF1:
    def __init__(self, rows: LinkCounts, resampling: Resampling) -> None:
        self._resampling = resampling
        self._records, self._record = np.unique(rows.record, return_inverse=True)
        self._pairs, self._pair = distinct_pairs(rows.first, rows.second)
        self._row_counts = np.einsum("rgc->rc", rows.counts).astype(float)
        columns = rows.counts.reshape(-1, 2 * _GROUPS).T
        by_pair = np.array([np.bincount(self._pair, column, len(self._pairs)) for column in columns], float)
        self._pair_counts = by_pair.T.reshape(-1, _GROUPS, 2)
        self._f1 = _f1(self._pair_counts.sum(1))

    def overall(self) -> float | None:
        return rounded(mean(self._f1))

    def interval(self) -> Interval:
        if not len(self._pairs):
            return None
        means = map(_mean_f1, self._resampling.sums_by_pair(self._row_counts, self._record, self._pair))
        sizes = np.bincount(self._record, self._row_counts[:, 1]).astype(float)
        return interval(np.concatenate([np.empty(0), *means]), sizes)

    def by_distance(self) -> list[float | None]:
        return [rounded(mean(column)) for column in _f1(self._pair_counts).T]

    def by_annotator(self, annotators: int) -> list[float | None]:
        weights = np.repeat(self._pair_counts[..., 1].sum(1), 2)
        return list(map(rounded, group_means(np.repeat(self._f1, 2), self._pairs.ravel(), annotators, weights)))

    def by_pair(self) -> dict[tuple[int, int], float | None]:
        return {(one, other): rounded(f1) for (one, other), f1 in zip(self._pairs.tolist(), self._f1.tolist())}

    def by_record(self) -> dict[int, float | None]:
        means = group_means(_f1(self._row_counts), self._record, len(self._records))
        return dict(zip(self._records.tolist(), map(rounded, means)))


def _f1(counts: Floats) -> Floats:
    return ratio(counts[..., 0], counts[..., 1])


def _mean_f1(counts: Floats) -> Floats:
    """In each resample, the mean over the pairs that drew any link. The others add 0 to the sum."""
    shared, drawn = counts[..., 0], counts[..., 1]
    return ratio((shared / np.maximum(drawn, 1)).sum(1), np.count_nonzero(drawn, axis=1))


@lru_cache(maxsize=16)
def _pairs_of(annotators: int) -> tuple[Ints, ...]:
    return np.triu_indices(annotators, 1)
