"""The learned segmenter's first step: tag each clause, from the rules' cues, its neighbours and its n-grams."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from qads.baselines.model import Arrays
from qads.baselines.ngrams import characters
from qads.baselines.segmenters.clauses import Clause
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.learned.features.tags import tag_features
from qads.baselines.segmenters.linear import Linear, sigmoid
from qads.baselines.segmenters.rules import rule_tags
from qads.dataset.arrays import Floats
from qads.schemas.records import Labelling
from qads.schemas.rules import Tag

_LANGUAGES = ("chinese", "english")
_CLAUSES_TO_LEARN_A_LANGUAGE = 100
_QUESTION_THRESHOLD = 0.45
_RULE_CONFIDENCE = 0.9


class Detector(NamedTuple):
    question: Linear
    pleasantry: Linear  # Of the clauses that are no question.
    languages: frozenset[str]  # Those that it saw enough of. The rules tag any other.

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling]) -> Self:
        clauses = [clause for post in posts for clause in post.clauses]
        rows, ngrams = np.vstack([as_matrix(tag_features(post)) for post in posts]), _ngrams(clauses)
        tags = np.array([tag for gold in golds for tag in gold.tags])
        others = np.flatnonzero(tags != "Q")
        seen = Counter(clause.lexicon.name for clause in clauses)
        return cls(
            Linear.fit(rows, tags == "Q", C=0.7, ngrams=ngrams),
            Linear.fit(rows[others], tags[others] == "O", C=2, ngrams=ngrams[others]),
            frozenset(name for name in seen if seen[name] >= _CLAUSES_TO_LEARN_A_LANGUAGE),
        )

    def tag(self, post: PostFeatures) -> tuple[list[Tag], Floats]:
        """The tag of each clause, and the probability that it is right."""
        rows, ngrams = as_matrix(tag_features(post)), _ngrams(post.clauses)
        question = sigmoid(self.question.logits(rows, ngrams))
        pleasantry = sigmoid(self.pleasantry.logits(rows, ngrams))
        tags, confidence = rule_tags(post.clauses), np.full(len(rows), _RULE_CONFIDENCE)
        by_rule = [index for index, tag in enumerate(tags) if tag == "Q"]
        for index, clause in enumerate(post.clauses):
            if clause.lexicon.name in self.languages:
                tags[index] = "Q" if question[index] > _QUESTION_THRESHOLD else "O" if pleasantry[index] > 0.5 else "C"
                otherwise = (1 - question[index]) * max(pleasantry[index], 1 - pleasantry[index])
                confidence[index] = question[index] if tags[index] == "Q" else otherwise
        if by_rule and "Q" not in tags:
            # People post in order to ask, so a doubtful question counts where there is no better one.
            best = max(by_rule, key=lambda index: question[index])
            tags[best], confidence[best] = "Q", question[best]
        return tags, confidence

    def arrays(self) -> Arrays:
        known = np.array([name in self.languages for name in _LANGUAGES])
        return {**self.question.arrays("question"), **self.pleasantry.arrays("pleasantry"), "languages": known}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        known = frozenset(name for name, learned in zip(_LANGUAGES, arrays["languages"], strict=True) if learned)
        return cls(Linear.of_arrays(arrays, "question"), Linear.of_arrays(arrays, "pleasantry"), known)


def _ngrams(clauses: Sequence[Clause]) -> csr_array:
    return characters([clause.text for clause in clauses]).counts(longest=3, bits=16) * 1.5
