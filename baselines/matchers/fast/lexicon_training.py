"""Learning the lexicon: logistic regressions for the kinds of turn, and SVDs of which words go together."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from qads.baselines.matchers.fast import lexicon as kinds
from qads.baselines.matchers.fast.cues import CHANNELS, learn_cues
from qads.baselines.matchers.fast.lexicon import BITS, DIMENSIONS, KINDS, Grams, Lexicon, frequent_grams
from qads.baselines.matchers.fast.network import Floats
from qads.baselines.matchers.fast.turns import Truth, Turns
from qads.baselines.ngrams import Indices

Mask = NDArray[np.bool_]

_FREQUENT = 8
_MOST_VECTORS = 10_000
# A linear model learned from this many turns weighs as much as the one that it started from.
_TURNS_TO_TRUST = 300


def learn_lexicon(grams: Grams, turns: Turns, truth: Truth, chosen: Mask, start: Lexicon | None) -> Lexicon:
    """From the chosen turns alone. With `start`, its word vectors stay and its linear models are adjusted."""
    weights, biases = _linear_models(grams.counts, _targets(turns, truth), chosen, start)
    rows = np.flatnonzero(chosen)
    blank = np.zeros((2**BITS, CHANNELS), np.float32)
    cues = learn_cues(start.cues if start else blank, *grams.by_symbol(), truth.asks, rows)
    if start:
        return start._replace(weights=weights, biases=biases, cues=cues)
    seen = np.bincount((grams.singles + grams.doubles)[rows].indices, minlength=2**BITS)
    rarity = np.log((chosen.sum() + 2) / (seen + 1)).astype(np.float32)
    frequent = np.sort(np.argsort(-seen, kind="stable")[: min(_MOST_VECTORS, np.sum(seen >= _FREQUENT))])
    present = frequent_grams(grams, frequent)

    previous, following = turns.neighbours[:2]
    near = previous + following
    topic, _ = _factors(present[rows].T @ ((near + near @ near) @ present)[rows])
    answers = np.flatnonzero(chosen & (truth.answers >= 0))
    asking, answering = _factors(present[truth.answers[answers]].T @ present[answers])
    return Lexicon(
        weights, biases, cues, rarity, frequent, np.hstack([topic, asking, answering]) * rarity[frequent, None]
    )


def _targets(turns: Turns, truth: Truth) -> dict[int, tuple[Mask, Mask, float]]:
    """For each kind: which turns are of it, which turns it is learned from, and how lightly it is regularised."""
    answers = truth.answers >= 0
    first = np.zeros(turns.count, bool)
    first[np.unique(truth.answers, return_index=True)[1]] = True
    first &= answers
    received = np.bincount(truth.answers[answers], minlength=turns.count)
    every = np.ones(turns.count, bool)
    return {
        kinds.ASKS: (truth.asks, every, 3),
        kinds.ANSWERS: (answers, ~truth.asks, 0.5),
        kinds.OPENS_ANSWER: (first, ~truth.asks, 0.5),
        kinds.CONTINUES_ANSWER: (answers & ~first, ~truth.asks, 0.5),
        kinds.FIRST_OF_ANSWER: (first, answers, 0.5),
        kinds.GETS_ANSWER: (received > 0, truth.asks, 0.3),
        kinds.GETS_MANY: (received > 1, truth.asks, 0.3),
        kinds.RESPONDS: (~turns.by_opener, every, 1),
        kinds.OPENER_ASKS: (truth.asks, turns.by_opener, 3),
        kinds.RESPONDER_ASKS: (truth.asks, ~turns.by_opener, 3),
    }


def _linear_models(
    counts: csr_array, targets: dict[int, tuple[Mask, Mask, float]], chosen: Mask, start: Lexicon | None
) -> tuple[Floats, Floats]:
    weights = start.weights.copy() if start else np.zeros((2**BITS, KINDS), np.float32)
    biases = start.biases.copy() if start else np.zeros(KINDS, np.float32)
    merged = counts[np.flatnonzero(chosen)].astype(float)
    merged.sum_duplicates()
    merged.eliminate_zeros()
    known = merged @ weights + biases
    columns: Indices = np.flatnonzero(np.bincount(merged.indices) > 1)
    merged = merged[:, columns]
    for kind, (true, among, strength) in targets.items():
        rows = np.flatnonzero(among[chosen])
        wanted = true[chosen][rows]
        if wanted.all() or not wanted.any():
            continue
        # What is already known is one more feature, so the new weights need only say where it is wrong.
        features = hstack([merged[rows], csr_array(known[rows, kind, None])], format="csr")
        model = LogisticRegression(
            C=strength, solver="liblinear", dual=not start, tol=0.1 if not start else 1e-3, random_state=0
        )
        *learned, reliance = model.fit(features, wanted).coef_[0]
        trust = len(rows) / (len(rows) + _TURNS_TO_TRUST) if start else 1
        kept = 1 - trust + trust * reliance
        weights[:, kind] *= kept
        weights[columns, kind] += trust * np.array(learned)
        biases[kind] = kept * biases[kind] + trust * model.intercept_[0]
    return weights, biases


def _factors(together: csr_array) -> tuple[Floats, Floats]:
    """Vectors for the rows and columns of a table of counts, whose products follow its positive mutual information."""
    factors = np.zeros((2, together.shape[0], DIMENSIONS), np.float32)
    table = together.tocoo()
    if table.nnz:
        expected = table.sum(1)[table.row] * table.sum(0)[table.col] / table.sum()
        table.data = np.maximum(0, np.log(table.data / expected)) * (table.data > 1)
        table.eliminate_zeros()
    if table.nnz:
        rows, values, columns = randomized_svd(table.tocsr(), DIMENSIONS + 1, n_iter=2, random_state=0)
        # The first component only tells frequent words from rare ones.
        factors[:, :, : len(values) - 1] = np.array([rows, columns.T])[:, :, 1:] * np.sqrt(values[1:])
    return factors[0], factors[1]
