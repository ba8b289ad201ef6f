"""For each two annotators, the table of one's labels against the other's on the items that both rated.

A crowd has far more pairs of ratings than ratings, so the pairs are counted by a sparse matrix product, never listed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from qads.annotate.ratings import Ratings
from qads.dataset.arrays import Floats, Ints

_PAIRS_AT_ONCE = 50_000
_DENSE_CELLS = 4_000_000


class Crosstabs(NamedTuple):
    """`keys` has a row for each table: its record, and its two annotators. The other arrays list the filled cells."""

    keys: Ints
    table: Ints
    first_label: Ints
    second_label: Ints
    items: Floats

    def margins(self, labels: int) -> Floats:
        """How often the first, both and the second gave each label: shape (tables, 3, labels)."""
        agreed = self.items * (self.first_label == self.second_label)
        parts = (self.first_label, self.items), (self.first_label, agreed), (self.second_label, self.items)
        sums = [np.bincount(self.table * labels + label, count, len(self.keys) * labels) for label, count in parts]
        return np.stack([part.reshape(len(self.keys), labels) for part in sums], axis=1).astype(float, copy=False)

    def dense(self, labels: int, table: int | None = None) -> Floats:
        """One table, or the sum of all."""
        cells = slice(None) if table is None else self.table == table
        place = self.first_label[cells] * labels + self.second_label[cells]
        return np.bincount(place, self.items[cells], labels**2).reshape(labels, labels).astype(float, copy=False)


def crosstabs_by_pair(ratings: Ratings) -> Crosstabs:
    """Over the whole corpus, so the record of every key is 0."""
    return _crosstabs(np.zeros_like(ratings.record), ratings.item, ratings.annotator, ratings.label)


def crosstabs_by_record(ratings: Ratings) -> Crosstabs:
    return _crosstabs(ratings.record, ratings.item, ratings.annotator, ratings.label)


def record_batches(ratings: Ratings) -> Iterator[Ratings]:
    """The ratings of a few records at a time, or of one that very many labelled."""
    pairs = np.bincount(ratings.record, ratings.raters[ratings.item])
    batch = (np.cumsum(pairs) // _PAIRS_AT_ONCE)[ratings.record]
    rows = np.argsort(batch, kind="stable")
    return map(ratings.at, np.split(rows, np.flatnonzero(np.diff(batch[rows])) + 1) if len(rows) else [])


def one_hot_cube(ratings: Ratings) -> Floats | None:
    """Which ratings were given, by label, annotator and item. None if that, or its pairs, would be too large."""
    annotators, annotator = np.unique(ratings.annotator, return_inverse=True)
    labels, items = len(ratings.labels), len(ratings.raters)
    if labels * len(annotators) * max(items, len(annotators)) > _DENSE_CELLS:
        return None
    cube = np.zeros((labels, len(annotators), items))
    cube[ratings.label, annotator, ratings.item] = 1
    return cube


def distinct_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs of numbers, in order, and which of them each position has."""
    keys, inverse = np.unique(left.astype(np.int64) << 32 | right, return_inverse=True)
    return np.stack([keys >> 32, keys & (2**32 - 1)], axis=1), inverse


def _crosstabs(record: Ints, item: Ints, annotator: Ints, label: Ints) -> Crosstabs:
    # A rater is one annotator in one record. A column of `one_hot` is one rater giving one label.
    raters, rater = distinct_pairs(record, annotator)
    columns, column = distinct_pairs(rater, label)
    one_hot = csr_array((np.ones(len(item)), (item, column)), shape=(item.max(initial=0) + 1, max(1, len(columns))))
    together = (one_hot.T @ one_hot).tocoo()
    upper = together.row < together.col  # Nobody gives an item two labels, so these are of different raters.
    first, second = columns[together.row[upper]], columns[together.col[upper]]
    pairs, table = distinct_pairs(first[:, 0], second[:, 0])
    keys = np.column_stack([raters[pairs[:, 0]], raters[pairs[:, 1], 1]])
    return Crosstabs(keys, table, first[:, 1], second[:, 1], together.data[upper])
