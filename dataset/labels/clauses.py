"""Cut a post into clauses, and say where in the post each clause stands."""

import re

from qads.dataset.language import WORD, takes_english_rules
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_CLAUSES
from qads.schemas.records import Post, Record, Session

_LETTER = re.compile(r"[^\W_]")
_MARKS = "，,。？?！!；;…"
# A clause runs to the end of a run of marks. A mark inside a number, or the ? of a web address, is not one.
_CHINESE_END = re.compile(rf"(?!(?<=\d)[，,。]\d|(?<=[!-~])\?[A-Za-z_]{{1,30}}=)[{_MARKS}]+")

_CLAUSE_OPENERS = (
    "i|we|you|he|she|it|they|there|my|our|this|that|but|so|because|although|though|however|also|then|if|please"
    "|thanks|thank|what|why|how|when|where|which one|any|anyone|anybody"
    r"|(?:is|are|was|were|am|do|does|did|can|could|should|would|will|shall|has|have)\s+"
    "(?:i|we|you|he|she|it|they|there|my|our|the|this|that|anyone|anybody|someone|somebody)"
)
_ABBREVIATIONS = ["mr", "mrs", "ms", "dr", "prof", "st", "vs", "approx", "cf", "fig", "inc", "ltd", r"\.[a-z]"]
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS) + r"(?!(?<=\betc)\.\ (?-i:[a-z]))"
_NOT_NUMBERING = r"(?<!^\d)(?<![?!.:]\ \d)"
# English commas also part the items of a list, so one ends a clause only before a word that opens another.
_ENGLISH_END = re.compile(
    rf"""(?<![.?!;…])(?:
        (?:[?!;…]|\.\.|{_NOT_ABBREVIATED}{_NOT_NUMBERING}\.)[.?!;…]*+["')\]”’]*+(?=\s|$)
      | [?!]++(?=(?-i:[A-Z][a-z\ ]))
    )
    | [，。？！；]+
    | ,(?=\s+(?:(?:and|or)\s+)?(?:{_CLAUSE_OPENERS})\b)""",
    re.IGNORECASE | re.VERBOSE,
)


def cut_clauses(*texts: str) -> list[str]:
    """The clauses of some texts that belong together, such as a title and its description."""
    english = takes_english_rules(" ".join(texts))
    clauses = []
    for line in (line.strip() for text in texts for line in text.splitlines()):
        # A line of a Chinese post that has only a few foreign words, such as a list of brands, is still Chinese.
        in_english = takes_english_rules(line) and (english or len(WORD.findall(line)) > 4)
        ends = [match.end() for match in (_ENGLISH_END if in_english else _CHINESE_END).finditer(line)]
        pieces = (line[start:end] for start, end in zip([0, *ends], [*ends, len(line)]))
        clauses += [piece.strip() for piece in pieces if _LETTER.search(piece)]
    return clauses


def as_post(record: Record) -> Post:
    """A post, or a session's opening turn as a post, with `clauses`. Clauses that are given are kept."""
    if isinstance(record, Session):
        opening = record.turns[0]
        record = Post(id=record.id, description=opening.text, meta={**(opening.meta or {}), **record.meta})
    if record.clauses is not None:
        return record
    clauses = cut_clauses(record.title, record.description)
    if len(clauses) > MAX_CLAUSES:
        raise DataError(
            f"post {record.id} has {len(clauses):,} clauses, and the limit is {MAX_CLAUSES}; split the post"
        )
    return record.model_copy(update={"clauses": clauses})


def title_length(post: Post) -> int:
    """How many of the post's first clauses are its title."""
    at = 0
    for count, clause in enumerate(post.texts):
        if (found := post.title.find(clause, at)) < 0:
            return count
        at = found + len(clause)
    return len(post.texts)


def sentence_numbers(post: Post) -> list[int]:
    """The sentence of each clause, from 0. A sentence runs on over commas and semicolons, but not past the title."""
    numbers, number, last_of_title = [], 0, title_length(post) - 1
    for index, clause in enumerate(post.texts):
        numbers.append(number)
        number += index == last_of_title or not clause.endswith(("，", ",", "；", ";", "…", "、", "：", ":"))
    return numbers
