"""The learned segmenter's first step: tag each clause, from its cues, its n-grams and its neighbours."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from qads.baselines.model import Arrays
from qads.baselines.segmenters.learned.classifier import Classifier, Examples, Ngrams
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.learned.features.tags import tag_features, wider_tag_features
from qads.baselines.segmenters.learned.thresholds import thresholds_for
from qads.dataset.arrays import Floats
from qads.schemas.records import Labelling
from qads.schemas.rules import Tag

_LANGUAGES = ("chinese", "english")
_CLAUSES_TO_LEARN_A_LANGUAGE = 100
_RULE_CONFIDENCE = 0.9
# A post's only question is surer than its wording says. At its own probability, no context would be linked to it.
_ONLY_QUESTION_CONFIDENCE = 0.8


class Detector(NamedTuple):
    question: Classifier
    pleasantry: Classifier
    languages: frozenset[str]  # Those that it saw enough of. The rules tag any other.

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling], seed: int) -> Self:
        examples = [_examples(post) for post in posts]
        tags = np.array([tag for gold in golds for tag in gold.tags])
        seen = Counter(clause.lexicon.name for post in posts for clause in post.clauses)
        return cls(
            Classifier.fit(examples, tags == "Q", C=0.03, epochs=12, seed=seed),
            Classifier.fit(examples, tags == "O", C=0.05, epochs=8, seed=seed),
            frozenset(name for name in seen if seen[name] >= _CLAUSES_TO_LEARN_A_LANGUAGE),
        )

    def tag(self, post: PostFeatures) -> tuple[list[Tag], Floats]:
        """The tag of each clause, and the probability that it is right."""
        examples = _examples(post)
        question = _mean_of_copies(post, self.question.probabilities(examples))
        pleasantry = _mean_of_copies(post, self.pleasantry.probabilities(examples))
        context = (1 - question - pleasantry).clip(0)
        learned = np.array([clause.lexicon.name in self.languages for clause in post.clauses])
        thresholds = thresholds_for(post)
        tags = np.where(question > thresholds.question, "Q", np.where(pleasantry > context, "O", "C"))
        tags = np.where(learned, tags, post.rule_tags)
        if "Q" not in tags:
            doubtful = learned & ((question > thresholds.only_question) | (post.rule_tags == "Q"))
            if doubtful.any():
                best = np.where(doubtful, question, -1).argmax()
                tags[best], question[best] = "Q", max(question[best], _ONLY_QUESTION_CONFIDENCE)
        confidence = np.where(tags == "Q", question, np.maximum(context, pleasantry))
        return tags.tolist(), np.where(learned, confidence, _RULE_CONFIDENCE)

    def arrays(self) -> Arrays:
        known = np.array([name in self.languages for name in _LANGUAGES])
        return {**self.question.arrays("question"), **self.pleasantry.arrays("pleasantry"), "languages": known}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        known = frozenset(name for name, learned in zip(_LANGUAGES, arrays["languages"], strict=True) if learned)
        return cls(Classifier.of_arrays(arrays, "question"), Classifier.of_arrays(arrays, "pleasantry"), known)


def _mean_of_copies(post: PostFeatures, probabilities: Floats) -> Floats:
    """Clauses with the same words get the same tag, or the one could not be dropped for the other."""
    _, copy_of = np.unique([" ".join(clause.units) for clause in post.clauses], return_inverse=True)
    return (np.bincount(copy_of, probabilities) / np.bincount(copy_of))[copy_of].round(6)


def _examples(post: PostFeatures) -> Examples:
    ones, continues = np.ones(len(post.clauses)), np.append(np.diff(post.sentence) == 0, False)
    return Examples(
        as_matrix(tag_features(post) | wider_tag_features(post)),
        np.column_stack([0.6 * ones, 0.6 * post.is_english]),
        [
            Ngrams(post.ngrams, post.position, 7 * ones),
            Ngrams(post.ngrams, post.position, 6.0 * continues),
            Ngrams(post.ngrams, np.roll(post.position, 1), 6.0 * np.roll(continues, 1)),
        ],
    )
