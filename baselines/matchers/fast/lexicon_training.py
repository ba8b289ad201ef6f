"""Training the lexicon: logistic regressions that classify turns, and n-gram vectors from SVDs of PPMI matrices."""

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from qads.baselines.matchers.fast import lexicon as heads
from qads.baselines.matchers.fast.cues import CHANNELS, fit_cues
from qads.baselines.matchers.fast.lexicon import BITS, DIMENSIONS, HEADS, Lexicon, Ngrams, frequent_ngrams
from qads.baselines.matchers.fast.turns import Gold, Turns
from qads.dataset.arrays import Bools, Floats32, Ints

_MIN_COUNT = 8
_MAX_VECTORS = 10_000
# A linear model learned from this many turns weighs as much as the one that it started from.
_TURNS_TO_TRUST = 300


def fit_lexicon(ngrams: Ngrams, turns: Turns, gold: Gold, chosen: Bools, start: Lexicon | None) -> Lexicon:
    """From the chosen turns alone. With `start`, its word vectors stay and its linear models are adjusted."""
    weights, biases = _linear_models(ngrams.counts, _targets(turns, gold), chosen, start)
    rows = np.flatnonzero(chosen)
    blank = np.zeros((2**BITS, CHANNELS), np.float32)
    cues = fit_cues(start.cues if start else blank, *ngrams.by_symbol(), gold.asks, rows)
    if start:
        return start._replace(weights=weights, biases=biases, cues=cues)
    seen = np.bincount((ngrams.unigrams + ngrams.bigrams)[rows].indices, minlength=2**BITS)
    rarity = np.log((chosen.sum() + 2) / (seen + 1)).astype(np.float32)
    frequent = np.sort(np.argsort(-seen, kind="stable")[: min(_MAX_VECTORS, np.sum(seen >= _MIN_COUNT))])
    present = frequent_ngrams(ngrams, frequent)

    previous, following = turns.neighbours[:2]
    near = previous + following
    topic, _ = _factors(present[rows].T @ ((near + near @ near) @ present)[rows])
    answers = np.flatnonzero(chosen & (gold.answers >= 0))
    asking, answering = _factors(present[gold.answers[answers]].T @ present[answers])
    return Lexicon(
        weights, biases, cues, rarity, frequent, np.hstack([topic, asking, answering]) * rarity[frequent, None]
    )


def _targets(turns: Turns, gold: Gold) -> dict[int, tuple[Bools, Bools, float]]:
    """For each head: the targets, the turns that it is trained on, and `C`."""
    answers = gold.answers >= 0
    first = np.zeros(turns.count, bool)
    first[np.unique(gold.answers, return_index=True)[1]] = True
    first &= answers
    received = np.bincount(gold.answers[answers], minlength=turns.count)
    every = np.ones(turns.count, bool)
    return {
        heads.ASKS: (gold.asks, every, 3),
        heads.ANSWERS: (answers, ~gold.asks, 0.5),
        heads.OPENS_ANSWER: (first, ~gold.asks, 0.5),
        heads.CONTINUES_ANSWER: (answers & ~first, ~gold.asks, 0.5),
        heads.FIRST_OF_ANSWER: (first, answers, 0.5),
        heads.GETS_ANSWER: (received > 0, gold.asks, 0.3),
        heads.GETS_MANY: (received > 1, gold.asks, 0.3),
        heads.RESPONDS: (~turns.by_opener, every, 1),
        heads.OPENER_ASKS: (gold.asks, turns.by_opener, 3),
        heads.RESPONDER_ASKS: (gold.asks, ~turns.by_opener, 3),
    }


def _linear_models(
    counts: csr_array, targets: dict[int, tuple[Bools, Bools, float]], chosen: Bools, start: Lexicon | None
) -> tuple[Floats32, Floats32]:
    weights = start.weights.copy() if start else np.zeros((2**BITS, HEADS), np.float32)
    biases = start.biases.copy() if start else np.zeros(HEADS, np.float32)
    merged = counts[np.flatnonzero(chosen)].astype(float)
    merged.sum_duplicates()
    merged.eliminate_zeros()
    known = merged @ weights + biases
    columns: Ints = np.flatnonzero(np.bincount(merged.indices) > 1)
    merged = merged[:, columns]
    for head, (positive, among, c) in targets.items():
        rows = np.flatnonzero(among[chosen])
        wanted = positive[chosen][rows]
        if wanted.all() or not wanted.any():
            continue
        # What is already known is one more feature, so the new weights need only say where it is wrong.
        features = hstack([merged[rows], csr_array(known[rows, head, None])], format="csr")
        model = LogisticRegression(
            C=c, solver="liblinear", dual=not start, tol=0.1 if not start else 1e-3, random_state=0
        )
        *learned, reliance = model.fit(features, wanted).coef_[0]
        trust = len(rows) / (len(rows) + _TURNS_TO_TRUST) if start else 1
        kept = 1 - trust + trust * reliance
        weights[:, head] *= kept
        weights[columns, head] += trust * np.array(learned)
        biases[head] = kept * biases[head] + trust * model.intercept_[0]
    return weights, biases


def _factors(cooccurrences: csr_array) -> tuple[Floats32, Floats32]:
    """Row and column vectors of a co-occurrence matrix, from the SVD of its positive pointwise mutual information."""
    factors = np.zeros((2, cooccurrences.shape[0], DIMENSIONS), np.float32)
    table = cooccurrences.tocoo()
    if table.nnz:
        expected = table.sum(1)[table.row] * table.sum(0)[table.col] / table.sum()
        table.data = np.maximum(0, np.log(table.data / expected)) * (table.data > 1)
        table.eliminate_zeros()
    if table.nnz:
        rows, values, columns = randomized_svd(table.tocsr(), DIMENSIONS + 1, n_iter=2, random_state=0)
        # The first component only tells frequent words from rare ones.
        factors[:, :, : len(values) - 1] = np.array([rows, columns.T])[:, :, 1:] * np.sqrt(values[1:])
    return factors[0], factors[1]
