"""A session's turns, cleaned."""

from itertools import compress

from qads.dataset.cleaning.notices import Notices
from qads.dataset.cleaning.reindexing import keep_only
from qads.dataset.cleaning.texts import TextRules
from qads.schemas.limits import MAX_CHARACTERS
from qads.schemas.records import Record, Session, Turn


def clean_session(session: Session, rules: TextRules, notices: Notices) -> list[Record] | None:
    """Clean it in place, and return what was taken out, as records. None if no turn would be left."""
    originals, roles = session.texts, session.roles
    numbers = list(range(len(roles)))
    removed: dict[int, list[str]] = {}
    texts, before = originals, None
    # Until nothing changes: a notice may hide behind markup, and a number may follow its cue once a notice goes.
    while texts != before:
        before, texts = texts, rules.plain(texts)
        for index in notices.suspects(texts, roles):
            texts[index], found = notices.sift(texts[index], roles[numbers[index]])
            if found:
                removed.setdefault(numbers[index], []).extend(found)
        if not all(texts):
            removed = {number: [] for number, text in zip(numbers, texts) if not text} | removed
            numbers, texts = list(compress(numbers, texts)), list(filter(None, texts))
        texts = rules.private(texts)
    if not numbers:
        for turn, text in zip(session.turns, rules.uncounted().settled(originals)):
            turn.text = text[:MAX_CHARACTERS]
        return None
    if texts != originals:
        if len(numbers) < len(roles):
            keep_only(session, numbers, rules.counts)
        for turn, text in zip(session.turns, texts):
            if turn.text != text:
                turn.text = text
    return [_reject(session, number, roles[number], lines, rules) for number, lines in sorted(removed.items())]


def _reject(session: Session, number: int, role: str, notices: list[str], rules: TextRules) -> Session:
    reason = "notice" if notices else "empty_turn"
    rules.counts[reason] += len(notices) or 1
    [text] = rules.uncounted().settled(["\n".join(notices)])
    return Session(
        id=f"{session.id}#turn-{number}",
        turns=[Turn(role=rules.accounts.pseudonyms.get(role, role), text=text[:MAX_CHARACTERS])],
        meta={"rejected": {"reason": reason, "record": session.id, "turn": number}},
    )
