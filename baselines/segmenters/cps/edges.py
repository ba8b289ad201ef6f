"""The first weights of the CPS graph: the paper's features of two vertices, and its SVM."""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qads.baselines.model import Arrays
from qads.baselines.segmenters.clauses import Clause
from qads.baselines.segmenters.lexicon import PARTS_OF_SPEECH
from qads.baselines.segmenters.linear import Linear, fit_scaler, sigmoid, standardise
from qads.baselines.segmenters.similarity import shared_columns
from qads.dataset.arrays import Floats, Ints

Pairs = NDArray[np.uint64]

_FREQUENT = 3
_SMOOTHING = 0.5
_SHIFT = 0.62  # Takes a probability of 0.35 to a weight of 0.5.


class Example(NamedTuple):
    """The vertices of one post, where each stands in it, its possible edges and which of those are links."""

    vertices: list[Clause]
    positions: Ints
    source: Ints
    target: Ints
    linked: NDArray[np.bool_]


class EdgeClassifier(NamedTuple):
    scale: Floats
    svm: Linear  # With Platt's sigmoid folded into it.
    word_pairs: Pairs  # The hashes of two words, one in each half.

    @classmethod
    def fit(cls, examples: Sequence[Example]) -> Self:
        from sklearn.svm import LinearSVC

        own = [_linked_word_pairs(example) for example in examples]
        counts = Counter(pair for pairs in own for pair in pairs)
        frequent = np.array(sorted(pair for pair, count in counts.items() if count >= _FREQUENT), np.uint64)
        tables = []
        for example, pairs in zip(examples, own):
            # A pair that is frequent only thanks to this post would leak its labels.
            leaking = np.array([pair for pair in pairs if counts[pair] == _FREQUENT], np.uint64)
            tables.append(edge_features(*example[:4], np.setdiff1d(frequent, leaking)))
        rows, labels = np.vstack(tables), np.concatenate([example.linked for example in examples])
        scale = fit_scaler(rows)
        rows, labels = (
            np.vstack([standardise(rows, scale), np.zeros((2, rows.shape[1]))]),
            np.append(labels, [False, True]),
        )
        svm = LinearSVC(C=0.01, dual=False).fit(rows, labels)
        platt = Linear.fit(svm.decision_function(rows)[:, None], labels, C=100)
        # Moved so that a weight of 0.5, the paper's floor, is where F1 is highest rather than where links are likelier.
        slope, bias = platt.weights[0], platt.bias + _SHIFT
        return cls(scale, Linear(slope * svm.coef_[0], np.zeros(0), slope * svm.intercept_[0] + bias), frequent)

    def weigh(self, vertices: Sequence[Clause], positions: Ints, source: Ints, target: Ints) -> Floats:
        rows = edge_features(vertices, positions, source, target, self.word_pairs)
        return sigmoid(self.svm.logits(standardise(rows, self.scale)))

    def arrays(self) -> Arrays:
        return {"scale": self.scale, **self.svm.arrays("svm"), "word_pairs": self.word_pairs}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["scale"], Linear.of_arrays(arrays, "svm"), arrays["word_pairs"])


def edge_features(vertices: Sequence[Clause], positions: Ints, source: Ints, target: Ints, word_pairs: Pairs) -> Floats:
    length = np.array([vertex.length for vertex in vertices])
    sentence = np.array([vertex.sentence for vertex in vertices])
    parts = np.array([[any(w.part == part for w in v.words) for part in PARTS_OF_SPEECH] for v in vertices])
    conjunctions = _paired_conjunctions(vertices)
    in_order = positions[source] < positions[target]
    columns = {
        "kl_divergence": _divergences(vertices)[source, target],
        "word_cosines": np.log1p(_summed_cosines(vertices)[source, target]),
        "paired_conjunctions": np.where(in_order, conjunctions[source, target], conjunctions[target, source]),
        "same_sentence": sentence[source] == sentence[target],
        **{f"source_has_{part}": column for part, column in zip(PARTS_OF_SPEECH, parts[source].T)},
        **{f"target_has_{part}": column for part, column in zip(PARTS_OF_SPEECH, parts[target].T)},
        "log_shorter_length": np.log(np.minimum(length[source], length[target])),
        "log_length_ratio": np.log(length[source] / length[target]),
        "frequent_word_pairs": np.log1p(_frequent_pairs(vertices, word_pairs)[source, target]),
    }
    return np.column_stack(list(columns.values()))


def _divergences(vertices: Sequence[Clause]) -> Floats:
    """KL(u || v) of unigram models that are each mixed with the whole post's, so that no probability is 0."""
    counts = [Counter(word.text for word in vertex.words) for vertex in vertices]
    columns = {word: column for column, word in enumerate({word: 0 for bag in counts for word in bag})}
    models = np.zeros((len(counts), len(columns)))
    for row, bag in enumerate(counts):
        models[row, [columns[word] for word in bag]] = list(bag.values())
    background = models.sum(axis=0) / max(1, models.sum())
    models = (1 - _SMOOTHING) * models / models.sum(axis=1, keepdims=True).clip(1) + _SMOOTHING * background
    return (models * np.log(models)).sum(axis=1)[:, None] - models @ np.log(models).T


def _summed_cosines(vertices: Sequence[Clause]) -> Floats:
    """The sum of the cosines of each topic word of u with each of v.

    A word's vector is the set of its Han characters, or of its letter triples: a stand-in for word2vec.
    """
    sums = []
    for vertex in vertices:
        summed: dict[str, float] = {}
        for word in vertex.topic:
            pieces = dict.fromkeys([f" {word} "[i : i + 3] for i in range(len(word))] if word.isascii() else word)
            for piece in pieces:
                summed[piece] = summed.get(piece, 0) + len(pieces) ** -0.5
        sums.append(summed)
    vectors = shared_columns(sums)
    return vectors @ vectors.T


def _paired_conjunctions(vertices: Sequence[Clause]) -> NDArray[np.bool_]:
    """Whether u has the first of a pair of conjunctions, and v the second."""
    pairs = [pair for lexicon in dict.fromkeys(v.lexicon for v in vertices) for pair in lexicon.conjunctions]
    found = np.array([[[bool(half.search(vertex.text)) for half in pair] for pair in pairs] for vertex in vertices])
    return found[:, :, 0] @ found[:, :, 1].T


def _frequent_pairs(vertices: Sequence[Clause], word_pairs: Pairs) -> Floats:
    """How many frequent pairs have their first word in u and their second in v."""
    hashes = [_hashes(vertex) for vertex in vertices]
    known = np.array(sorted({0}.union(*hashes)), np.uint64)
    has = np.zeros((len(vertices), len(known)), np.float32)
    for row, words in enumerate(hashes):
        has[row, np.searchsorted(known, np.array(words, np.uint64))] = 1
    halves = np.stack([word_pairs >> np.uint64(32), word_pairs & np.uint64(2**32 - 1)])
    columns = np.searchsorted(known, halves).clip(max=len(known) - 1)
    first, second = columns[:, (known[columns] == halves).all(axis=0)]
    return (has[:, first] @ has[:, second].T).astype(float)


def _hashes(vertex: Clause) -> list[int]:
    return [zlib.crc32(word.encode()) for word in vertex.topic]


def _linked_word_pairs(example: Example) -> set[int]:
    hashes = [_hashes(vertex) for vertex in example.vertices]
    links = zip(example.source[example.linked], example.target[example.linked])
    return {first << 32 | second for u, v in links for first, second in product(hashes[u], hashes[v])}
