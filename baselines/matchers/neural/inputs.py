"""A session as the arrays that a network takes, and the pairs of turns that it scores."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from qads.dataset.arrays import Bools, Ints
from qads.dataset.language import chinese_tokenizer
from qads.schemas.records import Session

NO_LINK = -1


@dataclass(frozen=True)
class Dialogue:
    """Each field has one entry a turn. Roles are numbered as they appear, so that their names do not matter."""

    tokens: Sequence[Sequence[int]]
    roles: Ints
    is_question: Bools
    answers: Ints  # The question that the turn answers, or NO_LINK.

    @classmethod
    def of(cls, session: Session, tokens: Sequence[Sequence[int]], is_question: Bools | None = None) -> Self:
        """With the questions given and no links, or else with the gold's questions and links."""
        numbers = {role: number for number, role in enumerate(dict.fromkeys(session.roles))}
        answers = np.full(len(tokens), NO_LINK)
        if is_question is None:
            assert session.complete_gold
            is_question = np.array(session.complete_gold.tags) == "Q"
            for answer, question in session.complete_gold.links:
                answers[answer] = question
        return cls(tokens, np.array([numbers[role] for role in session.roles]), is_question, answers)

    def __len__(self) -> int:
        return len(self.roles)

    def chunks(self, size: int) -> list[Self]:
        """Cut into parts of at most `size` turns, without the links that cross a cut."""
        parts = (slice(start, start + size) for start in range(0, len(self), size))
        return [
            type(self)(
                self.tokens[part],
                self.roles[part],
                self.is_question[part],
                (self.answers[part] - part.start).clip(NO_LINK),
            )
            for part in parts
        ]

    def digest(self) -> bytes:
        fields = self.tokens, self.roles.tolist(), self.is_question.tolist(), self.answers.tolist()
        return hashlib.blake2b(repr(fields).encode(), digest_size=16).digest()

    @property
    def sides(self) -> Ints:
        """0 for the role that opens the session, 1 for all others."""
        return np.minimum(self.roles, 1)

    def distances(self, max_distance: int) -> Ints:
        """How far back each turn's question is: 0 where it has none within `max_distance`."""
        distances = np.arange(len(self)) - self.answers
        return np.where((self.answers != NO_LINK) & (distances <= max_distance), distances, 0)

    def earlier(self, max_distance: int) -> tuple[Ints, Bools]:
        """Two arrays of (turns, max_distance): the turn 1, 2, ... before each, and whether it is another role's."""
        before = np.arange(len(self))[:, None] - np.arange(1, max_distance + 1)
        there, before = before >= 0, np.maximum(before, 0)
        return before, there & (self.roles[before] != self.roles[:, None])

    def pairs(self, max_distance: int) -> tuple[Ints, Ints]:
        """The questions and the candidates: `candidate_pairs` within `max_distance`, vectorised."""
        before, possible = self.earlier(max_distance)
        candidates, slots = np.nonzero(possible & self.is_question[before] & ~self.is_question[:, None])
        return before[candidates, slots], candidates


# With CJK punctuation, unlike `language.HAN`. The vocabularies of saved models depend on this range.
_HAN = "\u3001-\u303f\u3400-\u9fff"
_SPACE_BESIDE_HAN = re.compile(f"(?<=[{_HAN}]) | (?=[{_HAN}])")


def normalize(text: str) -> str:
    """Half-width punctuation, single spaces, and none of those that split Chinese into words."""
    return _SPACE_BESIDE_HAN.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def words_of(text: str) -> list[str]:
    return [word for word in chinese_tokenizer().cut(normalize(text).lower()) if word != " "]
