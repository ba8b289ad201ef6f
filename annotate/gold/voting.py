"""Several labellings of one record, joined into one that is always valid.

Tags are settled first and links second, so two people who call a turn an answer, but to different questions,
outvote a third who calls it nothing. Whether a Q also answers is put to those who labelled it, and an A says yes.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from qads.annotate.disputes import by_model
from qads.annotate.ratings import possible_links
from qads.schemas import meta
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link, Tag, context_fault

# From each annotator's label for one item, the support for each label; it sums to 1.
Support = Callable[[Mapping[str, Hashable]], dict[Any, float]]
Distances = dict[int, dict[str, int]]  # For each turn that somebody linked, how far back each of them did.

# In a tie, what somebody noticed beats what somebody passed over.
_PREFERENCE = {"Q": 2, "A": 1, "C": 1, "O": 0}


def shares(votes: Mapping[str, Hashable]) -> dict[Any, float]:
    return {label: count / len(votes) for label, count in Counter(votes.values()).items()}


class Method(NamedTuple):
    name: str
    tags: Support = shares
    links: Support = shares
    answering: Support = shares
    enough: float = 0.5  # A decision whose support is no higher than this is recorded as undecided.


class _Ballot:
    """The state of one record's vote."""

    def __init__(self, labellings: Sequence[Labelling], method: Method) -> None:
        self.labellings, self.method = labellings, method
        self.undecided: set[int] = set()
        self.support = [
            method.tags({labelling.by: tag for labelling, tag in zip(labellings, tags) if tag})
            for tags in zip(*(labelling.tags for labelling in labellings))
        ]
        self.tags = [_best(support) for support in self.support]
        for turn, tag in enumerate(self.tags):
            self.decide(turn, self.support[turn][tag] if tag else 1)

        drawn = Counter(link for labelling in labellings for link in labelling.all_links)
        self.unanimous = sorted(link for link, count in drawn.items() if count == len(self.voters(link[0])))
        # With windows, those who drew a link may not be those who tagged its question. The link wins, unless that
        # turn is the source of a unanimous link too, and so both cannot be kept.
        sources = {turn for turn, _ in self.unanimous if self.tags[turn] == "A"}
        for _, question in self.unanimous:
            if self.tags[question] not in ("Q", None) and question not in sources:
                self.tags[question] = "Q"
                self.undecided.add(question)

    def voters(self, turn: int) -> list[Labelling]:
        return [labelling for labelling in self.labellings if labelling.tags[turn]]

    def decide(self, turn: int, support: float) -> None:
        if support <= self.method.enough + 1e-9:
            self.undecided.add(turn)


def join_labellings(record: Record, labellings: Sequence[Labelling], method: Method) -> Labelling:
    ballot = _Ballot(labellings, method)
    links: dict[str, Any]
    if isinstance(record, Session):
        distances = _distances(labellings)
        links = {"links": _answer_links(ballot, distances), "also_answers": _also_answers(ballot, distances)}
    else:
        links = {"links": _context_links(ballot), "duplicates": _duplicates(ballot)}
    made: dict[str, Any] = {meta.METHOD.name: method.name, meta.UNDECIDED.name: sorted(ballot.undecided)}
    if all(map(by_model, labellings)):
        made[meta.MODEL_LABELLED.name] = True
    return Labelling(by=method.name, tags=ballot.tags, **links, meta=made | _kinds_of_question(ballot))


def _kinds_of_question(ballot: _Ballot) -> dict[str, list[int]]:
    """A Q is a problem, or a ritual, if most of those who tagged it Q and kept such a list say so."""
    kinds = {}
    for key in meta.PROBLEMS, meta.RITUALS:
        lists = [(one.tags, turns) for one in ballot.labellings if (turns := key.get(one)) is not None]
        listed = Counter(turn for _, turns in lists for turn in set(turns))
        if lists:
            questions = (turn for turn, tag in enumerate(ballot.tags) if tag == "Q")
            kinds[key.name] = [q for q in questions if 2 * listed[q] > sum(tags[q] == "Q" for tags, _ in lists)]
    return kinds


