"""What a segment's text needs to know of a language: its marks, its connectives, and the topic of a question."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qads.dataset.language import TOKEN, takes_english_rules

PAUSES, STOPS = "，,；;、：:", "。.？?！!…"

_CLOSERS = "\"')）”’」"
_SEARCHED = 300  # Patterns see this much of a clause, which bounds their time.


@dataclass(frozen=True)
class Wording:
    """One language's table of `data/wording.toml`, which explains the fields."""

    space: str
    comma: str
    full_stop: str
    question_mark: str
    after_topic: str
    context_length: int
    topic_length: int
    patterns: dict[str, re.Pattern[str]]

    def matches(self, pattern: str, clause: str) -> bool:
        return bool(self.patterns[pattern].search(clause[:_SEARCHED]))

    def is_one_question(self, first: str, second: str) -> bool:
        """Whether two asking clauses, one straight after the other, are the halves of one question."""
        if not runs_on(first):
            return False
        return self.matches("continues", second) or not (self.matches("asks", first) and self.matches("asks", second))

    def topic(self, question: str, recurring: Collection[str]) -> str:
        """What a question is about: of the stretches between its asking words, the one with most `recurring` units."""
        pieces = self.patterns["break"].split(self.without_connective(question[:_SEARCHED]))
        phrases = [self.patterns["filler"].sub("", piece).strip(PAUSES + STOPS + " ") for piece in pieces]
        short = [phrase for phrase in phrases if 0 < len(units(phrase)) <= self.topic_length]
        return max(short, key=lambda text: sum(1 + 2 * (unit in recurring) for unit in units(text)), default="")

    def without_connective(self, clause: str) -> str:
        rest = clause.lstrip(")）”」 ")
        for _ in range(3):  # As in "And so, also".
            rest = self.patterns["connective"].sub("", rest)
        return rest if TOKEN.search(rest) else clause

    def closed(self, sentence: str, *, asks: bool = False) -> str:
        """The text with one mark at its end. `asks` says that the mark is a question mark, unless it has one."""
        text = sentence.rstrip(PAUSES + STOPS + " ")
        marks = sentence[len(text) :]
        if not text or text.rstrip(_CLOSERS).endswith(tuple(STOPS)):
            return text or sentence
        return text + (self.question_mark if asks or "?" in marks or "？" in marks else self.full_stop)


def wording_of(clauses: Sequence[str]) -> Wording:
    return _wording("en" if takes_english_rules(" ".join(clauses)) else "zh")


def units(text: str) -> list[str]:
    """Han characters, and whole words of other scripts."""
    return TOKEN.findall(text.casefold())


def runs_on(clause: str) -> bool:
    return clause.endswith(tuple(PAUSES))


@cache
def _wording(language: str) -> Wording:
    table = tomllib.loads((Path(__file__).with_name("data") / "wording.toml").read_text(encoding="utf-8"))[language]
    table["patterns"] = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in table["patterns"].items()}
    return Wording(**table)
