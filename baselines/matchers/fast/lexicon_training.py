"""Training the lexicon: classifiers of turns, and n-gram vectors from SVDs of PPMI matrices."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from qads.baselines.matchers.fast.cues import Rows, fit_cues, untrained_cues
from qads.baselines.matchers.fast.lexicon import BITS, DIMENSIONS, Head, Lexicon, Ngrams, row_numbers, shortened
from qads.baselines.matchers.fast.turns import Gold, Turns
from qads.dataset.arrays import Bools, Floats, Floats32, Ints

_MIN_COUNT, _MIN_COUNT_FOR_VECTOR = 3, 8
_MAX_VECTORS = 8_000
# A linear model trained on this many turns weighs as much as the one that it started from.
_TURNS_TO_TRUST = 100
_QUESTION_HEADS = [Head.ASKS, Head.OPENER_ASKS, Head.RESPONDER_ASKS, Head.IS_Q]
# The inverse regularisation strength of each head's logistic regression, and its weight in the loss of the CNN.
_C, _LOSS_WEIGHTS = np.full(len(Head), 0.2), np.full(len(Head), 0.5, np.float32)
_C[[Head.IS_Q, Head.PROBLEM, Head.RITUAL]], _C[[Head.ASKS, Head.OPENER_ASKS, Head.RESPONDER_ASKS]] = 0.8, 1.5
_LOSS_WEIGHTS[[*_QUESTION_HEADS, Head.PROBLEM]] = 1


def fit_lexicon(ngrams: Ngrams, turns: Turns, gold: Gold, chosen: Bools, start: Lexicon | None) -> Lexicon:
    """From the chosen turns alone. With `start`, its vectors stay and its classifiers are fine-tuned."""
    lexicon = start or _untrained(ngrams, turns, gold, chosen)
    buckets = shortened(ngrams.buckets, len(lexicon.known))
    frequent = np.bincount(buckets[chosen[turns.symbols.owners]].ravel(), minlength=len(lexicon.known)) >= _MIN_COUNT
    frequent[0] = False
    known = lexicon.known | frequent
    numbers = row_numbers(known)
    rows, size = numbers[buckets], int(known.sum()) + 1

    def with_new_rows(table: Floats32) -> Floats32:
        grown = np.zeros((size, table.shape[1]), np.float32)
        grown[numbers[lexicon.known]] = table[1:]
        return grown

    targets, masks = _targets(turns, gold)
    masks &= chosen[:, None]
    # A head is trained only if it has examples of both kinds.
    masks &= (targets & masks).any(0) & (~targets & masks).any(0)
    weights, biases = with_new_rows(lexicon.weights), lexicon.biases.copy()
    if masks[:, Head.NARROW_CONVENTION].any() and not start:
        narrow, wide = ((chosen & side)[turns.symbols.owners] for side in (~gold.problems_known, gold.problems_known))
        weights[:, Head.NARROW_CONVENTION] = _log_ratios(rows[narrow], rows[wide], size)
    masks[:, Head.NARROW_CONVENTION] = False
    _fit_linear(weights, biases, ngrams.counts(rows, size), targets, masks, fine_tuning=start is not None)
    cues = lexicon.cues._replace(table=with_new_rows(lexicon.cues.table))
    cues = fit_cues(cues, rows, ngrams.bounds, targets, masks * _LOSS_WEIGHTS, np.flatnonzero(chosen))
    return replace(lexicon, known=known, weights=weights, biases=biases, cues=cues)


def _targets(turns: Turns, gold: Gold) -> tuple[Bools, Bools]:
    """A column for each head: its targets, and the turns that it is trained on."""
    answers, asks = gold.answers >= 0, gold.asks & ~gold.problems
    first = np.zeros(turns.count, bool)
    first[np.unique(gold.answers, return_index=True)[1]] = True
    first &= answers
    received = np.bincount(gold.answers[answers], minlength=turns.count)
    # How many more questions the asker has put between a question and its answer.
    by_opener, by_others = np.cumsum(gold.asks & turns.by_opener), np.cumsum(gold.asks & ~turns.by_opener)
    asked_since = np.where(turns.by_opener, by_others - by_others[gold.answers], by_opener - by_opener[gold.answers])
    every = np.ones(turns.count, bool)
    heads = {
        Head.ASKS: (asks, every),
        Head.ANSWERS: (answers, ~gold.asks),
        Head.OPENS_ANSWER: (first, ~gold.asks),
        Head.CONTINUES_ANSWER: (answers & ~first, ~gold.asks),
        Head.FIRST_OF_ANSWER: (first, answers),
        Head.GETS_ANSWER: (received > 0, gold.asks),
        Head.GETS_MANY: (received > 1, gold.asks),
        Head.RESPONDS: (~turns.by_opener, every),
        Head.OPENER_ASKS: (asks, turns.by_opener),
        Head.RESPONDER_ASKS: (asks, ~turns.by_opener),
        Head.IS_Q: (gold.asks, gold.problems_known if gold.problems_known.any() else every),
        Head.PROBLEM: (gold.problems, gold.problems_known & ~asks),
        Head.RITUAL: (gold.rituals, gold.problems_known & gold.asks),
        Head.ALSO_ANSWERS: (answers, gold.asks & gold.link_known),
        Head.RESPONDER_ANSWERS: (answers, ~turns.by_opener & gold.link_known),
        Head.ANSWERS_PROBLEM: (gold.problems[gold.answers], answers & gold.problems_known),
        Head.ANSWERS_OLDER_QUESTION: (asked_since > 0, answers),
        Head.NARROW_CONVENTION: (~gold.problems_known, every),
    }
    targets, masks = np.array([heads[head] for head in Head]).transpose(1, 2, 0)
    return np.ascontiguousarray(targets), np.ascontiguousarray(masks)


def _log_ratios(ones: Rows, others: Rows, size: int) -> Floats:
    """Naive Bayes weights, soft-thresholded so that only n-grams that are clearly typical of one side count.

    A logistic regression would settle for the length of turns and the like, and claim chats of any new domain.
    """
    counts, other_counts = (np.bincount(rows.ravel(), minlength=size) for rows in (ones, others))
    ratios: Floats = np.log((counts + 0.5) / (other_counts * ones.size / others.size + 0.5))
    ratios[0] = 0
    return ratios - ratios.clip(-1, 1)


def _fit_linear(
    weights: Floats32, biases: Floats32, counts: csr_array, targets: Bools, masks: Bools, *, fine_tuning: bool
) -> None:
    """Update `weights` and `biases` by a logistic regression for each head."""
    prior_logits = counts @ weights + biases
    counts = counts.astype(float)
    counts.data[counts.indices == 0] = 0
    counts.sum_duplicates()
    counts.eliminate_zeros()
    for head in np.flatnonzero(masks.any(0)):
        rows = np.flatnonzero(masks[:, head])
        features, trust = counts[rows], 1.0
        if fine_tuning:
            # The old logit is one more feature, so the new weights need only say where it is wrong.
            features = hstack([features, csr_array(prior_logits[rows, head, None])], format="csr")
            trust = len(rows) / (len(rows) + _TURNS_TO_TRUST)
        # The dual solver is the quicker, but does not converge with a feature as large as that logit.
        tolerance = 1e-3 if fine_tuning else 0.5
        model = LogisticRegression(
            C=_C[head], solver="liblinear", dual=not fine_tuning, tol=tolerance, max_iter=1000, random_state=0
        )
        # Long repeated turns with differing labels keep it from converging. The networks need only a rough fit.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learned = model.fit(features, targets[rows, head]).coef_[0]
        kept = 1 - trust + trust * learned[-1] if fine_tuning else 0
        weights[:, head] = kept * weights[:, head] + trust * learned[: len(weights)]
        biases[head] = kept * biases[head] + trust * model.intercept_[0]


def _untrained(ngrams: Ngrams, turns: Turns, gold: Gold, chosen: Bools) -> Lexicon:
    """A lexicon with its IDF and vectors, and classifiers that know no n-gram."""
    rows = np.flatnonzero(chosen)
    seen = np.bincount((ngrams.unigrams + ngrams.bigrams)[rows].indices, minlength=ngrams.unigrams.shape[1])
    rarity = np.log((len(rows) + 2) / (seen + 1)).astype(np.float32)
    frequent = np.sort(np.argsort(-seen, kind="stable")[: min(_MAX_VECTORS, np.sum(seen >= _MIN_COUNT_FOR_VECTOR))])
    present = ngrams.among(frequent)

    def cooccurrences(left: Ints, right: Ints) -> csr_array:
        return present[left].T.tocsr() @ present[right]

    followed, twice = rows[turns.remaining[rows] > 0], rows[turns.remaining[rows] > 1]
    near = cooccurrences(np.r_[followed, twice], np.r_[followed + 1, twice + 2]) + cooccurrences(rows, rows)
    topic, _ = _factors(near + near.T)
    answers = np.flatnonzero(chosen & (gold.answers >= 0))
    asking, answering = _factors(cooccurrences(gold.answers[answers], answers))
    vectors = np.hstack([topic, asking, answering]) * rarity[frequent, None]
    weights, biases = np.zeros((1, len(Head)), np.float32), np.zeros(len(Head), np.float32)
    return Lexicon(np.zeros(2**BITS, bool), weights, biases, untrained_cues(1, len(Head)), rarity, frequent, vectors)


def _factors(cooccurrences: csr_array) -> tuple[Floats32, Floats32]:
    """Row and column vectors of a co-occurrence matrix, from the SVD of its positive pointwise mutual information."""
    factors = np.zeros((2, cooccurrences.shape[0], DIMENSIONS), np.float32)
    table = cooccurrences.tocoo()
    if table.nnz:
        expected = cooccurrences.sum(1)[table.row] * cooccurrences.sum(0)[table.col] / table.data.sum()
        table.data = np.maximum(0, np.log(table.data / expected)) * (table.data > 1)
        table.eliminate_zeros()
    if table.nnz:
        rows, values, columns = randomized_svd(
            table.tocsr().astype(np.float32), DIMENSIONS + 1, n_iter=2, random_state=0
        )
        # The first component only tells frequent words from rare ones.
        factors[:, :, : len(values) - 1] = np.array([rows, columns.T])[:, :, 1:] * np.sqrt(values[1:])
    return factors[0], factors[1]
