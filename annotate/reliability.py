"""How far to believe each annotator, estimated from the ratings alone (Dawid and Skene, 1979)."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.annotate.ratings import Ratings
from qads.dataset.resampling import Floats

_ROUNDS = 50
# Each row of an annotator's confusion table starts as this many ratings at their overall accuracy. A rare label,
# such as a long distance, is then judged by the annotator's general care rather than by two or three cases.
_PRIOR_RATINGS = 20
_PRIOR_ACCURACY = 0.8


class Reliability:
    """A confusion table for each annotator, fitted by expectation-maximisation.

    The true label of an item is taken to be one that somebody gave, so a unanimous rating is never overruled.
    """

    def __init__(self, ratings: Ratings, annotators: Mapping[str, int]) -> None:
        self._annotators, self._codes = annotators, {label: code for code, label in enumerate(ratings.labels)}
        size = max(1, len(ratings.labels))

        # A candidate is a label that an item was given. Each is weighed against every rating of its item.
        candidates = np.unique(ratings.item * size + ratings.label)
        item, truth = np.divmod(candidates, size)
        raters = ratings.raters[item]
        candidate = np.repeat(np.arange(len(candidates)), raters)
        first_row = (np.cumsum(ratings.raters) - ratings.raters)[item]
        row = (first_row - (np.cumsum(raters) - raters))[candidate] + np.arange(len(candidate))
        cell = (ratings.annotator[row] * size + truth[candidate]) * size + ratings.label[row]

        belief = np.bincount(candidate, ratings.label[row] == truth[candidate], len(candidates)) / raters
        for _ in range(_ROUNDS):
            frequency = np.bincount(truth, belief, size) + 1.0
            counts = np.bincount(cell, belief[candidate], len(annotators) * size**2).reshape(-1, size, size)
            self._log_prior = np.log(frequency / frequency.sum())
            self._log_confusion = np.log(_smoothed(counts, frequency))
            score = self._log_prior[truth] + np.bincount(candidate, self._log_confusion.ravel()[cell], len(candidates))
            best = np.full(len(ratings.raters), -np.inf)
            np.maximum.at(best, item, score)
            weight = np.exp(score - best[item])
            before, belief = belief, weight / np.bincount(item, weight)[item]
            if np.abs(belief - before).max(initial=0) < 1e-4:
                break

    def support(self, votes: Mapping[str, Hashable]) -> dict[Any, float]:
        """From each annotator's label for one item, the probability that each of those labels is the true one."""
        given = list(dict.fromkeys(votes.values()))
        if len(given) < 2:
            return dict.fromkeys(given, 1.0)
        truths = [self._codes[label] for label in given]
        score = self._log_prior[truths] + sum(
            self._log_confusion[self._annotators[by], truths, self._codes[label]] for by, label in votes.items()
        )
        weight = np.exp(score - score.max())
        return dict(zip(given, (weight / weight.sum()).tolist()))


def _smoothed(counts: NDArray[Any], frequency: NDArray[Any]) -> Floats:
    """From counts by annotator, true label and given label, the chance of each given label."""
    right, total = np.trace(counts, axis1=1, axis2=2), counts.sum(axis=(1, 2))
    accuracy = ((right + _PRIOR_RATINGS * _PRIOR_ACCURACY) / (total + _PRIOR_RATINGS))[:, None, None]
    same = np.eye(len(frequency))
    mistakes = (1 - same) * frequency / np.maximum(frequency.sum() - frequency, 1)[:, None]
    smoothed = counts + _PRIOR_RATINGS * (accuracy * same + (1 - accuracy) * mistakes)
    return smoothed / smoothed.sum(axis=2, keepdims=True)
