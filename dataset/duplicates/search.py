"""Exact and near duplicates. MinHash proposes pairs, and their true overlap decides."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qads.dataset.duplicates.minhash import PERMUTATIONS, Fingerprints, overlap, shingles
from qads.dataset.io.progress import progress
from qads.schemas.records import Record

SIMILARITY = 0.7
# With 24 bands of 5, a pair is proposed 99 times in 100 at an overlap of 0.7, and once in 4,000 at 0.1.
_BAND = 5
# Over three standard errors of a signature's estimate.
MARGIN = 0.15
# Boilerplate puts thousands of records in one bucket. These keep the work for each record bounded.
_LATEST_OF_A_BUCKET = 16
_FAILURES = 4


class Copy(NamedTuple):
    """Record number `copy` repeats record number `original`."""

    copy: int
    original: int
    exact: bool


def find_copies(
    prints: Fingerprints,
    fetch: Callable[[int], Record],
    order: Sequence[int],
    *,
    similarity: float = SIMILARITY,
) -> Iterator[Copy]:
    """The records that repeat one earlier in `order`. A `similarity` of 1 finds exact copies only.

    Each copy is given once and its original is no copy, so dropping all copies loses no text and leaves none to find.
    """
    ordered = np.asarray(order, np.intp)
    _, first, which = np.unique(prints["exact"][ordered], return_index=True, return_inverse=True)
    distinct = ordered[np.sort(first)]
    replaced = {}
    if similarity < 1:
        for near in _near_copies(prints, fetch, distinct[prints["long"][distinct]], similarity):
            replaced[near.copy] = near.original
            yield near
    for copy, original in zip(ordered.tolist(), ordered[first[which]].tolist()):
        if copy != original:
            yield Copy(copy, replaced.get(original, original), original not in replaced)


def _near_copies(
    prints: Fingerprints, fetch: Callable[[int], Record], numbers: NDArray[np.intp], similarity: float
) -> Iterator[Copy]:
    signatures = prints["signature"]
    buckets = shared_buckets(signatures, numbers)
    shingles_of = lru_cache(256)(lambda number: shingles(fetch(number)))
    members: dict[int, list[int]] = {}
    rows = np.flatnonzero(buckets.any(axis=1))
    with progress("Comparing", len(rows)) as advance:
        for row in rows:
            advance(1)
            number, own = int(numbers[row]), [members.setdefault(b, []) for b in buckets[row].tolist() if b]
            failures = 0
            for other in _likeliest(signatures, number, own, similarity - MARGIN):
                if overlap(shingles_of(number), shingles_of(other)) >= similarity:
                    yield Copy(number, other, exact=False)
                    own = []
                    break
                if (failures := failures + 1) == _FAILURES:
                    break
            for bucket in own:
                bucket.append(number)
                del bucket[:-_LATEST_OF_A_BUCKET]


def shared_buckets(signatures: NDArray[np.uint16], numbers: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each record and band, the number of its bucket, or 0 where it is alone there."""
    buckets = np.zeros((len(numbers), PERMUTATIONS // _BAND), np.int64)
    for band in range(buckets.shape[1]):
        keys = np.zeros(len(numbers), np.uint64)
        for column in signatures[numbers, band * _BAND : (band + 1) * _BAND].T:
            keys = keys * np.uint64(1_000_003) + column
        _, which, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        buckets[:, band] = np.where(sizes[which] > 1, 1 + which + band * len(numbers), 0)
    return buckets


def _likeliest(signatures: NDArray[np.uint16], number: int, buckets: list[list[int]], least: float) -> list[int]:
    """The buckets' members whose signatures agree with this record's enough, the best first."""
    others = list(dict.fromkeys(other for bucket in buckets for other in bucket))
    if not others:
        return []
    agreed = (signatures[others] == signatures[number]).sum(axis=1)
    best = np.argsort(-agreed, kind="stable")
    return [others[i] for i in best[agreed[best] >= least * PERMUTATIONS].tolist()]
