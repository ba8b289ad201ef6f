"""The tables indexed by hashed n-gram, which encode each turn. The networks see only the encoding, never a word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.baselines.matchers.fast.cues import cue_logits
from qads.baselines.ngrams import Symbols
from qads.dataset.arrays import Floats32, Ints

BITS = 18
DIMENSIONS = 32

# The columns of `Encoding.heads`: the logit of each linear classifier of turns.
HEADS = 10
ASKS, ANSWERS, OPENS_ANSWER, CONTINUES_ANSWER, FIRST_OF_ANSWER, GETS_ANSWER, GETS_MANY, RESPONDS = range(8)
OPENER_ASKS, RESPONDER_ASKS = range(8, HEADS)


class Ngrams(NamedTuple):
    """A row for each turn: counts of its 1-3-grams damped by its length, and which unigrams and bigrams it has."""

    counts: csr_array
    unigrams: csr_array
    bigrams: csr_array

    def by_symbol(self) -> tuple[NDArray[np.int32], Ints]:
        """The buckets that start at each symbol, and where each turn's symbols start."""
        return self.counts.indices.reshape(-1, 3), self.counts.indptr // 3


class Encoding(NamedTuple):
    """Each turn's logits, its unit vectors (as a topic, as a question and as an answer) and its weighted n-grams."""

    heads: Floats32
    cue: Floats32
    topic: Floats32
    asking: Floats32
    answering: Floats32
    unigrams: csr_array
    bigrams: csr_array


class Lexicon(NamedTuple):
    """`weights`, `cues` and `rarity` (the IDF) have a row per bucket, and `vectors` one per `frequent` bucket."""

    weights: Floats32
    biases: Floats32
    cues: Floats32
    rarity: Floats32
    frequent: Ints
    vectors: Floats32

    def encode(self, ngrams: Ngrams) -> Encoding:
        vectors = frequent_ngrams(ngrams, self.frequent) @ self.vectors
        vectors = vectors.reshape(-1, 3, DIMENSIONS)
        vectors /= np.sqrt(np.einsum("tvd,tvd->tv", vectors, vectors))[..., None] + 1e-3
        # With the root of the IDF in each row, a product of two rows is the summed IDF of what they share.
        unigrams, bigrams = (
            csr_array((np.sqrt(self.rarity.take(table.indices)), table.indices, table.indptr), table.shape)
            for table in (ngrams.unigrams, ngrams.bigrams)
        )
        heads, cue = ngrams.counts @ self.weights + self.biases, cue_logits(self.cues, *ngrams.by_symbol())
        topic, asking, answering = vectors.transpose(1, 0, 2)
        return Encoding(heads, cue, topic, asking, answering, unigrams, bigrams)


def ngrams_of(symbols: Symbols) -> Ngrams:
    counts = symbols.counts(3, BITS, damping=0.25)
    buckets = counts.indices.reshape(-1, 3)
    word = symbols.codes > ord("@")
    present = []
    for column, chosen in enumerate([word, word & np.roll(word, -1)]):
        keys = np.sort(symbols.owners[chosen] << BITS | buckets[chosen, column])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        bounds = np.searchsorted(keys, np.arange(counts.shape[0] + 1) << BITS).astype(np.int32)
        columns = (keys & 2**BITS - 1).astype(np.int32)
        present.append(csr_array((np.ones(len(keys), np.float32), columns, bounds), counts.shape))
    return Ngrams(counts, *present)


def frequent_ngrams(ngrams: Ngrams, frequent: Ints) -> csr_array:
    return (ngrams.unigrams + ngrams.bigrams)[:, frequent]
