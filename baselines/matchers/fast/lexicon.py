"""All that the matcher knows of words, by hashed n-gram. The networks see only what it makes of each turn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.baselines.matchers.fast.cues import cue_logits
from qads.baselines.matchers.fast.network import Floats
from qads.baselines.ngrams import Indices, Symbols

BITS = 18
DIMENSIONS = 32

# The columns of `Reading.kinds`: what each linear model says of a turn, as log odds.
KINDS = 10
ASKS, ANSWERS, OPENS_ANSWER, CONTINUES_ANSWER, FIRST_OF_ANSWER, GETS_ANSWER, GETS_MANY, RESPONDS = range(8)
OPENER_ASKS, RESPONDER_ASKS = range(8, KINDS)


class Grams(NamedTuple):
    """A row for each turn: its 1-3-grams damped by its length, and which single symbols and pairs it has."""

    counts: csr_array
    singles: csr_array
    doubles: csr_array

    def by_symbol(self) -> tuple[NDArray[np.int32], Indices]:
        """The buckets that start at each symbol, and where each turn's symbols start."""
        return self.counts.indices.reshape(-1, 3), self.counts.indptr // 3


class Reading(NamedTuple):
    """Unit vectors of each turn's topic, of what it would ask for, and of what it would answer, beside its kinds."""

    kinds: Floats
    cue: Floats
    topic: Floats
    asking: Floats
    answering: Floats
    singles: csr_array
    doubles: csr_array


class Lexicon(NamedTuple):
    """`weights`, `cues` and `rarity` have a row for each bucket; `vectors` has one for each `frequent` bucket."""

    weights: Floats
    biases: Floats
    cues: Floats
    rarity: Floats
    frequent: Indices
    vectors: Floats

    def read(self, grams: Grams) -> Reading:
        vectors = frequent_grams(grams, self.frequent) @ self.vectors
        vectors = vectors.reshape(-1, 3, DIMENSIONS)
        vectors /= np.sqrt(np.einsum("tvd,tvd->tv", vectors, vectors))[..., None] + 1e-3
        # With the root of the rarity in each row, a product of two rows is the summed rarity of what they share.
        singles, doubles = (
            csr_array((np.sqrt(self.rarity.take(each.indices)), each.indices, each.indptr), each.shape)
            for each in (grams.singles, grams.doubles)
        )
        kinds, cue = grams.counts @ self.weights + self.biases, cue_logits(self.cues, *grams.by_symbol())
        topic, asking, answering = vectors.transpose(1, 0, 2)
        return Reading(kinds, cue, topic, asking, answering, singles, doubles)


def grams_of(symbols: Symbols) -> Grams:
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
    return Grams(counts, *present)


def frequent_grams(grams: Grams, frequent: Indices) -> csr_array:
    return (grams.singles + grams.doubles)[:, frequent]
