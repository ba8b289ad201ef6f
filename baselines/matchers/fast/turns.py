"""The turns of some sessions as flat arrays, and their gold."""

import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, Self

import numpy as np

from qads.baselines.matchers.fast.network import adjacency
from qads.baselines.ngrams import characters, words
from qads.dataset.arrays import Bools, Ints
from qads.schemas import meta
from qads.schemas.records import Session

SCRIPTS = {"chinese": characters, "english": words}
_LETTERS_A_CHARACTER = 4
_NAME = re.compile(r"\w[\w.-]+\w|[^\W\d_a-z]{2}")


def scripts_of(sessions: Sequence[Session]) -> list[str]:
    """Chinese if there is more than one Han character for four Latin letters; any other text goes with English.

    This is not `language_of`, since saved models must get the sessions that they always got.
    """
    if not sessions:
        return []
    texts = ["".join(session.texts) + " " for session in sessions]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    starts = np.cumsum([0, *map(len, texts[:-1])])
    han = np.add.reduceat(codes - np.uint32(0x3400) < 0xA000 - 0x3400, starts, dtype=np.int32)
    letters = np.add.reduceat((codes | np.uint32(32)) - np.uint32(ord("a")) < 26, starts, dtype=np.int32)
    return ["chinese" if is_chinese else "english" for is_chinese in han * _LETTERS_A_CHARACTER > letters]


class Turns:
    """A side is one role in one session, numbered by the first turn that it takes."""

    def __init__(self, sessions: Sequence[Session], script: str) -> None:
        self.symbols = SCRIPTS[script]([turn.text for session in sessions for turn in session.turns])
        sizes = np.array([len(session.turns) for session in sessions])
        self.session: Ints = np.repeat(np.arange(len(sizes)), sizes)
        self.count = len(self.session)
        self.position: Ints = np.arange(self.count) - (np.cumsum(sizes) - sizes)[self.session]
        self.remaining: Ints = sizes[self.session] - 1 - self.position
        sides: list[int] = []
        # The side that each turn names, or -1. With two sides it is plain who is meant, so names are not looked for.
        self.addressee: Ints = np.full(self.count, -1)
        for session in sessions:
            first: dict[str, int] = {}
            offset = len(sides)
            sides += map(first.setdefault, session.roles, count(offset))
            if len(first) > 2:
                self.addressee[offset : len(sides)] = _addressees(session, first)
        self.side: Ints = np.array(sides)
        self.opens: Bools = self.position == 0
        self.by_opener: Bools = self.side == np.arange(self.count) - self.position
        self.changes_side: Bools = (self.side != np.roll(self.side, 1)) & ~self.opens
        self.adjacency = adjacency(self.session, self.side)


def _addressees(session: Session, sides: dict[str, int]) -> list[int]:
    named = {name[0]: side for role, side in sides.items() if (name := _NAME.search(role.lower()))}
    found = []
    for turn in session.turns:
        text = turn.text.lower()
        # Looking for substrings is much quicker than cutting a text into words, and most turns name nobody.
        text_words = _NAME.findall(text) if any(map(text.__contains__, named)) else []
        mentioned = (named[word] for word in text_words if word in named)
        found.append(next((side for side in mentioned if side != sides[turn.role]), -1))
    return found


class Conventions(NamedTuple):
    """The labellers whose gold lists problems or rituals, and those who link a turn that also asks.

    Where a labeller never does, the absence of such a label says nothing, and is not trained on.
    """

    list_problems: frozenset[str] = frozenset()
    link_questions: frozenset[str] = frozenset()

    @classmethod
    def of(cls, sessions: Sequence[Session]) -> Self:
        golds = [gold for session in sessions if (gold := session.complete_gold)]
        return cls(
            frozenset(gold.by for gold in golds if meta.PROBLEMS.get(gold) or meta.RITUALS.get(gold)),
            frozenset(gold.by for gold in golds if gold.also_answers),
        )


class Gold:
    """The gold of the same turns. `answers` is the question that each turn answers, or -1."""

    def __init__(self, sessions: Sequence[Session], conventions: Conventions) -> None:
        size, offset = sum(len(session.turns) for session in sessions), 0
        self.answers: Ints = np.full(size, -1)
        self.asks, self.problems, self.rituals, self.problems_known, self.link_known = np.zeros((5, size), bool)
        for session in sessions:
            gold, turns = session.complete_gold, slice(offset, offset + len(session.turns))
            assert gold
            self.asks[turns] = [tag == "Q" for tag in gold.tags]
            for turn, question in gold.all_links:
                self.answers[offset + turn] = offset + question
            for flags, key in (self.problems, meta.PROBLEMS), (self.rituals, meta.RITUALS):
                flags[[offset + turn for turn in key.get(gold) or () if gold.tags[turn : turn + 1] == ["Q"]]] = True
            self.problems_known[turns] = gold.by in conventions.list_problems
            self.link_known[turns] = ~self.asks[turns] | (gold.by in conventions.link_questions)
            offset = turns.stop
