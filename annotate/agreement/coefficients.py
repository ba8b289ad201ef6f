"""Fleiss' kappa, Krippendorff's alpha and Cohen's kappa, from counts that add up over records.

Each is 1 - observed / expected disagreement, and both terms are sums over labels. So one formula gives the overall
value and that of any set of labels, for one record, for the corpus, and for a thousand resamples at once.
`sets` has a row for each label and a column for each set wanted. An undefined value is NaN.

statsmodels gives one value at a time, and Fleiss' kappa only where no rating is missing. It computes the figures
of that kind; the vectorised forms give the resamples, a crowd's figures and the rest.
"""

import numpy as np

from qads.annotate.ratings import Ratings
from qads.dataset.arrays import Floats, Ints


def label_counts(ratings: Ratings, group: Ints, groups: int) -> Floats:
    """What Fleiss' kappa and alpha need, summed by each rating's group: shape (groups, 4, labels).

    Fleiss weighs every item alike and alpha every rating, which matters once items have unequal numbers of ratings.
    """
    size, raters = len(ratings.labels), ratings.raters[ratings.item]
    cell = ratings.item * size + ratings.label
    _, inverse, alike = np.unique(cell, return_inverse=True, return_counts=True)
    agreeing = (alike[inverse] - 1) / (raters - 1)
    given_by_item, agreed_by_item, given_by_rating, agreed_by_rating = 1 / raters, agreeing / raters, None, agreeing
    sums = [
        np.bincount(group * size + ratings.label, weights, groups * size).reshape(groups, size)
        for weights in (given_by_item, agreed_by_item, given_by_rating, agreed_by_rating)
    ]
    return np.stack(sums, axis=1).astype(float, copy=False)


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


def pairwise_cohen(cube: Floats) -> Floats:
    """Cohen's kappa of each two annotators, from one-hot ratings of shape (labels, annotators, items)."""
    given = cube @ cube.sum(0).T  # How often one annotator gave each label, on the items that another rated too.
    shared, agreed = given.sum(0), (cube @ cube.transpose(0, 2, 1)).sum(0)
    by_chance = (given * given.transpose(0, 2, 1)).sum(0)
    kappas = ratio(agreed * shared - by_chance, shared**2 - by_chance)
    return kappas[np.triu_indices(len(kappas), 1)]


def statsmodels_fleiss(ratings: Ratings, label: Ints, labels: int) -> float:
    """Fleiss' kappa of the ratings under these labels. Every item must have the same number of ratings."""
    from statsmodels.stats import inter_rater

    table = np.bincount(ratings.item * labels + label, minlength=len(ratings.raters) * labels).reshape(-1, labels)
    return float(inter_rater.fleiss_kappa(table)) if np.ptp(label) else np.nan


def statsmodels_cohen(crosstab: Floats) -> float:
    from statsmodels.stats import inter_rater

    one_label = crosstab.diagonal().max() == crosstab.sum()
    return np.nan if one_label else float(inter_rater.cohens_kappa(crosstab, return_results=False))


def rounded(value: float) -> float | None:
    """A figure as it is reported: None for NaN, and without the last bits, which depend on the order of summing."""
    return None if value != value else round(float(value), 12) + 0.0  # Adding 0 turns -0.0 into 0.0.


def ratio(numerator: Floats | Ints, denominator: Floats | Ints) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def group_means(values: Floats, group: Ints, groups: int, weights: Floats | None = None) -> Floats:
    """The mean in each group, of the values that are defined."""
    weights = np.isfinite(values) * (1.0 if weights is None else weights)
    return ratio(np.bincount(group, np.nan_to_num(values) * weights, groups), np.bincount(group, weights, groups))


def mean(values: Floats) -> float:
    return float(group_means(values, np.zeros(len(values), int), 1)[0])


def _shares(counts: Floats, of: Floats | None = None) -> Floats:
    with np.errstate(invalid="ignore"):
        return counts / (counts if of is None else of).sum(-1, keepdims=True)


def _beyond_chance(observed: Floats, expected: Floats, sets: Floats) -> Floats:
    expected = expected @ sets
    return 1 - (observed @ sets) / np.where(expected > 1e-12, expected, np.nan)
