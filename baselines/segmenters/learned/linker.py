"""The learned segmenter's third step: link each question to the clauses that it needs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from qads.baselines.segmenters.base import candidate_links, top_links
from qads.baselines.segmenters.learned.classifier import Classifier, Examples, Ngrams
from qads.baselines.segmenters.learned.features.links import TaggedPost, link_features
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.learned.features.wider_links import wider_link_features
from qads.baselines.segmenters.learned.thresholds import thresholds_for
from qads.baselines.segmenters.similarity import stand_apart
from qads.dataset.arrays import Bools, Floats, Ints
from qads.schemas.records import Labelling
from qads.schemas.rules import Link

# Only the opening clauses of a post are linked over a longer distance. It bounds time and memory.
_FARTHEST, _OPENING = 60, 10


class Linker(NamedTuple):
    classifier: Classifier

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling], seed: int) -> Self:
        examples, labels = [], []
        for post, gold in zip(posts, golds):
            (source, target), links = _candidates(gold), set(gold.links)
            examples.append(_examples(TaggedPost(post, gold), source, target))
            labels += [link in links for link in zip(source.tolist(), target.tolist())]
        return cls(Classifier.fit(examples, np.array(labels), C=0.01, epochs=7, seed=seed))

    def link(self, post: PostFeatures, labelling: Labelling, confidence: Floats) -> tuple[list[Link], list[float]]:
        """The links, and each clause's score. `confidence` is the probability that it was rightly tagged and kept."""
        source, target = _candidates(labelling)
        if not len(source):
            return [], confidence.round(3).tolist()
        tagged, thresholds = TaggedPost(post, labelling), thresholds_for(post)
        probabilities = self.classifier.probabilities(_examples(tagged, source, target))
        taken = probabilities * confidence[source] * confidence[target] > thresholds.link
        for row in np.flatnonzero(taken & tagged.is_question[source]):
            earlier, later = post.clauses[source[row]], post.clauses[target[row]]
            apart = post.learned_cue["changes_subject"][target[row]] or stand_apart(earlier, later)
            taken[row] = probabilities[row] > thresholds.question_link and not apart
        links = zip(source[taken].tolist(), target[taken].tolist())
        weights = dict(zip(links, probabilities[taken].tolist()))
        return top_links(weights), clause_scores(confidence, source, probabilities, taken)


def clause_scores(confidence: Floats, source: Ints, probabilities: Floats, taken: Bools) -> list[float]:
    """The probability that a clause is rightly tagged and kept, times the mean of that for its candidate links."""
    error = np.bincount(source, np.where(taken, 1 - probabilities, probabilities), len(confidence))
    candidates = np.bincount(source, minlength=len(confidence))
    return (confidence * (1 - error / np.maximum(candidates, 1))).round(3).tolist()


def _candidates(labelling: Labelling) -> tuple[Ints, Ints]:
    source, target = candidate_links(labelling)
    near = (np.abs(source - target) <= _FARTHEST) | (np.minimum(source, target) < _OPENING)
    return source[near], target[near]


def _examples(tagged: TaggedPost, source: Ints, target: Ints) -> Examples:
    from_question, ones, ngrams = tagged.is_question[source], np.ones(len(source)), tagged.post.ngrams
    return Examples(
        as_matrix(link_features(tagged, source, target) | wider_link_features(tagged, source, target)),
        np.column_stack([0.6 * ones, 0.7 * from_question, 0.4 * tagged.post.is_english[target]]),
        [
            Ngrams(ngrams, source, 5.0 * ~from_question),
            Ngrams(ngrams, target, 4 * ones),
            Ngrams(ngrams, target, 4.0 * from_question),
            Ngrams(ngrams, source, 4.0 * from_question),
            Ngrams(ngrams, source, 4.0 * (target - source == 1)),
            Ngrams(ngrams, target, 4.0 * (target - source == 1)),
        ],
    )
