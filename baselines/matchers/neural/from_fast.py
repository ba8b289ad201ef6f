"""The probabilities of `fast` and of the gold, in the shapes in which the neural matchers combine them."""

from collections.abc import Sequence

import numpy as np

from qads.baselines.matchers.fast.matcher import FastMatcher
from qads.dataset.arrays import Bools, Floats
from qads.schemas.records import Labelling, Session

_WEIGHT_GRID = np.linspace(0, 1, 11)


def gold_questions(session: Session) -> Floats:
    assert session.complete_gold
    return np.array([tag == "Q" for tag in session.complete_gold.tags], float)


def question_probabilities(fast: FastMatcher, sessions: Sequence[Session]) -> list[Floats]:
    """For each session, each turn's probability of being a question."""
    found: dict[int, Floats] = {}
    for group, probabilities in fast.probabilities(sessions, False):
        ends = np.cumsum([len(sessions[i].turns) for i in group])
        found.update(zip(group, np.split(probabilities.is_question.astype(float), ends)))
    return [found[i] for i in range(len(sessions))]


def link_probabilities(fast: FastMatcher, session: Session, questions: Bools, max_distance: int) -> Floats:
    """For each row of `questions`, the probability that each turn answers the turn 1, 2, ... before it."""
    golds = (Labelling(tags=["Q" if is_question else "O" for is_question in row]) for row in questions)
    copies = [session.model_copy(update={"gold": gold}) for gold in golds]
    table = np.zeros((*questions.shape, max_distance))
    for group, probabilities in fast.probabilities(copies, True):
        distances = probabilities.answers - probabilities.questions
        near = distances <= max_distance
        copy, turn = np.divmod(probabilities.answers[near], len(session.turns))
        table[np.array(group)[copy], turn, distances[near] - 1] = probabilities.links[near]
    return table * ~questions[:, :, None]


def best_weight(ours: Floats, theirs: Floats, targets: Floats) -> float:
    """The weight of `theirs` in the average of two sets of probabilities that has the lowest Brier score."""
    errors = [np.square((1 - weight) * ours + weight * theirs - targets).sum() for weight in _WEIGHT_GRID]
    return round(float(_WEIGHT_GRID[np.argmin(errors)]), 1)
