"""The greedy rules of Jia et al. (2020): a question takes the turns that follow it."""

from collections.abc import Sequence
from typing import Self

from qads.baselines.model import Model
from qads.baselines.questions import find_questions
from qads.schemas.records import Labelling, Session
from qads.schemas.rules import Tag


class GreedyMatcher(Model[Session]):
    """`gd1` takes one answer and `gdn` all. With `j`, the walk steps over the asker's turns instead of stopping."""

    @classmethod
    def _bundled(cls, kind: str) -> Self:
        return cls(kind)

    def _label(self, records: Sequence[Session], use_gold: bool) -> list[Labelling]:
        return [self._walk(session.roles, find_questions(session, use_gold)) for session in records]

    def _walk(self, roles: list[str], asks: list[bool]) -> Labelling:
        tags: list[Tag | None] = ["Q" if each else "O" for each in asks]
        links, question = [], None
        for turn, role in enumerate(roles):
            if asks[turn]:
                question = turn
            elif question is not None and role != roles[question]:
                tags[turn] = "A"
                links.append((turn, question))
                if "1" in self.kind:
                    question = None
            elif "j" not in self.kind:
                question = None
        return Labelling(tags=tags, links=links)
