"""The coefficients of one table of ratings: overall, and by label, annotator, pair and record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qads.annotate.agreement.coefficients import (
    cohen_kappa,
    fleiss_kappa,
    group_means,
    krippendorff_alpha,
    label_counts,
    mean,
    pairwise_cohen,
    rounded,
    statsmodels_cohen,
    statsmodels_fleiss,
)
from qads.annotate.agreement.crosstabs import (
    crosstabs_by_pair,
    crosstabs_by_record,
    distinct_pairs,
    one_hot_cube,
    record_batches,
)
from qads.annotate.agreement.figures import Cohen, Estimates, Interval, Kappas, Overall
from qads.annotate.agreement.resampling import Resampling
from qads.annotate.ratings import Ratings
from qads.dataset.arrays import Floats, Ints
from qads.dataset.metrics.bootstrap import interval

Pair = tuple[int, int]

# With more pairs than this, the annotators are a crowd. Only the vectorised coefficients are then used, and pairs get
# no intervals: nobody reads them, and they would take most of the time.
_FEW_PAIRS = 45


class Coefficients:
    """`sets` names the sets of labels that get figures of their own."""

    def __init__(self, ratings: Ratings, resampling: Resampling, sets: Mapping[str, Sequence[Any]]) -> None:
        self.ratings, self._resampling, self._names = ratings, resampling, list(sets)
        self._labels = len(ratings.labels)
        members = [ratings.labels, *sets.values()]
        self._sets = np.array([[label in chosen for label in ratings.labels] for chosen in members], float).T
        self._all = self._sets[:, :1]

        self._records, record = np.unique(ratings.record, return_inverse=True)
        self._counts = label_counts(ratings, record, len(self._records))
        self._total, resampled = self._counts.sum(0), resampling.sums(self._counts)
        self._resampled_fleiss = fleiss_kappa(resampled, self._sets)
        self._resampled_alpha = krippendorff_alpha(resampled, self._sets)

        self._crosstabs = crosstabs_by_pair(ratings)
        self._pairs, margins = self._crosstabs.keys[:, 1:], self._crosstabs.margins(self._labels)
        self._shared_items, self._cohen = margins[:, 0].sum(1), cohen_kappa(margins, self._sets)

    def overall(self, if_empty: str, if_one_label: str) -> Overall:
        """The arguments say why kappa is undefined, should it be. `{}` in the second stands for the label."""
        ratings, undefined = self.ratings, None
        if not (items := len(ratings.raters)):
            undefined = if_empty
        elif not np.ptp(ratings.label):
            label = ratings.labels[ratings.label[0]]
            undefined = f"{if_one_label.format(label)}, and on a single category chance agrees too"
        observed = rounded(self._total[1].sum() / items) if items else None
        return Overall(**vars(self._of_set(0)), observed=observed, items=items, undefined=undefined)

    def by_set(self) -> dict[str, Estimates]:
        return {name: self._of_set(number) for number, name in enumerate(self._names, 1)}

    def by_annotator(self, annotators: int) -> list[Kappas]:
        """How each agrees with the others who rated the same items, beyond the corpus's chance."""
        counts = label_counts(self.ratings, self.ratings.annotator, annotators)
        weights = np.repeat(self._shared_items, 2)
        return _kappas(
            fleiss=fleiss_kappa(counts, self._all, self._total)[:, 0],
            alpha=krippendorff_alpha(counts, self._all, self._total)[:, 0],
            cohen=group_means(np.repeat(self._cohen[:, 0], 2), self._pairs.ravel(), annotators, weights),
        )

    def by_pair(self) -> dict[Pair, Cohen]:
        kappas, shared = self._cohen[:, 0].tolist(), self._shared_items.astype(int).tolist()
        found = [Cohen(rounded(kappa), None, items) for kappa, items in zip(kappas, shared)]
        if 0 < len(found) <= _FEW_PAIRS:
            for pair, bounds in enumerate(self._pair_intervals()):
                kappa = statsmodels_cohen(self._crosstabs.dense(self._labels, pair))
                found[pair] = replace(found[pair], cohen=rounded(kappa), interval=bounds)
        return {(one, other): cohen for (one, other), cohen in zip(self._pairs.tolist(), found)}

    def by_record(self) -> dict[int, Kappas]:
        cohen = np.full(len(self._records), np.nan)
        for batch in record_batches(self.ratings):
            records = np.unique(batch.record)
            cohen[np.searchsorted(self._records, records)] = self._mean_cohen(batch, records)
        fleiss, alpha = fleiss_kappa(self._counts, self._all)[:, 0], krippendorff_alpha(self._counts, self._all)[:, 0]
        return dict(zip(self._records.tolist(), _kappas(fleiss, alpha, cohen)))

    def confusion(self) -> Ints:
        """For each two labels, how often two annotators gave them to one item, in either order."""
        counts = self._crosstabs.dense(self._labels).astype(np.int64)
        return counts + counts.T - np.diag(counts.diagonal())

    def _mean_cohen(self, batch: Ratings, records: Ints) -> Floats | float:
        if len(records) == 1 and (cube := one_hot_cube(batch)) is not None:
            return mean(pairwise_cohen(cube))
        crosstabs = crosstabs_by_record(batch)
        by_pair = cohen_kappa(crosstabs.margins(self._labels), self._all)[:, 0]
        return group_means(by_pair, np.searchsorted(records, crosstabs.keys[:, 0]), len(records))

    def _pair_intervals(self) -> list[Interval]:
        parts = list(map(crosstabs_by_record, record_batches(self.ratings)))
        keys = np.concatenate([part.keys for part in parts])
        margins = np.concatenate([part.margins(self._labels) for part in parts])
        record, (pairs, pair) = np.searchsorted(self._records, keys[:, 0]), distinct_pairs(keys[:, 1], keys[:, 2])
        blocks = [cohen_kappa(sums, self._all)[..., 0] for sums in self._resampling.sums_by_pair(margins, record, pair)]
        resampled = np.concatenate([np.empty((0, len(pairs))), *blocks])
        return [interval(kappas, margins[pair == number, 0].sum(1)) for number, kappas in enumerate(resampled.T)]

    def _of_set(self, number: int) -> Estimates:
        sizes = self._counts[:, 0] @ self._sets[:, number]
        return Estimates(
            fleiss=rounded(self._fleiss(number)),
            alpha=rounded(krippendorff_alpha(self._total, self._sets)[number]),
            interval=interval(self._resampled_fleiss[:, number], sizes),
            alpha_interval=interval(self._resampled_alpha[:, number], sizes),
            cohen=rounded(mean(self._cohen[:, number])),
            ratings=int(self._total[2] @ self._sets[:, number]),
        )

    def _fleiss(self, number: int) -> float:
        """statsmodels' value where it has one: with no rating missing, for all labels or for one against the rest."""
        ratings, members = self.ratings, self._sets[:, number].astype(np.int64)
        if 0 < len(self._pairs) <= _FEW_PAIRS and not np.ptp(ratings.raters):
            if number == 0:
                return statsmodels_fleiss(ratings, ratings.label, self._labels)
            if members.sum() == 1:
                return statsmodels_fleiss(ratings, members[ratings.label], 2)
        return float(fleiss_kappa(self._total, self._sets)[number])


def _kappas(fleiss: Floats, alpha: Floats, cohen: Floats) -> list[Kappas]:
    return [Kappas(*map(rounded, row)) for row in zip(fleiss.tolist(), alpha.tolist(), cohen.tolist())]
