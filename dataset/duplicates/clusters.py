"""Clusters of duplicates, for `split`: no record of one cluster is a duplicate of a record of another.

MinHash alone misses pairs among templated chats, which crowd its buckets. So it only gathers the records that
resemble each other, and an exact similarity join with prefix filtering finds the pairs.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qads.dataset.arrays import Bools, Ints
from qads.dataset.duplicates.minhash import PERMUTATIONS, Fingerprints, Shingles, shingles
from qads.dataset.duplicates.search import MARGIN, SIMILARITY, find_copies, shared_buckets
from qads.dataset.io.progress import progress
from qads.schemas.records import Record

# Up to this many records are all joined exactly, which takes about a second.
_FEW_RECORDS = 2_000
_CROWDED_BUCKET = 16
_CHUNK = 32
_WHOLE, _QUIETER = 1, 2


class Clusters:
    """Union-find over record numbers. `labels` is kept current, so that many records can be looked up at once."""

    def __init__(self, size: int) -> None:
        self.labels: Ints = np.arange(size, dtype=np.int64)
        self._members: dict[int, list[int]] = {}

    def union(self, one: int, other: int) -> None:
        labels = {int(self.labels[one]), int(self.labels[other])}
        if len(labels) == 2:
            small, large = sorted((self._members.pop(label, [label]) for label in labels), key=len)
            self.labels[small] = self.labels[large[0]]
            large += small
            self._members[large[0]] = large

    def joined(self) -> list[list[int]]:
        """The clusters of two or more."""
        return [sorted(members) for members in self._members.values()]


def duplicate_clusters(prints: Fingerprints, fetch: Callable[[int], Record], order: Sequence[int]) -> Clusters:
    """Each record joined with its exact and near duplicates. Of exact copies, the first in `order` stands for all."""
    clusters = Clusters(len(prints))
    comparable = prints["long"].copy()
    for copy in find_copies(prints, fetch, order, similarity=1):
        clusters.union(copy.copy, copy.original)
        comparable[copy.copy] = False
    numbers = np.array([number for number in order if comparable[number]], np.intp)
    blocks = [numbers.tolist()] if 1 < len(numbers) <= _FEW_RECORDS else _blocks(prints["signature"], numbers)
    with progress("Comparing", sum(map(len, blocks))) as advance:
        for block in blocks:
            for one, other in _similar_pairs([_Row.of(shingles(fetch(number))) for number in block], advance):
                clusters.union(block[one], block[other])
    return clusters


def _blocks(signatures: NDArray[np.uint16], numbers: NDArray[np.intp]) -> list[list[int]]:
    """Sets of records that resemble each other: they share a crowded bucket, or much of their signatures."""
    blocks = Clusters(len(signatures))
    for buckets in shared_buckets(signatures, numbers).T:
        rows = np.flatnonzero(buckets)
        rows = rows[np.argsort(buckets[rows], kind="stable")]
        members, bucket = numbers[rows], buckets[rows]
        _, sizes = np.unique(bucket, return_counts=True)
        crowded = np.repeat(sizes > _CROWDED_BUCKET, sizes)
        for step in range(1, _CROWDED_BUCKET):
            ones, others = members[:-step], members[step:]
            pairs = np.flatnonzero((bucket[:-step] == bucket[step:]) & (blocks.labels[ones] != blocks.labels[others]))
            agreed = (signatures[ones[pairs]] == signatures[others[pairs]]).sum(axis=1)
            for pair in pairs[crowded[pairs] | (agreed >= (SIMILARITY - MARGIN) * PERMUTATIONS)]:
                blocks.union(ones[pair], others[pair])
    return blocks.joined()


class _Row(NamedTuple):
    """A record's shingles, with flags that say which of its two sets each is in."""

    tokens: NDArray[np.uint32]
    flags: NDArray[np.uint8]

    @classmethod
    def of(cls, sets: Shingles) -> "_Row":
        tokens, places = np.unique(np.concatenate(sets), return_inverse=True)
        flags = np.zeros(len(tokens), np.uint8)
        flags[places[: len(sets.whole)]] = _WHOLE
        flags[places[len(sets.whole) :]] |= _QUIETER
        return cls(tokens, flags)


def _similar_pairs(rows: list[_Row], advance: Callable[[int], object]) -> Iterator[tuple[int, int]]:
    """Enough of the pairs that overlap by SIMILARITY to connect them all. The rows' tokens are renumbered in place."""
    vocabulary, frequencies = np.unique(np.concatenate([row.tokens for row in rows]), return_counts=True)
    probed = np.zeros(len(vocabulary), bool)
    prefixes = []
    for row in rows:
        row.tokens[:] = np.searchsorted(vocabulary, row.tokens)
        prefixes.append(_prefix(row, frequencies))
        probed[prefixes[-1]] = True
    postings: dict[int, list[int]] = {}
    clusters, flags_by_token = Clusters(len(rows)), np.zeros(len(vocabulary), np.uint8)
    for number, (row, prefix) in enumerate(zip(rows, prefixes)):
        advance(1)
        candidates = np.fromiter(set().union(*(postings.get(token, ()) for token in prefix.tolist())), np.int64)
        flags_by_token[row.tokens] = row.flags
        while len(candidates):
            chunk, candidates = candidates[:_CHUNK], candidates[_CHUNK:]
            for other in chunk[_overlap_enough(row, flags_by_token, [rows[other] for other in chunk])].tolist():
                clusters.union(number, other)
                yield number, other
            candidates = candidates[clusters.labels[candidates] != clusters.labels[number]]
        flags_by_token[row.tokens] = 0
        for token in row.tokens[probed[row.tokens]].tolist():
            postings.setdefault(token, []).append(number)


def _prefix(row: _Row, frequencies: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Rare shingles, of which any near duplicate has one: it holds most of each of the row's sets."""
    prefixes = []
    for flag in _WHOLE, _QUIETER:
        if len(tokens := row.tokens[row.flags & flag > 0]):
            rarest = tokens[np.argsort(frequencies[tokens], kind="stable")[: int(len(tokens) * (1 - SIMILARITY)) + 1]]
            prefixes.append(rarest[frequencies[rarest] > 1])
    return min(prefixes, key=lambda prefix: int(frequencies[prefix].sum()))


def _overlap_enough(row: _Row, flags_by_token: NDArray[np.uint8], others: list[_Row]) -> Bools:
    """`minhash.overlap(row, other) >= SIMILARITY`, for many others at once."""
    starts = np.cumsum([0, *(len(other.tokens) for other in others[:-1])])
    mine = flags_by_token[np.concatenate([other.tokens for other in others])]
    theirs = np.concatenate([other.flags for other in others])

    def count(flags: NDArray[np.integer]) -> Ints:
        return np.add.reduceat(flags > 0, starts, dtype=np.int64)

    shared = count(mine & theirs & _WHOLE)
    enough: Bools = shared / (np.count_nonzero(row.flags & _WHOLE) + count(theirs & _WHOLE) - shared) >= SIMILARITY
    if my_quieter := np.count_nonzero(row.flags & _QUIETER):
        enough &= count(mine & _QUIETER) / my_quieter >= SIMILARITY
    their_quieter = count(theirs & _QUIETER)
    enough &= (their_quieter == 0) | (count((theirs & _QUIETER) * mine) / np.maximum(their_quieter, 1) >= SIMILARITY)
    return enough
