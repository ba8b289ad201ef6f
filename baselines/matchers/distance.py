"""The baseline that knows only how far back the question is: a linear layer on the one-hot distance."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from qads.baselines.decoding import Probabilities, decode
from qads.baselines.matchers.rules import find_questions
from qads.baselines.model import Model, Training
from qads.dataset.arrays import Floats
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Session
from qads.schemas.rules import candidate_pairs

SLOTS = 10


class DistanceMatcher(Model[Session]):
    def __init__(self, logits: Floats) -> None:
        super().__init__("distance")
        self._logits = logits

    def label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        asks: list[bool] = []
        pairs: list[tuple[int, int]] = []
        for session in records:
            found, offset = find_questions(session, use_gold), len(asks)
            pairs += [(offset + turn, offset + question) for turn, question in candidate_pairs(session.roles, found)]
            asks += found
        answers, questions = np.array(pairs, np.intp).reshape(-1, 2).T
        links = 1 / (1 + np.exp(-self._logits[np.minimum(answers - questions, SLOTS) - 1]))
        return decode(records, Probabilities(np.array(asks, float), answers, questions, links))

    @classmethod
    def fit(cls, kind: str, records: Sequence[Session], dev: Sequence[Session], training: Training) -> Self:
        from sklearn.linear_model import LogisticRegression

        counts = np.zeros((2, SLOTS))
        for session in records:
            assert session.complete_gold
            links = set(session.complete_gold.links)
            for answer, question in candidate_pairs(session.roles, find_questions(session, True)):
                counts[int((answer, question) in links), min(answer - question, SLOTS) - 1] += 1
        if not counts[1].any():
            raise DataError("the gold has no link to learn from")
        one_hot, linked = np.tile(np.eye(SLOTS), (2, 1)), np.repeat([0, 1], SLOTS)
        layer = LogisticRegression(C=100, fit_intercept=False, tol=1e-8, max_iter=1000)
        return cls(layer.fit(one_hot, linked, sample_weight=counts.ravel()).coef_[0].round(4))

    def write(self, folder: Path) -> dict[str, Any]:
        return {"logits": self._logits.tolist()}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        return cls(np.array(about["logits"], float).reshape(SLOTS))
