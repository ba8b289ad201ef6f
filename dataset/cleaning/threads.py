"""A many-party thread as the two-party dialogues of its opener with each respondent."""

import re
from collections import Counter

from qads.dataset.cleaning.reindexing import keep_only
from qads.schemas import meta
from qads.schemas.records import Labelling, Session

Person = tuple[str, str | None]  # A role and a speaker.

_ADDRESS = re.compile(r"@([^\s:：,，]+)|([^\s:：,，]+) ?[:：,，]")


def count_parties(session: Session) -> int:
    """A role is one party, however many speak for it, except `responder`, which `scrape` gives all but the opener."""
    if "responder" not in (roles := set(session.roles)):
        return len(roles)
    return len(roles) - 1 + len({turn.speaker for turn in session.turns if turn.role == "responder"})


def people_of(thread: Session) -> list[Person]:
    """Who speaks in each turn. The opener's whole side counts as one."""
    opener = thread.turns[0].role
    return [(turn.role, None if turn.role == opener else turn.speaker) for turn in thread.turns]


def cut_thread(thread: Session, counts: Counter[str]) -> list[Session]:
    """Each dialogue has one respondent's turns, and the opener's, except those meant only for other respondents."""
    people = people_of(thread)
    opener, *respondents = dict.fromkeys(people)
    meant_for = _addressees(thread, people)
    dialogues = []
    for number, respondent in enumerate(respondents, 1):
        kept = [
            turn
            for turn, person in enumerate(people)
            if person == respondent or (person == opener and respondent in meant_for.get(turn, {respondent}))
        ]
        # What was done to the thread is counted once, on its first dialogue.
        fields = {key: value for key, value in thread.meta.items() if key != meta.CLEANING.name or number == 1}
        dialogue = thread.model_copy(
            update={"id": f"{thread.id}#{number}", "meta": meta.CUT_FROM.set_in(fields, thread.id)}
        )
        keep_only(dialogue, kept, Counter())
        dialogue.turns = [turn.model_copy() for turn in dialogue.turns]
        dialogues.append(dialogue)
    counts["thread"] += 1
    counts["link"] += _links(thread) - sum(map(_links, dialogues))
    return dialogues


def _addressees(thread: Session, people: list[Person]) -> dict[int, set[Person]]:
    """The respondents whom a later turn of the opener names or answers, with any who answered that turn."""
    named = {speaker or role: (role, speaker) for role, speaker in people if role != people[0][0]}
    meant_for: dict[int, set[Person]] = {}
    for index, turn in enumerate(thread.turns[1:], 1):
        address = _ADDRESS.match(turn.text)
        for name in meta.TO.get(turn) or meta.RECIPIENT.get(turn), address and (address[1] or address[2]):
            if name and name in named:
                meant_for.setdefault(index, set()).add(named[name])
    for index, parent in enumerate(map(meta.REPLY_TO.get, thread.turns)):
        if parent is not None and 0 <= parent < index and people[parent] != people[0]:
            meant_for.setdefault(index, set()).add(people[parent])
    links = [link for labelling in _labellings(thread) for link in labelling.all_links]
    for answer, question in links:
        meant_for.setdefault(answer, set()).add(people[question])
    for answer, question in links:
        if question in meant_for:
            meant_for[question].add(people[answer])
    return meant_for


def _links(session: Session) -> int:
    return sum(len(labelling.all_links) for labelling in _labellings(session))


def _labellings(session: Session) -> list[Labelling]:
    return list(filter(None, [*session.annotations, session.gold, session.prediction]))
