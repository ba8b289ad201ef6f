"""The turns of some sessions as flat arrays. Of a role, only who shares it is kept, never its name."""

from collections.abc import Sequence

import numpy as np

from qads.baselines.matchers.fast.network import chain
from qads.baselines.ngrams import characters, words
from qads.dataset.arrays import Bools, Ints
from qads.schemas.records import Session

SCRIPTS = {"chinese": characters, "english": words}
_LETTERS_A_CHARACTER = 4


def scripts_of(sessions: Sequence[Session]) -> list[str]:
    """Chinese if there is more than one Han character for four Latin letters; any other text goes with English.

    This is not `language_of`, since saved models must get the sessions that they always got.
    """
    found = []
    for session in sessions:
        codes = np.frombuffer("".join(session.texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        han = np.count_nonzero(codes - np.uint32(0x3400) < 0xA000 - 0x3400)
        letters = np.count_nonzero((codes | np.uint32(32)) - np.uint32(ord("a")) < 26)
        found.append("chinese" if han * _LETTERS_A_CHARACTER > letters else "english")
    return found


class Turns:
    def __init__(self, sessions: Sequence[Session], script: str) -> None:
        self.symbols = SCRIPTS[script]([turn.text for session in sessions for turn in session.turns])
        sizes = np.array([len(session.turns) for session in sessions])
        self.session: Ints = np.repeat(np.arange(len(sizes)), sizes)
        self.count = len(self.session)
        self.position: Ints = np.arange(self.count) - (np.cumsum(sizes) - sizes)[self.session]
        self.remaining: Ints = sizes[self.session] - 1 - self.position
        # A side is one role in one session, numbered by the first turn that it takes.
        sides: list[int] = []
        for session in sessions:
            first: dict[str, int] = {}
            sides += [first.setdefault(turn.role, i) for i, turn in enumerate(session.turns, len(sides))]
        self.side: Ints = np.array(sides)
        self.opens = self.position == 0
        self.changes_side = (self.side != np.roll(self.side, 1)) & ~self.opens
        self.neighbours = chain(self.session) + chain(self.side)

    @property
    def by_opener(self) -> Bools:
        return self.side == np.arange(self.count) - self.position


class Gold:
    """The gold of the same turns: which are questions, and the question that each answers, or -1."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        asks: list[bool] = []
        answers: list[int] = []
        for session in sessions:
            assert session.complete_gold
            links, offset = dict(session.complete_gold.links), len(asks)
            answers += [links[turn] + offset if turn in links else -1 for turn in range(len(session.turns))]
            asks += [tag == "Q" for tag in session.complete_gold.tags]
        self.asks: Bools = np.array(asks)
        self.answers: Ints = np.array(answers)
