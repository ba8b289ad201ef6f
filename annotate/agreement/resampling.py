"""Resampled sums of the counts that agreement is made of, for all annotators or for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qads.annotate.ratings import Ints
from qads.dataset.metrics.bootstrap import Floats, resampled_sums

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
