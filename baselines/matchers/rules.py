"""The greedy rules of Jia et al. (2020): a question takes the turns that follow it."""

import re
from collections.abc import Sequence
from typing import Self

from qads.baselines.model import Model
from qads.schemas.records import Labelling, Session
from qads.schemas.rules import Tag, is_candidate

# A question mark in any language; in Chinese, where chat often has none, also a particle or a question word.
_ASKS = re.compile(r"[?？]|吗|[么呢嘛]$|(?<![没有])什么|怎[么样]|如何|多[久少长大]|哪|请问|是否|(\w)[不没]\1")


def find_questions(session: Session, use_gold: bool) -> list[bool]:
    """Whether each turn is a question: by the gold, or by a simple rule."""
    if use_gold and (gold := session.complete_gold):
        return [tag == "Q" for tag in gold.tags]
    return [bool(_ASKS.search("".join(text.split()))) for text in session.texts]


class GreedyMatcher(Model[Session]):
    """`gd1` takes one answer and `gdn` all. With `j`, the walk steps over the asker's turns instead of stopping."""

    @classmethod
    def bundled(cls, kind: str) -> Self:
        return cls(kind)

    def label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        return [self._walk(session.roles, find_questions(session, use_gold)) for session in records]

    def _walk(self, roles: list[str], asks: list[bool]) -> Labelling:
        tags: list[Tag | None] = ["Q" if is_question else "O" for is_question in asks]
        links, question = [], None
        for turn in range(len(roles)):
            if asks[turn]:
                question = turn
            elif question is not None and is_candidate(roles, turn, question):
                tags[turn] = "A"
                links.append((turn, question))
                if "1" in self.kind:
                    question = None
            elif "j" not in self.kind:
                question = None
        return Labelling(tags=tags, links=links)
