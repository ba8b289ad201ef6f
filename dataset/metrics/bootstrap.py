"""Intervals that resample whole records, since the turns of one session are not independent.

A statistic is reduced to counts once for each record; a resample is then a weighted sum of those counts.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from qads.dataset.arrays import Floats as Floats

RESAMPLES = 1_000
_WEIGHTS_AT_ONCE = 4_000_000


def resample_weights(records: int, resamples: int = RESAMPLES, seed: int = 0) -> Iterator[Floats]:
    """How often each record is drawn in each resample, in blocks of shape (some resamples, records)."""
    random, step = np.random.default_rng(seed), max(1, _WEIGHTS_AT_ONCE // records)
    for start in range(0, resamples, step):
        drawn = random.integers(records, size=(min(step, resamples - start), records))
        yield np.array([np.bincount(row, minlength=records) for row in drawn], float)


def resampled_sums(counts: Floats, resamples: int = RESAMPLES, seed: int = 0) -> Floats:
    """From `counts` of shape (records, k), the k sums in each resample: shape (resamples, k)."""
    if not len(counts) or not resamples:
        return np.zeros((resamples, counts.shape[1]))
    return np.concatenate([weights @ counts for weights in resample_weights(len(counts), resamples, seed)])


def interval(values: Floats, sizes: Floats) -> list[float] | None:
    """The expanded 95% percentile interval (Hesterberg, 2015) of resampled values; `sizes` are the records' weights.

    Plain percentiles are too narrow on few records, as the normal curve is beside Student's t, so the tails are
    moved out to match. Resamples in which the statistic is undefined (NaN) are left out.
    """
    defined = values[np.isfinite(values)]
    if not len(defined) or np.count_nonzero(sizes) < 2:
        return None
    records = _effective_number(sizes)
    tail = ndtr(np.sqrt(records / (records - 1)) * stdtrit(records - 1, 0.025))
    return [round(end, 12) + 0.0 for end in np.quantile(defined, [tail, 1 - tail]).tolist()]


def p_value(differences: Floats, sizes: Floats) -> float | None:
    """The two-sided p of resampled differences against none, expanded as `interval` is."""
    defined = differences[np.isfinite(differences)]
    if not len(defined) or np.count_nonzero(sizes) < 2:
        return None
    records = _effective_number(sizes)
    tail = min(0.5, (min(np.sum(defined <= 0), np.sum(defined >= 0)) + 1) / (len(defined) + 1))
    return float(2 * stdtr(records - 1, ndtri(tail) / np.sqrt(records / (records - 1))))


def _effective_number(sizes: Floats) -> float:
    """A few long sessions can carry most of the weight, and then count as fewer than they are."""
    return max(2.0, sizes.sum() ** 2 / (sizes**2).sum())
