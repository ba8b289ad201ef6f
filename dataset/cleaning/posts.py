"""A post's title, description, clauses and segments, cleaned so that they still agree."""

from qads.dataset.cleaning.markup import BORDER
from qads.dataset.cleaning.notices import Notices
from qads.dataset.cleaning.reindexing import keep_only
from qads.dataset.cleaning.texts import TextRules
from qads.dataset.segments import make_segment
from qads.schemas.limits import MAX_CHARACTERS
from qads.schemas.records import Post, Record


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
        _clean_clauses(post, "\n".join(removed), rules, rules.uncounted() if any(originals) else rules)
    if not (post.title or post.description or post.clauses):
        post.title, post.description = (text[:MAX_CHARACTERS] for text in rules.uncounted().settled(originals))
        return None
    if not removed:
        return []
    rules.counts["notice"] += len(removed)
    [text] = rules.uncounted().settled(["\n".join(removed)])
    meta = {"rejected": {"reason": "notice", "record": post.id}}
    return [Post(id=f"{post.id}#notices", description=text[:MAX_CHARACTERS], meta=meta)]


def _clean_clauses(post: Post, removed: str, rules: TextRules, text_rules: TextRules) -> None:
    left = f"{post.title}\n{post.description}"
    originals, before = post.texts, None
    while post.texts != before:
        before = post.texts
        # As one text, since a tag may have been cut at a `?` or a `;` within it.
        clauses = [clause.strip() for clause in text_rules.plain([BORDER.join(before)])[0].split(BORDER)]
        post.clauses = text_rules.private(["" if each in removed and each not in left else each for each in clauses])
        if not all(post.clauses):
            rules.counts["clause"] += post.clauses.count("")
            keep_only(post, [index for index, clause in enumerate(post.clauses) if clause], rules.counts)
        if not post.clauses:
            break
    if post.segments and post.texts != originals:
        post.segments = [make_segment(post, each.question, each.context) for each in post.segments]
