"""The coefficients of one table of ratings, and link F1: overall, and by label, annotator, pair and record."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.annotate.agreement.coefficients import (
    cohen_kappa,
    fleiss_kappa,
    krippendorff_alpha,
    label_counts,
    overall_fleiss_kappa,
    pair_counts,
)
from qads.annotate.agreement.report import Figures
from qads.annotate.agreement.resampling import Resampling
from qads.annotate.ratings import Ints, Ratings
from qads.dataset.metrics.bootstrap import Floats, interval

Pair = tuple[int, int]

# Past this, as with a crowd, nobody reads each pair's interval and they would take most of the time.
_PAIRS_WITH_INTERVALS = 45


class Coefficients:
    """`sets` names the sets of labels that get figures of their own."""

    def __init__(self, ratings: Ratings, resampling: Resampling, sets: Mapping[str, Sequence[Any]]) -> None:
        self.ratings, self._resampling, self._names = ratings, resampling, list(sets)
        members = [ratings.labels, *sets.values()]
        self._sets = np.array([[label in each for label in ratings.labels] for each in members], float).T
        self._all = self._sets[:, :1]

        self._records, record = np.unique(ratings.record, return_inverse=True)
        self._counts = label_counts(ratings, record, len(self._records))
        self._total, resampled = self._counts.sum(0), resampling.sums(self._counts)
        self._fleiss, self._alpha = fleiss_kappa(resampled, self._sets), krippendorff_alpha(resampled, self._sets)

        first, second = ratings.pairs
        self._pairs, self._pair = _distinct(ratings.annotator[first], ratings.annotator[second])
        self._pair_counts = pair_counts(ratings, self._pair, len(self._pairs))
        self._cohen = cohen_kappa(self._pair_counts, self._sets)

    def overall(self) -> Figures:
        items = len(self.ratings.raters)
        return self._of_set(0) | {
            "fleiss": _number(overall_fleiss_kappa(self.ratings, self._total)),
            "observed": _number(self._total[1].sum() / items) if items else None,
            "items": items,
        }

    def by_set(self) -> dict[str, Figures]:
        return {name: self._of_set(number) for number, name in enumerate(self._names, 1)}

    def by_annotator(self, annotators: int) -> list[Figures]:
        """How each agrees with the others who rated the same items, beyond the corpus's chance."""
        counts = label_counts(self.ratings, self.ratings.annotator, annotators)
        fleiss, alpha = (each(counts, self._all, self._total)[:, 0] for each in (fleiss_kappa, krippendorff_alpha))
        weights = np.repeat(self._pair_counts[:, 0].sum(1), 2)
        cohen = _means(np.repeat(self._cohen[:, 0], 2), self._pairs.ravel(), annotators, weights)
        return _rows(fleiss=fleiss, alpha=alpha, cohen=cohen)

    def by_pair(self) -> dict[Pair, Figures]:
        bounds: list[list[float] | None] = [None] * len(self._pairs)
        if 0 < len(self._pairs) <= _PAIRS_WITH_INTERVALS:
            groups, counts = self._record_pairs
            record, pair = np.searchsorted(self._records, groups[:, 0]), groups[:, 1]
            parts = self._resampling.sums_by_pair(counts, record, pair)
            resampled = np.hstack([cohen_kappa(sums, self._all)[..., 0] for sums in parts])
            bounds = [interval(each, counts[pair == i, 0].sum(1)) for i, each in enumerate(resampled.T)]
        items = self._pair_counts[:, 0].sum(1)
        return {
            (one, other): {"cohen": _number(self._cohen[i, 0]), "interval": bounds[i], "items": int(items[i])}
            for i, (one, other) in enumerate(self._pairs.tolist())
        }

    def by_record(self) -> dict[int, Figures]:
        groups, counts = self._record_pairs
        record = np.searchsorted(self._records, groups[:, 0])
        rows = _rows(
            fleiss=fleiss_kappa(self._counts, self._all)[:, 0],
            alpha=krippendorff_alpha(self._counts, self._all)[:, 0],
            cohen=_means(cohen_kappa(counts, self._all)[:, 0], record, len(self._records)),
        )
        return dict(zip(self._records.tolist(), rows))

    def confusion(self) -> Ints:
        """For each two labels, how often two annotators gave them to one item, in either order."""
        size, (first, second) = len(self.ratings.labels), (self.ratings.label[rows] for rows in self.ratings.pairs)
        counts = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
        return counts + counts.T - np.diag(counts.diagonal())

    @cached_property
    def _record_pairs(self) -> tuple[Ints, Floats]:
        groups, group = _distinct(self.ratings.record[self.ratings.pairs[0]], self._pair)
        return groups, pair_counts(self.ratings, group, len(groups))

    def _of_set(self, number: int) -> Figures:
        sizes = self._counts[:, 0] @ self._sets[:, number]
        return {
            "fleiss": _number(fleiss_kappa(self._total, self._sets)[number]),
            "alpha": _number(krippendorff_alpha(self._total, self._sets)[number]),
            "interval": interval(self._fleiss[:, number], sizes),
            "alpha_interval": interval(self._alpha[:, number], sizes),
            "cohen": _mean(self._cohen[:, number]),
            "ratings": int(self._total[2] @ self._sets[:, number]),
        }


