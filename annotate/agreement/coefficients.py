"""Fleiss' kappa, Krippendorff's alpha and Cohen's kappa, from counts that add up over records.

Each is 1 - observed / expected disagreement, and both terms are sums over labels. So one formula gives the overall
value and that of any set of labels, for one record, for the corpus, and for a thousand resamples at once.
`sets` has a row for each label and a column for each set wanted. An undefined value is NaN.
"""

import numpy as np

from qads.annotate.ratings import Ints, Ratings
from qads.dataset.metrics.bootstrap import Floats


def label_counts(ratings: Ratings, group: Ints, groups: int) -> Floats:
    """What Fleiss' kappa and alpha need, summed by each rating's group: shape (groups, 4, labels).

    Fleiss weighs every item alike and alpha every rating, which matters once items have unequal numbers of ratings.
    """
    size, raters = len(ratings.labels), ratings.raters[ratings.item]
    cell = ratings.item * size + ratings.label
    _, inverse, alike = np.unique(cell, return_inverse=True, return_counts=True)
    agreeing = (alike[inverse] - 1) / (raters - 1)
    return _sums(group * size + ratings.label, groups, size, 1 / raters, agreeing / raters, None, agreeing)


def pair_counts(ratings: Ratings, group: Ints, groups: int) -> Floats:
    """What Cohen's kappa needs, summed by the group of each of `ratings.pairs`: shape (groups, 3, labels)."""
    size, (first, second) = len(ratings.labels), (ratings.label[rows] for rows in ratings.pairs)
    firsts = _sums(group * size + first, groups, size, None, (first == second).astype(float))
    return np.concatenate([firsts, _sums(group * size + second, groups, size, None)], axis=1)


def fleiss_kappa(counts: Floats, sets: Floats, whole: Floats | None = None) -> Floats:
    """With `whole`, chance is that of the whole corpus, of which `counts` is one annotator's part."""
    given, agreed = counts[..., 0, :], counts[..., 1, :]
    share = _shares(given if whole is None else whole[0])
    return _beyond_chance(_shares(given - agreed, given), share * (1 - share), sets)


def krippendorff_alpha(counts: Floats, sets: Floats, whole: Floats | None = None) -> Floats:
    given, agreed = counts[..., 2, :], counts[..., 3, :]
    everyone = given if whole is None else whole[2]
    share, total = _shares(everyone), everyone.sum(-1, keepdims=True)
    return _beyond_chance(_shares(given - agreed, given), share * (1 - share) * total / np.maximum(total - 1, 1), sets)


def cohen_kappa(counts: Floats, sets: Floats) -> Floats:
    first, both, second = (_shares(counts[..., row, :], counts[..., 0, :]) for row in range(3))
    either = (first + second) / 2
    return _beyond_chance(either - both, either - first * second, sets)


def overall_fleiss_kappa(ratings: Ratings, counts: Floats) -> float:
    """statsmodels' value where it applies. It needs the same number of ratings on every item."""
    size = len(ratings.labels)
    general = float(fleiss_kappa(counts, np.ones((size, 1)))[0])
    if np.isnan(general) or np.ptp(ratings.raters):
        return general
    from statsmodels.stats import inter_rater

    table = np.bincount(ratings.item * size + ratings.label, minlength=len(ratings.raters) * size)
    return float(inter_rater.fleiss_kappa(table.reshape(-1, size)))


def _sums(cell: Ints, groups: int, size: int, *weights: Floats | None) -> Floats:
    sums = [np.bincount(cell, each, groups * size).reshape(groups, size) for each in weights]
    return np.stack(sums, axis=1).astype(float, copy=False)


def _shares(counts: Floats, of: Floats | None = None) -> Floats:
    with np.errstate(invalid="ignore"):
        return counts / (counts if of is None else of).sum(-1, keepdims=True)


def _beyond_chance(observed: Floats, expected: Floats, sets: Floats) -> Floats:
    expected = expected @ sets
    return 1 - (observed @ sets) / np.where(expected > 1e-12, expected, np.nan)
