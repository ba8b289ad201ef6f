"""Resampled sums of the counts that agreement is made of, for all annotators or for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from qads.dataset.arrays import Floats, Ints
from qads.dataset.metrics.bootstrap import resample_weights, resampled_sums

_SUMS_AT_ONCE = 1_000_000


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
        flat = counts.reshape(-1, width)
        row, column = np.nonzero(flat)
        places = column * pairs + pair[row], record[row]
        table = csr_array((flat[row, column], places), shape=(pairs * width, records))
        if 4 * table.nnz > pairs * width * records:  # Most labelled most records, and a dense product is far faster.
            table = table.toarray()
        step = max(1, _SUMS_AT_ONCE // (pairs * width))
        for weights in resample_weights(records, self.resamples, self.seed):
            for start in range(0, len(weights), step):
                sums = weights[start : start + step] @ table.T
                yield np.moveaxis(sums.reshape(-1, *counts.shape[1:], pairs), -1, 1)
