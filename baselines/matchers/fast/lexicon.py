"""The tables indexed by hashed n-gram, which encode each turn. The networks see only the encoding, never a word."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from qads.baselines.matchers.fast.cues import Cues, Rows
from qads.baselines.ngrams import Symbols
from qads.dataset.arrays import Bools, Floats32, Ints

BITS = 20
# Word overlap and the vectors use only unigrams and bigrams, for which fewer buckets do.
OVERLAP_BITS = 18
DIMENSIONS = 32
LONGEST_NGRAM = 3
LENGTH_DAMPING = 0.25


class Head(IntEnum):
    """What a turn is classified as, from its text alone. `ASKS` is for information; `IS_Q` takes in problems too."""

    ASKS = 0
    ANSWERS = 1
    OPENS_ANSWER = 2
    CONTINUES_ANSWER = 3
    FIRST_OF_ANSWER = 4
    GETS_ANSWER = 5
    GETS_MANY = 6
    RESPONDS = 7
    OPENER_ASKS = 8
    RESPONDER_ASKS = 9
    IS_Q = 10
    PROBLEM = 11
    RITUAL = 12
    ALSO_ANSWERS = 13
    RESPONDER_ANSWERS = 14
    ANSWERS_PROBLEM = 15
    ANSWERS_OLDER_QUESTION = 16
    NARROW_CONVENTION = 17


class Ngrams(NamedTuple):
    """The buckets of the 1-3-grams that start at each symbol, and each turn's set of unigrams and of bigrams."""

    buckets: Rows
    bounds: Ints
    unigrams: csr_array
    bigrams: csr_array

    def counts(self, rows: Rows, size: int) -> csr_array:
        """For each turn, the counts of `rows` (a number for each of `buckets`), damped by the turn's length."""
        lengths = np.diff(self.bounds)
        values = np.repeat(lengths.astype(np.float32) ** -LENGTH_DAMPING, LONGEST_NGRAM * lengths)
        return csr_array((values, rows.ravel(), LONGEST_NGRAM * self.bounds.astype(np.int32)), (len(lengths), size))

    def among(self, frequent: Ints) -> csr_array:
        return (self.unigrams + self.bigrams)[:, frequent]


class Encoding(NamedTuple):
    """Each turn's logits by head, its unit vectors (as a topic, a question and an answer) and its weighted n-grams.

    `opening` has the overlap buckets of its first two symbols.
    """

    linear: Floats32
    cues: Floats32
    topic: Floats32
    asking: Floats32
    answering: Floats32
    unigrams: csr_array
    bigrams: csr_array
    opening: Rows


@dataclass
class Lexicon:
    """`weights` and the cues have a row of zeros, then a row for each bucket that is `known`.

    `rarity` (the IDF) has a value for each overlap bucket, and `vectors` a row for each `frequent` one.
    """

    known: Bools
    weights: Floats32
    biases: Floats32
    cues: Cues
    rarity: Floats32
    frequent: Ints
    vectors: Floats32

    @cached_property
    def _rows(self) -> Rows:
        return row_numbers(self.known)

    def encode(self, ngrams: Ngrams) -> Encoding:
        rows = self._rows.take(shortened(ngrams.buckets, len(self.known)))
        linear = ngrams.counts(rows, len(self.weights)) @ self.weights + self.biases
        vectors = (ngrams.among(self.frequent) @ self.vectors).reshape(-1, 3, DIMENSIONS)
        vectors /= np.sqrt(np.einsum("tvd,tvd->tv", vectors, vectors))[..., None] + 1e-3
        topic, asking, answering = np.ascontiguousarray(vectors.transpose(1, 0, 2))
        # With the root of the IDF in each row, a product of two rows is the summed IDF of what they share.
        unigrams, bigrams = (
            csr_array((np.sqrt(self.rarity.take(table.indices)), table.indices, table.indptr), table.shape)
            for table in (ngrams.unigrams, ngrams.bigrams)
        )
        first_symbols = np.minimum(ngrams.bounds[:-1, None] + [1, 2], ngrams.bounds[1:, None] - 1)
        opening = shortened(ngrams.buckets[first_symbols, 0], unigrams.shape[1])
        cues = self.cues.logits(rows, ngrams.bounds)
        return Encoding(linear, cues, topic, asking, answering, unigrams, bigrams, opening)


def row_numbers(known: Bools) -> Rows:
    return np.cumsum(known, dtype=np.int32) * known


def shortened(buckets: Rows, size: int) -> Rows:
    """The buckets in a table of `size`, a power of two: the top bits of a hash are a shorter hash."""
    return buckets >> (BITS + 1 - size.bit_length()) if size < 2**BITS else buckets


def ngrams_of(symbols: Symbols) -> Ngrams:
    buckets, shape = symbols.hashes(LONGEST_NGRAM, BITS), (len(symbols.lengths), 2**OVERLAP_BITS)
    word = symbols.codes > ord("@")
    present = []
    for column, chosen in enumerate([word, word & np.roll(word, -1)]):
        keys = np.sort((symbols.owners << OVERLAP_BITS | shortened(buckets[:, column], shape[1]))[chosen])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        bounds = np.searchsorted(keys, np.arange(shape[0] + 1) << OVERLAP_BITS).astype(np.int32)
        columns = (keys & shape[1] - 1).astype(np.int32)
        present.append(csr_array((np.ones(len(keys), np.float32), columns, bounds), shape))
    return Ngrams(buckets, symbols.bounds, *present)
