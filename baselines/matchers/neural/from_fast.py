"""What `fast` and the gold say of a session, in the shapes that the neural matchers combine them in."""

from collections.abc import Sequence

import numpy as np

from qads.baselines.matchers.fast.matcher import FastMatcher
from qads.baselines.matchers.neural.inputs import Flags
from qads.dataset.metrics.bootstrap import Floats
from qads.schemas.records import Labelling, Session

_SHARES = np.linspace(0, 1, 11)


def gold_questions(session: Session) -> Floats:
    assert session.complete_gold
    return np.array([tag == "Q" for tag in session.complete_gold.tags], float)


def question_chances(fast: FastMatcher, sessions: Sequence[Session]) -> list[Floats]:
    """For each session, each turn's probability of being a question."""
    found: dict[int, Floats] = {}
    for group, beliefs in fast._beliefs(sessions, False):
        found.update(
            zip(group, np.split(beliefs.asks.astype(float), np.cumsum([len(sessions[i].turns) for i in group])))
        )
    return [found[i] for i in range(len(sessions))]


def link_chances(fast: FastMatcher, session: Session, questions: Flags, max_distance: int) -> Floats:
    """For each row of `questions`, the probability that each turn answers the turn 1, 2, ... before it."""
    golds = (Labelling(tags=["Q" if asks else "O" for asks in row]) for row in questions)
    copies = [session.model_copy(update={"gold": gold}) for gold in golds]
    chances = np.zeros((*questions.shape, max_distance))
    for group, beliefs in fast._beliefs(copies, True):
        near = beliefs.answers - beliefs.questions <= max_distance
        copy, turn = np.divmod(beliefs.answers[near], len(session.turns))
        chances[np.array(group)[copy], turn, (beliefs.answers - beliefs.questions)[near] - 1] = beliefs.chances[near]
    return chances * ~questions[:, :, None]


def best_share(ours: Floats, theirs: Floats, truth: Floats) -> float:
    """The share of `theirs` in the mix of two sets of probabilities that has the least squared error."""
    errors = [np.square((1 - share) * ours + share * theirs - truth).sum() for share in _SHARES]
    return round(float(_SHARES[np.argmin(errors)]), 1)