def _best(support: Mapping[Tag, float]) -> Tag | None:
    return max(support, key=lambda tag: (round(support[tag], 9), _PREFERENCE[tag]), default=None)


def _distances(labellings: Sequence[Labelling]) -> Distances:
    distances: Distances = {}
    for labelling in labellings:
        for turn, question in labelling.all_links:
            distances.setdefault(turn, {})[labelling.by] = turn - question
    return distances


def _best_question(ballot: _Ballot, turn: int, distances: Distances) -> tuple[int, float] | None:
    """The best supported of the questions that the turn was linked to and that are still questions, and its support."""
    support = ballot.method.links(distances[turn])
    possible = [distance for distance in support if ballot.tags[turn - distance] in ("Q", None)]
    distance = max(possible, key=lambda distance: (round(support[distance], 9), -distance), default=None)
    return None if distance is None else (turn - distance, support[distance])


def _answer_links(ballot: _Ballot, distances: Distances) -> list[Link]:
    links, tags = [], ballot.tags
    # In order, so that each turn's possible questions have their final tags.
    for turn in (turn for turn, tag in enumerate(tags) if tag == "A"):
        if best := _best_question(ballot, turn, distances):
            links.append((turn, best[0]))
            ballot.decide(turn, ballot.support[turn]["A"] * best[1])
        else:
            tags[turn] = _best({tag: share for tag, share in ballot.support[turn].items() if tag != "A"}) or "O"
            ballot.undecided.add(turn)
    return links


def _also_answers(ballot: _Ballot, distances: Distances) -> list[Link]:
    """Only where somebody said that the turn does both: a tie of Q and A is a dispute, and no such turn."""
    links = []
    for turn in sorted({turn for labelling in ballot.labellings for turn, _ in labelling.also_answers}):
        if ballot.tags[turn] != "Q":
            continue
        answers = ballot.method.answering({voter.by: voter.by in distances[turn] for voter in ballot.voters(turn)})[
            True
        ]
        if answers < 0.5:
            ballot.decide(turn, 1 - answers)
        elif best := _best_question(ballot, turn, distances):
            links.append((turn, best[0]))
            ballot.decide(turn, answers * best[1])
        else:
            ballot.undecided.add(turn)
    return links


def _context_links(ballot: _Ballot) -> list[Link]:
    drawn = {labelling.by: set(labelling.links) for labelling in ballot.labellings}
    possible = {labelling.by: possible_links(labelling) | drawn[labelling.by] for labelling in ballot.labellings}
    links = []
    for link in sorted(set().union(*drawn.values())):
        if context_fault(ballot.tags, *link):
            continue
        # Whoever's own tags ruled the link out has been heard in the vote on tags, but most must have a say.
        votes = {by: link in drawn[by] for by in drawn if link in possible[by]}
        half = len(ballot.voters(link[0])) / 2
        if len(votes) < half:
            continue
        support = ballot.method.links(votes)[True]
        ballot.decide(link[0], max(support, 1 - support))
        if support > 0.5 or (support == 0.5 and sum(votes.values()) >= half):
            links.append(link)
    return links


def _duplicates(ballot: _Ballot) -> list[Link]:
    """Those of a majority, whichever way round each gave them: dropping a clause loses text, so a tie keeps both."""
    given = Counter(pair for labelling in ballot.labellings for pair in labelling.duplicates or ())
    dropped_for: dict[int, int] = {}
    for dropped, kept in sorted(given, key=lambda pair: (-given[pair], -pair[0], pair[1])):
        support = (given[dropped, kept] + given[kept, dropped]) / max(1, len(ballot.voters(dropped)))
        end = kept
        while end in dropped_for:
            end = dropped_for[end]
        if support > 0.5 and dropped not in dropped_for and end != dropped:
            dropped_for[dropped] = kept
        elif support == 0.5:
            ballot.undecided.add(dropped)
    return sorted(dropped_for.items())
