"""A many-party thread as the two-party dialogues of its opener with each respondent."""

import re
from collections import Counter

from qads.dataset.cleaning.reindexing import keep_only
from qads.schemas.records import Session

_ADDRESS = re.compile(r"@([^\s:：,，]+)|([^\s:：,，]+) ?[:：,，]")


def cut_thread(thread: Session, counts: Counter[str]) -> list[Session]:
    """Each dialogue has one respondent's turns, and the opener's, except those meant only for other respondents."""
    roles = thread.roles
    opener, *respondents = dict.fromkeys(roles)
    meant_for = _addressees(thread)
    dialogues = []
    for number, respondent in enumerate(respondents, 1):
        kept = [
            turn
            for turn, role in enumerate(roles)
            if role == respondent or (role == opener and respondent in meant_for.get(turn, {respondent}))
        ]
        # What was done to the thread is counted once, on its first dialogue.
        meta = {key: value for key, value in thread.meta.items() if key != "cleaning" or number == 1}
        meta["cut_from"] = thread.id
        dialogue = thread.model_copy(update={"id": f"{thread.id}#{number}", "meta": meta})
        keep_only(dialogue, kept, Counter())
        dialogue.turns = [turn.model_copy() for turn in dialogue.turns]
        dialogues.append(dialogue)
    counts["thread"] += 1
    counts["link"] += _links(thread) - sum(map(_links, dialogues))
    return dialogues


def _addressees(thread: Session) -> dict[int, set[str]]:
    """The respondents whom a later turn of the opener names or answers, with any who answered that turn."""
    roles = thread.roles
    role_of = {name: turn.role for turn in thread.turns if turn.role != roles[0] for name in (turn.role, turn.speaker)}
    meant_for: dict[int, set[str]] = {}
    for index, turn in enumerate(thread.turns[1:], 1):
        address = _ADDRESS.match(turn.text)
        meta = turn.meta or {}
        for name in str(meta.get("to", meta.get("recipient", ""))), address and (address[1] or address[2]):
            if name and name in role_of:
                meant_for.setdefault(index, set()).add(role_of[name])
    links = [link for each in (*thread.annotations, thread.gold, thread.prediction) if each for link in each.links]
    for answer, question in links:
        meant_for.setdefault(answer, set()).add(roles[question])
    for answer, question in links:
        if question in meant_for:
            meant_for[question].add(roles[answer])
    return meant_for


def _links(session: Session) -> int:
    return sum(len(each.links) for each in (*session.annotations, session.gold, session.prediction) if each)
