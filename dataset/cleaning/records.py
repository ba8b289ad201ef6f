"""Clean the text of one session or post."""

from itertools import compress

from qads.dataset.cleaning.markup import BORDER
from qads.dataset.cleaning.notices import Notices, without_phrases
from qads.dataset.cleaning.reindexing import keep_only
from qads.dataset.cleaning.text_rules import TextRules
from qads.dataset.labels.segments import has_verbatim_segments, make_segment, verbatim_segment
from qads.schemas import meta
from qads.schemas.limits import MAX_CHARACTERS
from qads.schemas.records import Post, Record, Session, Turn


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
        texts = rules.private(texts, roles if len(texts) == len(roles) else [roles[number] for number in numbers])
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
        meta={meta.REJECTED.name: {"reason": reason, "record": session.id, "turn": number}},
    )


def clean_post(post: Post, rules: TextRules, notices: Notices) -> list[Record] | None:
    """Clean it in place, and return what was taken out, as records. None if no text would be left."""
    originals = [post.title, post.description]
    texts, before, removed = originals, None, []
    while texts != before:
        before, texts = texts, rules.plain(texts)
        for index in range(len(texts)):
            texts[index], found = notices.sift(texts[index])
            removed += found
        texts = rules.private(texts)
    post.title, post.description = texts
    if post.clauses:
        # The clauses repeat the title and description, so they are counted only where they are all there is.
        _clean_clauses(post, removed, rules, rules.uncounted() if any(originals) else rules)
    if not (post.title or post.description or post.clauses):
        post.title, post.description = (text[:MAX_CHARACTERS] for text in rules.uncounted().settled(originals))
        return None
    if not removed:
        return []
    rules.counts["notice"] += len(removed)
    [text] = rules.uncounted().settled(["\n".join(removed)])
    rejected = {meta.REJECTED.name: {"reason": "notice", "record": post.id}}
    return [Post(id=f"{post.id}#notices", description=text[:MAX_CHARACTERS], meta=rejected)]


def _clean_clauses(post: Post, removed: list[str], rules: TextRules, text_rules: TextRules) -> None:
    left, gone = f"{post.title}\n{post.description}", "\n".join(removed)
    originals, before = post.texts, None
    rewrite = verbatim_segment if has_verbatim_segments(post) else make_segment
    while post.texts != before:
        before = post.texts
        # As one text, since a tag may have been cut at a `?` or a `;` within it.
        [joined] = text_rules.masker.mask_known(text_rules.plain([BORDER.join(before)]), text_rules.counts)
        joined = without_phrases(joined, [phrase for phrase in removed if phrase not in left])
        clauses = [clause.strip() for clause in joined.split(BORDER)]
        post.clauses = text_rules.private(
            ["" if clause in gone and clause not in left else clause for clause in clauses]
        )
        if not all(post.clauses):
            rules.counts["clause"] += post.clauses.count("")
            keep_only(post, [index for index, clause in enumerate(post.clauses) if clause], rules.counts)
        if not post.clauses:
            break
    if post.segments and post.texts != originals:
        post.segments = [rewrite(post, segment.question, segment.context) for segment in post.segments]
    for segment in post.segments or ():  # Its text need not be that of its clauses.
        [segment.text] = rules.uncounted().settled([segment.text])
