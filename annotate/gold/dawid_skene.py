"""How far to believe each annotator, estimated from the ratings alone (Dawid and Skene, 1979)."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from qads.annotate.ratings import Ratings
from qads.dataset.arrays import Floats, Ints

_ITERATIONS = 50
# Each row of an annotator's confusion table starts as this many ratings at their overall accuracy. A rare label,
# such as a long distance, is then judged by the annotator's general care rather than by two or three cases.
_PRIOR_RATINGS = 20
_PRIOR_ACCURACY = 0.8


class Reliability:
    """A confusion table for each annotator, fitted by expectation-maximisation.

    The true label of an item is taken to be one that somebody gave, so a unanimous rating is never overruled.
    Only the cells that then occur are kept: whole tables of distance by distance would not fit in memory.
    """

    def __init__(self, ratings: Ratings, annotators: Mapping[str, int]) -> None:
        self._annotators, self._codes = annotators, {label: code for code, label in enumerate(ratings.labels)}
        size = max(1, len(ratings.labels))
        shape = max(1, len(annotators)), size, size

        # A candidate is a label that an item was given. Each is weighed against every rating of its item.
        item, truth = np.divmod(np.unique(ratings.item * size + ratings.label), size)
        raters = ratings.raters[item]
        candidate = np.repeat(np.arange(len(item)), raters)
        first_row = (np.cumsum(ratings.raters) - ratings.raters)[item]
        row = (first_row - (np.cumsum(raters) - raters))[candidate] + np.arange(len(candidate))
        places = np.ravel_multi_index((ratings.annotator[row], truth[candidate], ratings.label[row]), shape)
        cells, cell = np.unique(places, return_inverse=True)
        by, true, given = map(np.asarray, np.unravel_index(cells, shape))

        posterior = _sums(candidate, 1.0 * (ratings.label[row] == truth[candidate])) / raters
        for _ in range(_ITERATIONS):
            # M step: the labels' prior and the confusion tables.
            frequency = _sums(truth, posterior, size) + 1
            prior = frequency / frequency.sum()
            confusion = _confusion(_sums(cell, posterior[candidate]), by, true, given, prior)
            # E step: a softmax over each item's candidates.
            score = np.log(prior[truth]) + _sums(candidate, np.log(confusion)[cell])
            best = np.full(len(ratings.raters), -np.inf)
            np.maximum.at(best, item, score)
            weight = np.exp(score - best[item])
            before, posterior = posterior, weight / _sums(item, weight)[item]
            if np.abs(posterior - before).max(initial=0) < 1e-4:
                break
        self._log_prior = np.log(prior).tolist()
        self._log_confusion = dict(zip(zip(by.tolist(), true.tolist(), given.tolist()), np.log(confusion).tolist()))

    def support(self, votes: Mapping[str, Hashable]) -> dict[Any, float]:
        """From each annotator's label for one of the fitted items, the probability that each label is the true one."""
        labels = list(dict.fromkeys(votes.values()))
        if len(labels) < 2:
            return dict.fromkeys(labels, 1.0)
        ratings = [(self._annotators[by], self._codes[label]) for by, label in votes.items()]
        scores = [
            self._log_prior[true] + sum(self._log_confusion[by, true, given] for by, given in ratings)
            for true in map(self._codes.__getitem__, labels)
        ]
        weights = [math.exp(score - max(scores)) for score in scores]
        return {label: weight / sum(weights) for label, weight in zip(labels, weights)}


def _confusion(counts: Floats, by: Ints, true: Ints, given: Ints, prior: Floats) -> Floats:
    """For each cell, the probability that this annotator gives this label when that one is true."""
    right = true == given
    accuracy = (_sums(by, counts * right) + _PRIOR_RATINGS * _PRIOR_ACCURACY) / (_sums(by, counts) + _PRIOR_RATINGS)
    usual = np.where(right, accuracy[by], (1 - accuracy[by]) * prior[given] / np.maximum(1 - prior[true], 1e-9))
    row = by * len(prior) + true
    return (counts + _PRIOR_RATINGS * usual) / (_sums(row, counts)[row] + _PRIOR_RATINGS)


def _sums(group: Ints, values: Floats, groups: int = 0) -> Floats:
    return np.bincount(group, values, groups).astype(float, copy=False)
