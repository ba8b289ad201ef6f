"""95% intervals for agreement, which is often measured on a pilot of only a few dozen sessions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from qads.annotate.ratings import Ints
from qads.dataset.resampling import Floats, resampled_sums

_COUNTS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Resampling:
    resamples: int
    seed: int

    def sums(self, counts: Floats) -> Floats:
        """From counts of any shape for each record, their sums in each resample."""
        flat = counts.reshape(len(counts), int(np.prod(counts.shape[1:])))
        return resampled_sums(flat, self.resamples, self.seed).reshape(self.resamples, *counts.shape[1:])

    def sums_by_pair(self, counts: Floats, record: Ints, pair: Ints) -> Iterator[Floats]:
        """From counts for each record and pair of annotators, sums of shape (resamples, pairs, ...).

        One seed draws the same records each time, so the many pairs of a crowd can come a few at a time.
        """
        records, pairs = record.max() + 1, pair.max() + 1
        step = max(1, _COUNTS_AT_ONCE // (max(records, self.resamples) * counts[0].size))
        for start in range(0, pairs, step):
            table = np.zeros((records, min(step, pairs - start), *counts.shape[1:]))
            rows = (start <= pair) & (pair < start + step)
            table[record[rows], pair[rows] - start] = counts[rows]
            yield self.sums(table)


def interval(values: Floats, sizes: Floats) -> list[float] | None:
    """The expanded percentile interval (Hesterberg, 2015) of resampled values; `sizes` are the records' weights.

    Plain percentiles are too narrow on few records, as the normal curve is beside Student's t, so the tails are
    moved out to match. A few long sessions can carry most of the weight: it is their effective number that counts.
    """
    defined = values[np.isfinite(values)]
    if not len(defined) or np.count_nonzero(sizes) < 2:
        return None
    effective = max(2.0, sizes.sum() ** 2 / (sizes**2).sum())
    tail = ndtr(np.sqrt(effective / (effective - 1)) * stdtrit(effective - 1, 0.025))
    return [round(end, 12) + 0.0 for end in np.quantile(defined, [tail, 1 - tail]).tolist()]
