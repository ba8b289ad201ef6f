"""One entry of the FAQ, made from a group of askings: the answer that most agents gave, and the other answers."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qads.exports.faq.questions import Question
from qads.exports.faq.words import WORDS, any_of, terms, wording

_NEGATION = any_of(WORDS["cues"]["negation"])
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_LINK = re.compile(r"https?://\S+")
_SAME_ANSWER, _SAME_SUBJECT = 0.5, 0.25
_BRIEF_TERMS = 4
_ANSWERS_COMPARED = 200
_OTHER_ANSWERS = 3


class Source(NamedTuple):
    session: str
    question_turn: int


class OtherAnswer(NamedTuple):
    answer: str
    count: int  # type: ignore[assignment]


@dataclass(slots=True, kw_only=True)
class Entry:
    """A distinct question. `count` is the sessions that ask it, and `sources` starts with the one that is quoted."""

    id: str
    question: str
    answer: str
    count: int = 0
    score: float = 0.0
    variants: list[str] = field(default_factory=list)
    other_answers: list[OtherAnswer] = field(default_factory=list)
    answers_disagree: bool = False
    sources: list[Source] = field(default_factory=list)
    group: str = ""
    # The texts as the chats have them, where a language model or a person has changed them.
    original: dict[str, str] | None = None
    rewritten_by: str | None = None
    edited: bool = False
    # For the workbook: what qads wrote before a person edited it, their own columns, and how to know the entry again.
    unedited: tuple[str, str] | None = None
    notes: dict[str, str] = field(default_factory=dict)
    earlier_wordings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        always = "id", "question", "answer", "count", "score", "variants", "answers_disagree"
        if_set = "group", "original", "rewritten_by", "edited", "notes"
        return {
            **{name: getattr(self, name) for name in always},
            "other_answers": [other._asdict() for other in self.other_answers],
            **{name: value for name in if_set if (value := getattr(self, name))},
            "sources": [source._asdict() for source in self.sources],
        }

    def reword(self, question: str, answer: str) -> None:
        self.original = self.original or {"question": self.question, "answer": self.answer}
        self.question, self.answer = question, answer


def wording_id(group: str, question: str) -> str:
    return hashlib.blake2b(f"{group}\n{wording(question)}".encode(errors="replace"), digest_size=6).hexdigest()


class _Answer:
    """The askings that got the same answer, the most usable first."""

    def __init__(self, question: Question) -> None:
        text = _LINK.sub("", question.answer)
        self.askings = [question]
        self.terms = {term for term in terms(text) if " " not in term}
        self.numbers, self.denies = set(_NUMBER.findall(text)), bool(_NEGATION.search(text))

    def says_the_same(self, other: "_Answer") -> bool:
        return self._likeness(other) >= _SAME_ANSWER and not self._conflicts(other)

    def contradicts(self, other: "_Answer") -> bool:
        """Two long answers about different things may both be true, whatever their numbers."""
        is_brief = min(len(self.terms), len(other.terms)) <= _BRIEF_TERMS
        return self._conflicts(other) and (is_brief or self._likeness(other) >= _SAME_SUBJECT)

    def _conflicts(self, other: "_Answer") -> bool:
        """One denies and the other does not, or each has a number that the other lacks."""
        return self.denies != other.denies or bool(self.numbers - other.numbers and other.numbers - self.numbers)

    def _likeness(self, other: "_Answer") -> float:
        if not (self.terms and other.terms):
            return float(self.terms == other.terms)
        return len(self.terms & other.terms) / math.sqrt(len(self.terms) * len(other.terms))

    def agents(self) -> tuple[int, int]:
        return len({asking.agent for asking in self.askings}), len(self.askings)


def entry_of(askings: Sequence[Question], min_usability: float) -> Entry | None:
    """None if no answer is usable. `askings` are in the order of the corpus."""
    answered = [asking for asking in askings if asking.answers]
    answered.sort(key=lambda asking: (asking.usability < min_usability, -asking.quality))
    if not answered or answered[0].usability < min_usability:
        return None
    answers = [answer for answer in _distinct(answered) if answer.askings[0].usability >= min_usability]
    best, *others = sorted(answers, key=_Answer.agents, reverse=True)
    entry = _quoting(best.askings[0], askings, best.askings[0].quality)
    entry.answer = best.askings[0].answer
    others.sort(key=lambda other: not other.contradicts(best))
    entry.other_answers = [
        OtherAnswer(other.askings[0].answer, len(other.askings)) for other in others[:_OTHER_ANSWERS]
    ]
    entry.answers_disagree = any(other.contradicts(best) for other in others)
    return entry


def gap_of(askings: Sequence[Question]) -> Entry:
    """An entry without an answer, for a question that got no usable one."""
    clearest = max(askings, key=lambda asking: asking.generality)
    return _quoting(clearest, askings, clearest.generality)


def _distinct(answered: Sequence[Question]) -> list[_Answer]:
    answers: list[_Answer] = []
    # Evenly spaced, so that an answer's share of the sample is its share of them all.
    for answer in map(_Answer, answered[:: math.ceil(len(answered) / _ANSWERS_COMPARED)]):
        if same := next((known for known in answers if known.says_the_same(answer)), None):
            same.askings += answer.askings
        else:
            answers.append(answer)
    return answers


def _quoting(quoted: Question, askings: Sequence[Question], probability: float) -> Entry:
    count = len({asking.session for asking in askings})
    texts = Counter(asking.text for asking in askings)
    variants: dict[str, str] = {wording(quoted.text): quoted.text}
    for text, _ in texts.most_common():
        variants.setdefault(wording(text), text)
    return Entry(
        # By the first wording, which stays the first when later chats are added.
        id=wording_id(quoted.group, askings[0].text),
        question=quoted.text,
        answer="",
        count=count,
        score=round(probability * (1 - 0.3 / math.sqrt(count)), 4),
        variants=list(variants.values())[1:],
        sources=list(dict.fromkeys(Source(asking.session, asking.turn) for asking in [quoted, *askings])),
        group=quoted.group,
    )
