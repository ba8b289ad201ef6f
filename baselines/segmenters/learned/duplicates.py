"""The learned segmenter's second step: find the clauses that duplicate another, and choose which of them is kept."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from qads.baselines.model import Arrays
from qads.baselines.segmenters.learned.features.duplicates import keep_features, pair_features
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.linear import Linear, fit_scaler, sigmoid, standardise
from qads.baselines.segmenters.similarity import drop_duplicates
from qads.dataset.arrays import Floats, Ints
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, Tag

_THRESHOLD = 0.5


class DuplicateFinder(NamedTuple):
    scaler: Floats
    classifier: Linear
    ranker: Linear

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling]) -> Self:
        tables, labels, differences = [], [], []
        for post, gold in zip(posts, golds):
            kept, (first, second) = np.array(kept_clauses(gold)), _pairs(gold.tags)
            tables.append(as_matrix(pair_features(post, gold.tags, first, second)))
            labels.append(kept[first] == kept[second])
            clauses = as_matrix(keep_features(post, gold.tags))
            differences.append((clauses[kept] - clauses)[kept != post.position])
        rows, better = np.vstack(tables), np.vstack(differences)
        scaler = fit_scaler(rows)
        return cls(
            scaler,
            Linear.fit(standardise(rows, scaler), np.concatenate(labels), C=0.1),
            Linear.fit(np.vstack([better, -better]), np.repeat([True, False], len(better)), C=1.5),
        )

    def find(self, post: PostFeatures, tags: Sequence[Tag | None]) -> tuple[list[Link], Floats]:
        """The duplicates, and for each clause the probability that it is rightly kept."""
        first, second = _pairs(tags)
        if not len(first):
            return [], np.ones(len(tags))
        rows = standardise(as_matrix(pair_features(post, tags, first, second)), self.scaler)
        same = np.zeros((len(tags), len(tags)))
        same[first, second] = same[second, first] = sigmoid(self.classifier.logits(rows))
        priority = self.ranker.logits(as_matrix(keep_features(post, tags))).round(6)
        # A clause that is kept though it is over the threshold asks something else, and is not in doubt.
        confidence = 1 - (same * (same <= _THRESHOLD) * sigmoid(priority - priority[:, None])).max(axis=1)
        return drop_duplicates(post.clauses, tags, same, _THRESHOLD, priority.tolist()), confidence

    def arrays(self) -> Arrays:
        return {"repeat_scale": self.scaler, **self.classifier.arrays("repeats"), **self.ranker.arrays("stays")}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["repeat_scale"], Linear.of_arrays(arrays, "repeats"), Linear.of_arrays(arrays, "stays"))


def _pairs(tags: Sequence[Tag | None]) -> tuple[Ints, Ints]:
    tag = np.array(tags)
    first, second = np.nonzero(np.triu((tag[:, None] == tag) & (tag != "O"), 1))
    return first, second
