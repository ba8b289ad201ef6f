"""Resampled sums of the counts that agreement is made of, for all annotators or for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from qads.dataset.arrays import Floats, Ints
from qads.dataset.metrics.bootstrap import resample_weights, resampled_sums

_SUMS_AT_ONCE = 2_000_000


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

        A crowd has many pairs, so the resamples come a few at a time.
        """
        records, pairs, width = record.max() + 1, pair.max() + 1, counts[0].size
        places = (pair[:, None] * width + np.arange(width)).ravel(), np.repeat(record, width)
        table = csr_array((counts.ravel(), places), shape=(pairs * width, records))
        step = max(1, _SUMS_AT_ONCE // (pairs * width))
        for weights in resample_weights(records, self.resamples, self.seed):
            for start in range(0, len(weights), step):
                yield (table @ weights[start : start + step].T).T.reshape(-1, pairs, *counts.shape[1:])
