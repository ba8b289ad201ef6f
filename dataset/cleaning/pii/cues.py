"""What the words before a value, or the question that it answers, say that it is."""

import re
from enum import IntEnum
from functools import cached_property, lru_cache

from qads.dataset.cleaning.lexicon import data
from qads.dataset.cleaning.pii.kinds import MASKED, Passage, unspaced

_CUES = data("cues")["cues"]
_NAMED_CUES = "|".join(
    f"(?P<{name}_{level}>{pattern})"
    for level in ("explicit", "weak")
    for name in _CUES
    if (pattern := _CUES[name].get(level))
)
# An English cue is a whole word, or its plural.
_CUE = re.compile(rf"(?![\s\d,.])(?:(?<![a-z])|(?![a-z]))(?:{_NAMED_CUES})(?:(?<![a-z])|s?(?![a-z]))")
_FILLER = data("cues")["filler"]
_ADJACENT = re.compile(rf"(?:{_FILLER}|[-:=#,.(\[/\s]){{0,14}}")
# An order that was mentioned before a comma does not make the next number an order's.
_ADJACENT_TO_OTHER = re.compile(rf"(?:{_FILLER}|[-:=#/. ]){{0,10}}")
_SAME_SENTENCE = re.compile(rf"[^\d{MASKED}。!?;\n]*")
_ANSWERED = re.compile(rf"(?:{_FILLER}|[-:=#, ]){{0,8}}[\d{MASKED}]")
_OPENING = re.compile(rf"(?:{_FILLER}|好的?|嗯|有的?|可以|yes|yeah|sure|ok|okay|it|[\W_]){{0,12}}")
_REACH = 60


class Strength(IntEnum):
    NONE = 0
    NEARBY = 1  # Earlier in the sentence, or in the other side's last words.
    ADJACENT = 2  # A weak cue just before the value, or a request that the value is the whole answer to.
    EXPLICIT = 3


class Context:
    """The cues for a value that starts at a place in a passage."""

    def __init__(self, passage: Passage, start: int) -> None:
        self.passage, self.start = passage, start
        self._own = passage.text[max(0, start - _REACH) : start].lower()

    def strength(self, cue: str) -> Strength:
        name, strength = self._said
        if name == cue and strength > Strength.NEARBY:
            return strength
        if strength <= Strength.NEARBY and cue in _asked(self.passage.question):
            opens = self.start <= _REACH and _OPENING.fullmatch(unspaced(self._own))
            return Strength.ADJACENT if opens else Strength.NEARBY
        return strength if name == cue else Strength.NONE

    @property
    def is_something_else(self) -> bool:
        """Whether it was announced as an order, a price or the like."""
        return self._said == ("other", Strength.EXPLICIT)

    @cached_property
    def before(self) -> str:
        lead = f"{self.passage.lead[-_REACH:].lower()}\n" if self.start < _REACH else ""
        return unspaced(lead + self._own).replace("_", " ")

    @cached_property
    def _said(self) -> tuple[str, Strength]:
        """The nearest cue. One that is filler after another, as `id` is in `wechat id`, does not count."""
        found = "", Strength.NONE
        for match in _CUE.finditer(self.before):
            name, _, level = str(match.lastgroup).rpartition("_")
            gap = self.before[match.end() :]
            if (_ADJACENT_TO_OTHER if name in ("other", "version") else _ADJACENT).fullmatch(gap):
                if level == "explicit":
                    return name, Strength.EXPLICIT
                found = name, Strength.ADJACENT
            elif found[1] <= Strength.NEARBY and len(gap.encode(errors="replace")) <= 36:
                found = (name, Strength.NEARBY) if _SAME_SENTENCE.fullmatch(gap) else ("", Strength.NONE)
        return found


@lru_cache(256)
def _asked(question: str) -> frozenset[str]:
    """The cues that the other side used without giving the value itself."""
    text = unspaced(question.lower())
    unanswered = (match for match in _CUE.finditer(text) if not _ANSWERED.match(text, match.end()))
    return frozenset(str(match.lastgroup).rpartition("_")[0] for match in unanswered)
