"""Paraphrases in groups: average linkage on the similarity of questions, weighted by that of their answers."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_matrix
from scipy.spatial.distance import squareform
from sklearn.utils.extmath import safe_sparse_dot

from qads.dataset.arrays import Floats32, Ints

Vectors = Any  # Rows of a sparse or a dense matrix.

# On half of the intents of BANKING77, each gives a B-cubed precision of about 0.8.
THRESHOLD = 0.35
ENCODER_THRESHOLD = 0.52

_UNLIKE_ANSWERS, _NO_ANSWERS, _ALIKE_ANSWERS = 0.6, 0.75, 1.15
_EXACT_UP_TO = 4000
_BLOCK = 1500
_ROUNDS = 2
_BISECTION_STEPS = 3


def cluster(questions: Vectors, answers: csr_matrix, threshold: float) -> Ints:
    """The group of each row.

    Past a few thousand rows, comparing all with all is too slow. They are then clustered in blocks of similar rows, and
    the groups' means are clustered again in other blocks: the dot product of two means is the groups' average linkage.
    """
    if questions.shape[0] <= _EXACT_UP_TO:
        return _average_linkage(questions, answers, threshold)
    groups = np.arange(questions.shape[0])
    random = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        sizes = np.bincount(groups)
        mean = csr_matrix(((1 / sizes[groups]).astype(np.float32), (groups, np.arange(len(groups)))))
        question_means, answer_means = mean @ questions, mean @ answers
        merged, count = np.empty(len(sizes), np.int64), 0
        for rows in _blocks(question_means, np.arange(len(sizes)), random):
            merged[rows] = count + _average_linkage(question_means[rows], answer_means[rows], threshold)
            count = merged[rows].max() + 1
        groups = merged[groups]
    return groups


def _average_linkage(questions: Vectors, answers: csr_matrix, threshold: float) -> Ints:
    if questions.shape[0] < 2:
        return np.zeros(questions.shape[0], np.int64)
    # Alike answers bring two questions closer, and unlike ones part them. Without two answers to compare, the
    # questions must be a little more alike; unless hardly any answer says anything, and so none can be expected to.
    weight = np.minimum(_UNLIKE_ANSWERS + _similarity(answers), _ALIKE_ANSWERS)
    silent = answers.getnnz(axis=1) == 0
    weight[silent] = weight[:, silent] = max(_NO_ANSWERS, 1 - 2 * np.mean(~silent))
    distances = np.clip(1 - squareform(_similarity(questions) * weight, checks=False), 0, None)
    return fcluster(linkage(distances, "average"), 1 - threshold, "distance").astype(np.int64) - 1


def _similarity(vectors: Vectors) -> Floats32:
    return safe_sparse_dot(vectors, vectors.T, dense_output=True)


def _blocks(vectors: Vectors, rows: Ints, random: np.random.Generator) -> Iterator[Ints]:
    """Blocks of equal size, by bisecting k-means that cuts at a fixed rank."""
    blocks = math.ceil(len(rows) / _BLOCK)
    if blocks == 1:
        yield rows
        return
    own, cut = vectors[rows], len(rows) * (blocks // 2) // blocks
    order = random.permutation(len(rows))
    for _ in range(_BISECTION_STEPS):
        side = np.empty(len(rows), np.float32)
        side[order[:cut]], side[order[cut:]] = -1 / cut, 1 / (len(rows) - cut)
        order = np.argsort(own @ (own.T @ side), kind="stable")
    del own
    for half in order[:cut], order[cut:]:
        yield from _blocks(vectors, rows[np.sort(half)], random)