class LinkF1:
    """F1 between each two annotators, on the turns that both labelled, and its mean over the pairs.

    `rows` holds a record and two annotators; `counts`, for each row and distance, twice the shared links and all links.
    """

    def __init__(self, rows: Ints, counts: Floats, resampling: Resampling) -> None:
        self._counts, self._resampling = counts, resampling
        self._records, self._record = np.unique(rows[:, 0], return_inverse=True)
        self._pairs, self._pair = _distinct(rows[:, 1], rows[:, 2])
        self._pair_counts = np.zeros((len(self._pairs), *counts.shape[1:]))
        np.add.at(self._pair_counts, self._pair, counts)
        self._f1 = _ratio(self._pair_counts.sum(1))

    def overall(self) -> Figures:
        if not len(self._pairs):
            return {"link_f1": None, "link_f1_interval": None}
        counts = self._counts.sum(1)
        f1 = np.hstack([_ratio(sums) for sums in self._resampling.sums_by_pair(counts, self._record, self._pair)])
        sizes = np.bincount(self._record, counts[:, 1]).astype(float)
        means = _ratio(np.stack([np.nansum(f1, axis=1), np.isfinite(f1).sum(1)], axis=-1))
        return {
            "link_f1": _mean(self._f1),
            "link_f1_interval": interval(means, sizes),
        }

    def by_distance(self) -> list[float | None]:
        return [_mean(column) for column in _ratio(self._pair_counts).T]

    def by_annotator(self, annotators: int) -> list[float | None]:
        weights = np.repeat(self._pair_counts[..., 1].sum(1), 2)
        return list(map(_number, _means(np.repeat(self._f1, 2), self._pairs.ravel(), annotators, weights)))

    def by_pair(self) -> dict[Pair, float | None]:
        return {(one, other): _number(f1) for (one, other), f1 in zip(self._pairs.tolist(), self._f1)}

    def by_record(self) -> dict[int, float | None]:
        means = _means(_ratio(self._counts.sum(1)), self._record, len(self._records))
        return dict(zip(self._records.tolist(), map(_number, means)))


def _distinct(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs of numbers, and which of them each position has."""
    keys, inverse = np.unique(left << 32 | right, return_inverse=True)
    return np.stack([keys >> 32, keys & (2**32 - 1)], axis=1), inverse


def _ratio(counts: Floats) -> Floats:
    return counts[..., 0] / np.where(counts[..., 1] > 0, counts[..., 1], np.nan)


def _means(values: Floats, group: NDArray[Any], groups: int, weights: Floats | None = None) -> Floats:
    """The mean in each group, of the values that are defined."""
    weights = np.isfinite(values) * (1.0 if weights is None else weights)
    sums = [np.bincount(group, each, groups) for each in (np.nan_to_num(values) * weights, weights)]
    return _ratio(np.stack(sums, axis=-1).astype(float))


def _mean(values: Floats) -> float | None:
    return _number(_means(values, np.zeros(len(values), int), 1)[0])


def _number(value: float) -> float | None:
    # Rounding hides the last bits, which depend on the order of summing, and so on the machine. Adding 0 mends -0.
    return None if value != value else round(float(value), 12) + 0.0


def _rows(**columns: Floats) -> list[Figures]:
    return [dict(zip(columns, map(_number, row))) for row in zip(*(each.tolist() for each in columns.values()))]
