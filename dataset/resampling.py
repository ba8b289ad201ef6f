"""Intervals that resample whole records, since the turns of one session are not independent.

A statistic is reduced to counts once for each record; a resample is then a weighted sum of those counts.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RESAMPLES = 1_000
_WEIGHTS_AT_ONCE = 4_000_000


def resampled_sums(counts: Floats, resamples: int = RESAMPLES, seed: int = 0) -> Floats:
    """From `counts` of shape (records, k), the k sums in each resample: shape (resamples, k)."""
    random, size = np.random.default_rng(seed), len(counts)
    step = max(1, _WEIGHTS_AT_ONCE // max(1, size))
    sums = np.zeros((resamples, counts.shape[1]))
    for start in range(0, resamples if size else 0, step):
        drawn = random.integers(size, size=(min(step, resamples - start), size))
        sums[start : start + step] = np.array([np.bincount(row, minlength=size) for row in drawn], float) @ counts
    return sums


def interval(values: Floats) -> list[float] | None:
    """The central 95% of a statistic's resampled values, leaving out those where it is undefined (NaN)."""
    defined = values[np.isfinite(values)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None
