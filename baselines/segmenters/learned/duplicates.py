"""The learned segmenter's second step: find the clauses that duplicate another, and choose which of them is kept."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from qads.baselines.model import Arrays
from qads.baselines.segmenters.clauses import QUESTION_TYPES, Clause
from qads.baselines.segmenters.learned.classifier import Classifier, Examples, Ngrams
from qads.baselines.segmenters.learned.features.duplicates import (
    keep_features,
    pair_features,
    same_tag_pairs,
    shared_and_differing_units,
    wider_keep_features,
    wider_pair_features,
)
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.learned.thresholds import thresholds_for
from qads.baselines.segmenters.linear import Linear, sigmoid
from qads.baselines.segmenters.similarity import drop_duplicates
from qads.dataset.arrays import Floats, Ints
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, Tag

# Of two duplicates, the one that is more surely tagged is kept, other things being equal.
_CONFIDENCE_WEIGHT = 3
# Two contexts with less in common are not compared, and nor are clauses farther apart, unless one is in the title.
_LEAST_COSINE, _FARTHEST = 0.15, 60


class DuplicateFinder(NamedTuple):
    classifier: Classifier
    ranker: Linear

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling], seed: int) -> Self:
        examples, labels, differences = [], [], []
        for post, gold in zip(posts, golds):
            kept, (first, second) = np.array(kept_clauses(gold)), _pairs(post, gold.tags)
            examples.append(_examples(post, gold.tags, first, second))
            labels.append(kept[first] == kept[second])
            clauses = _keep_rows(post, gold.tags)
            differences.append((clauses[kept] - clauses)[kept != post.position])
        better = np.vstack(differences)
        return cls(
            Classifier.fit(examples, np.concatenate(labels), C=0.03, epochs=14, seed=seed),
            Linear.fit(np.vstack([better, -better]), np.repeat([True, False], len(better)), C=1),
        )

    def find(self, post: PostFeatures, tags: Sequence[Tag | None], confidence: Floats) -> tuple[list[Link], Floats]:
        """The duplicates, and `confidence` in each clause's tag times the probability that it is rightly kept."""
        first, second = _pairs(post, tags)
        if not len(first):
            return [], confidence
        same = np.zeros((len(tags), len(tags)))
        probabilities = self.classifier.probabilities(_examples(post, tags, first, second))
        reworded = [tags[i] == "Q" and _ask_alike(post.clauses[i], post.clauses[j]) for i, j in zip(first, second)]
        same[first, second] = same[second, first] = np.maximum(probabilities, reworded)
        thresholds = thresholds_for(post)
        margin = same - np.where(np.array(tags) == "Q", thresholds.duplicate_question, thresholds.duplicate_context)
        priority = self.ranker.logits(_keep_rows(post, tags)) + _CONFIDENCE_WEIGHT * np.log(confidence.clip(1e-6))
        priority = priority.round(6)
        # A clause that is kept though it is over the threshold asks something else, and is not in doubt.
        rightly_kept = 1 - (same * (margin <= 0) * sigmoid(priority - priority[:, None])).max(axis=1)
        return drop_duplicates(post.clauses, tags, margin, 0, priority.tolist()), confidence * rightly_kept

    def arrays(self) -> Arrays:
        return {**self.classifier.arrays("duplicate"), **self.ranker.arrays("keep")}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(Classifier.of_arrays(arrays, "duplicate"), Linear.of_arrays(arrays, "keep"))


def _ask_alike(first: Clause, second: Clause) -> bool:
    """Whether they ask for one kind of answer about the same things, as "How do I pay?" and "How can I pay?" do."""
    return bool(first.topic and first.cues & second.cues & QUESTION_TYPES) and first.topic.keys() == second.topic.keys()


def _pairs(post: PostFeatures, tags: Sequence[Tag | None]) -> tuple[Ints, Ints]:
    first, second = same_tag_pairs(tags)
    related = (np.array(tags)[first] == "Q") | (post.cosine[first, second] > _LEAST_COSINE)
    compared = related & ((second - first <= _FARTHEST) | post.in_title[first])
    return first[compared], second[compared]


def _examples(post: PostFeatures, tags: Sequence[Tag | None], first: Ints, second: Ints) -> Examples:
    features = pair_features(post, tags, first, second) | wider_pair_features(post, tags, first, second)
    questions, rows = features["questions"], np.arange(len(first))
    shared, differing = shared_and_differing_units(post, first, second)
    return Examples(
        as_matrix(features),
        np.column_stack([np.full(len(rows), 0.7), 0.7 * questions]),
        [Ngrams(shared, rows, 1.0 * questions), Ngrams(differing, rows, 1.0 * questions)],
    )


def _keep_rows(post: PostFeatures, tags: Sequence[Tag | None]) -> Floats:
    return as_matrix(keep_features(post, tags) | wider_keep_features(post, tags))
