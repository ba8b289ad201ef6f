"""Whether a question and its answer would serve another customer: logistic regression on hashed n-grams and cues."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.feature_extraction import FeatureHasher

from qads.baselines.model import read_arrays, write_arrays
from qads.dataset.arrays import Floats
from qads.dataset.language import language_of
from qads.exports.faq.questions import Question
from qads.exports.faq.words import FUNCTION_WORDS, WORDS, any_of, terms, tokens

BUNDLED = Path(__file__).with_name("weights")
# A pair that is reusable only after rewriting is half way.
TARGETS = {"keep": 1.0, "rewrite": 0.35, "drop": 0.0}

_HASHER = FeatureHasher(2**16, alternate_sign=False)
_CUES = {
    part: {f"{part} {name}": (any_of(cue["patterns"]), cue["weight"]) for name, cue in cues.items()}
    for part, cues in WORDS["features"].items()
}
_READ_CHARACTERS = 600
_NGRAM_SCALE = 3.0
_L2 = 2.0
_DETAIL = re.compile(r"\[(?!数字|MASK|站点)\w{2,8}\]|\d{7}")
_LINK = re.compile(r"https?://|<LINK>|\[链接")

Features = dict[str, float]


def _text_features(part: str, text: str, language: str) -> Features:
    text = text[:_READ_CHARACTERS]
    words = ["0" if word[0].isdigit() else word for word in tokens(text)]
    ngrams = {*words, *map(" ".join, zip(["^", *words], [*words, "$"]))}
    features = {f"{part}:{ngram}": _NGRAM_SCALE / math.sqrt(len(ngrams) + 20) for ngram in sorted(ngrams)}
    features[f"{part} {language} length {len(words).bit_length()}"] = 1
    features[f"{part} {language} content {sum(word not in FUNCTION_WORDS for word in words).bit_length()}"] = 1
    features[f"{part} personal details"] = bool(_DETAIL.search(text))
    return features | {name: 1 for name, (pattern, _) in _CUES[part].items() if pattern.search(text)}


def features_of(question: Question) -> tuple[Features, Features]:
    """The features of the question alone, and those that its answer adds."""
    language = language_of(question.text)
    asked = _text_features("question", question.text, language)
    asked |= {language: 1, "position": math.log1p(question.position)}
    if not (answer := question.answer):
        return asked, {}
    shared = set(terms(question.text[:_READ_CHARACTERS])).intersection(terms(answer[:_READ_CHARACTERS]))
    return asked, _text_features("answer", answer, language) | {
        f"{language} shared terms": math.log1p(len(shared)),
        "answer turns": math.log(len(question.answers)),
        "answer link": bool(_LINK.search(answer)),
    }


def _matrices(questions: Sequence[Question]) -> tuple[csr_matrix, csr_matrix]:
    asked, answered = zip(*map(features_of, questions))
    of_question = _HASHER.transform(asked)
    return of_question, of_question + _HASHER.transform(answered)


@dataclass(frozen=True)
class Usability:
    """`pair` weighs a question with its answer. `question` weighs it alone, for those that got no usable answer."""

    question: Floats
    pair: Floats

    @classmethod
    def bundled(cls) -> Self:
        return cls(**{name: weights.astype(float) for name, weights in read_arrays(BUNDLED).items()})

    @classmethod
    def fit(cls, questions: Sequence[Question], labels: Sequence[str]) -> Self:
        targets = np.array([TARGETS[label] for label in labels])
        return cls(*(_logistic_regression(matrix, targets) for matrix in _matrices(questions)))

    def save(self, folder: Path) -> None:
        write_arrays(folder, {"question": self.question.astype(np.float16), "pair": self.pair.astype(np.float16)})

    def score(self, questions: Sequence[Question]) -> None:
        """Sets each question's `generality`, and its `usability` if it has an answer."""
        if not questions:
            return
        of_question, of_pair = _matrices(questions)
        probabilities = expit(of_question @ self.question).tolist(), expit(of_pair @ self.pair).tolist()
        for question, generality, usability in zip(questions, *probabilities):
            question.generality, question.usability = generality, usability if question.answers else 0.0


def _logistic_regression(matrix: csr_matrix, targets: Floats) -> Floats:
    """With soft targets, and an L2 penalty that pulls towards the cues' starting weights. scikit-learn has neither."""
    starting = {name: weight for cues in _CUES.values() for name, (_, weight) in cues.items()}
    prior = _HASHER.transform([starting]).toarray()[0] * (matrix.getnnz(axis=0) > 0)

    def loss_and_gradient(weights: Floats) -> tuple[float, Any]:
        logits, change = matrix @ weights, weights - prior
        loss = np.sum(np.logaddexp(0, logits) - targets * logits) + _L2 / 2 * change @ change
        return loss, matrix.T @ (expit(logits) - targets) + _L2 * change

    return minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
