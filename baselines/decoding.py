"""From a matcher's probabilities to valid labellings."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qads.dataset.arrays import Bools, Ints
from qads.schemas import meta
from qads.schemas.records import Labelling, Session
from qads.schemas.rules import Link

_Floats = NDArray[np.floating[Any]]


class Probabilities(NamedTuple):
    """A matcher's output for some sessions, whose turns are numbered straight through.

    `is_question` is each turn's probability of being a question. The next three have an entry for each pair: `links`
    is the probability that `answers` answers `questions`, an earlier turn of another role. A matcher that tells kinds
    of question apart gives each turn's probability, if it is a question, of being a problem and of being a ritual.
    """

    is_question: _Floats
    answers: Ints
    questions: Ints
    links: _Floats
    is_problem: _Floats | None = None
    is_ritual: _Floats | None = None


def decode(
    sessions: Sequence[Session], probabilities: Probabilities, threshold: float = 0.5, *, also_answers: bool = False
) -> list[Labelling]:
    """Each turn takes its most probable question, the nearest of equals, if that is over `threshold`.

    A turn that is a question itself takes one only with `also_answers`.
    """
    asks, answers, questions, links, is_problem, is_ritual = probabilities
    is_question = asks > 0.5
    viable = np.flatnonzero((links > threshold) & is_question[questions] & (also_answers | ~is_question[answers]))
    viable = viable[np.lexsort((-questions[viable], -links[viable], answers[viable]))]
    best = viable[np.unique(answers[viable], return_index=True)[1]]
    linked, also = best[~is_question[answers[best]]], best[is_question[answers[best]]]

    confidence = np.maximum(0, 1 - np.bincount(answers, links, len(asks)))
    confidence[answers[best]] = links[best]
    confidence = np.where(is_question, asks * (confidence if also_answers else 1), (1 - asks) * confidence)
    scores = confidence.astype(float).clip(0, 1).round(3).tolist()
    tag_numbers = is_question.astype(int)
    tag_numbers[answers[linked]] = 2
    tags = np.array(["O", "Q", "A"], object)[tag_numbers].tolist()

    bounds = np.cumsum([0, *(len(session.turns) for session in sessions)])
    labellings = [
        Labelling(tags=tags[start:end], links=own_links, also_answers=own_also, scores=scores[start:end])
        for start, end, own_links, own_also in zip(
            bounds.tolist(),
            bounds[1:].tolist(),
            _links_by_session(answers[linked], questions[linked], bounds),
            _links_by_session(answers[also], questions[also], bounds),
        )
    ]
    if is_problem is not None and is_ritual is not None:
        _list_turns(labellings, meta.PROBLEMS, is_question & (is_problem > np.maximum(0.5, is_ritual)), bounds)
        _list_turns(labellings, meta.RITUALS, is_question & (is_ritual > np.maximum(0.5, is_problem)), bounds)
    return labellings


def _links_by_session(answers: Ints, questions: Ints, bounds: Ints) -> list[list[Link]]:
    first_turn = bounds[np.searchsorted(bounds, answers, "right") - 1]
    links = list(zip((answers - first_turn).tolist(), (questions - first_turn).tolist()))
    cuts = np.searchsorted(answers, bounds).tolist()
    return [links[start:end] for start, end in pairwise(cuts)]


def _list_turns(labellings: list[Labelling], key: meta.Key[list[int]], chosen: Bools, bounds: Ints) -> None:
    turns = np.flatnonzero(chosen)
    sessions = np.searchsorted(bounds, turns, "right") - 1
    for session, turn in zip(sessions.tolist(), (turns - bounds[sessions]).tolist()):
        labellings[session].meta.setdefault(key.name, []).append(turn)
