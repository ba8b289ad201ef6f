"""Several labellings of one record, joined into one that is always valid.

Tags are settled first and links second, so two people who call a turn an answer, but to different questions,
outvote a third who calls it nothing.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from qads.annotate.ratings import possible_links
from qads.schemas import meta
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link, Tag, context_fault

# From each annotator's label for one item, the support for each label; it sums to 1.
Support = Callable[[Mapping[str, Hashable]], dict[Any, float]]

# In a tie, what somebody noticed beats what somebody passed over.
_PREFERENCE = {"Q": 2, "A": 1, "C": 1, "O": 0}


def shares(votes: Mapping[str, Hashable]) -> dict[Any, float]:
    return {label: count / len(votes) for label, count in Counter(votes.values()).items()}


class Method(NamedTuple):
    name: str
    tags: Support = shares
    links: Support = shares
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

        drawn = Counter(link for labelling in labellings for link in labelling.links)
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
    links = _answer_links(ballot) if isinstance(record, Session) else _context_links(ballot)
    duplicates = None if isinstance(record, Session) else _duplicates(ballot)
    made = {meta.METHOD.name: method.name, meta.UNDECIDED.name: sorted(ballot.undecided)}
    return Labelling(by=method.name, tags=ballot.tags, links=links, duplicates=duplicates, meta=made)


def _best(support: Mapping[Tag, float]) -> Tag | None:
    return max(support, key=lambda tag: (round(support[tag], 9), _PREFERENCE[tag]), default=None)


def _answer_links(ballot: _Ballot) -> list[Link]:
    distances: dict[int, dict[str, int]] = {}
    for labelling in ballot.labellings:
        for answer, question in labelling.links:
            distances.setdefault(answer, {})[labelling.by] = answer - question
    links, tags = [], ballot.tags
    # In order, so that each turn's possible questions have their final tags.
    for turn in (turn for turn, tag in enumerate(tags) if tag == "A"):
        support = ballot.method.links(distances[turn])
        if possible := [distance for distance in support if tags[turn - distance] in ("Q", None)]:
            distance = max(possible, key=lambda distance: (round(support[distance], 9), -distance))
            links.append((turn, turn - distance))
            ballot.decide(turn, ballot.support[turn]["A"] * support[distance])
        else:
            tags[turn] = _best({tag: share for tag, share in ballot.support[turn].items() if tag != "A"}) or "O"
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
