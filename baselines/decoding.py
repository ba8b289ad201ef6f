"""From a matcher's probabilities to valid labellings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qads.schemas.records import Labelling, Session


class Probabilities(NamedTuple):
    """A matcher's output for some sessions, whose turns are numbered straight through.

    `is_question` is each turn's probability of being a question. The other three have an entry for each pair:
    `links` is the probability that `answers` answers `questions`, an earlier turn of another role, if it is no
    question itself.
    """

    is_question: NDArray[np.floating[Any]]
    answers: NDArray[np.intp]
    questions: NDArray[np.intp]
    links: NDArray[np.floating[Any]]

    asks = property(lambda self: self.is_question)
    chances = property(lambda self: self.links)


Beliefs = Probabilities


def decode(sessions: Sequence[Session], probabilities: Probabilities, threshold: float = 0.5) -> list[Labelling]:
    """Each turn that is no question takes its likeliest question, the nearest of equals, if over `threshold`."""
    asks, answers, questions, link_probabilities = probabilities
    is_question = asks > 0.5
    confidence = np.maximum(0, 1 - np.bincount(answers, link_probabilities, len(asks)))
    viable = np.flatnonzero((link_probabilities > threshold) & is_question[questions] & ~is_question[answers])
    viable = viable[np.lexsort((-questions[viable], -link_probabilities[viable], answers[viable]))]
    best = viable[np.unique(answers[viable], return_index=True)[1]]
    linked = answers[best]
    confidence[linked] = link_probabilities[best]

    bounds = np.cumsum([0, *(len(session.turns) for session in sessions)])
    first_turn = bounds[np.searchsorted(bounds, linked, "right") - 1]
    links = list(zip((linked - first_turn).tolist(), (questions[best] - first_turn).tolist()))
    tag_numbers = is_question.astype(int)
    tag_numbers[linked] = 2
    tags = np.array(["O", "Q", "A"], object)[tag_numbers].tolist()
    scores = np.where(is_question, asks, (1 - asks) * confidence).astype(float).clip(0, 1).round(3).tolist()
    turn_at, link_at = bounds.tolist(), np.searchsorted(linked, bounds).tolist()
    return [
        Labelling(tags=tags[start:end], links=links[first:last], scores=scores[start:end])
        for start, end, first, last in zip(turn_at, turn_at[1:], link_at, link_at[1:])
    ]
