"""Where the rule baselines take their questions from."""

import re

from qads.schemas.records import Session

# A question mark in any language; in Chinese, where chat often has none, also a particle or a question word.
_ASKS = re.compile(r"[?？]|吗|[么呢嘛]$|(?<![没有])什么|怎[么样]|如何|多[久少长大]|哪|请问|是否|(\w)[不没]\1")


def find_questions(session: Session, use_gold: bool) -> list[bool]:
    """Whether each turn is a question: by the gold, or by a simple rule."""
    if use_gold and (gold := session.complete_gold):
        return [tag == "Q" for tag in gold.tags]
    return [bool(_ASKS.search("".join(text.split()))) for text in session.texts]
