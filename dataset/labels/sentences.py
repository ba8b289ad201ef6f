"""Write a segment as its background and then its question. Words are left out and marks changed; none is added."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from qads.dataset.labels.wording import PAUSES, STOPS, Wording, runs_on, units, wording_of

_BRACKETS = ("（(", "）)"), ("「", "」"), ("“", "”"), ("《", "》"), ("【", "】")
# A clause or a topic is left out if the segment has this share of its words already.
_KNOWN_CLAUSE, _KNOWN_TOPIC = 0.8, 0.6
_ENGLISH_BACKGROUND_SENTENCES = 3


class SegmentWriter:
    """Writes the segments of one post. `questions` are all its clauses that ask."""

    def __init__(self, clauses: Sequence[str], questions: Collection[int]) -> None:
        self._clauses, self._questions = clauses, questions
        self._lengths = [len(units(clause)) for clause in clauses]
        self._units = [_content(clause) for clause in clauses]
        frequency = Counter(unit for found in self._units for unit in found)
        self._recurring = {unit for unit, count in frequency.items() if count > 1}

    def text(self, question: int, context: Collection[int]) -> str:
        wording = wording_of([self._clauses[index] for index in (question, *context)])
        start = question
        while start - 1 in context and self._leads_into(start, wording):
            start -= 1
        own = list(range(start, question + 1))
        earlier = sorted(index for index in context if index in self._questions and index < start)
        asking = self._joined(own, wording)
        # "If so, how much?" cannot do without the question before it.
        whole = earlier[-1:] if wording.matches("elliptical", asking) else []
        statements = [index for index in context if index not in self._questions and index not in own]
        background = self._background(statements, [*whole, *own], wording)
        leans = wording.matches("leans", asking) or not wording.topic(asking, ())
        topic = self._topic(earlier, [*background, *own], wording) if leans and not whole else ""
        if start == 0 and background and not wording.space:
            # What a title states before it asks stays ahead of the description's details.
            told = list(takewhile(lambda index: self._stands_alone(index, wording), own[:-1]))
            background, own = [*told, *background], own[len(told) :]

        asks = any(wording.matches("direct", self._joined([index], wording)) for index in (own[0], question))
        sentences = [wording.closed(self._joined([index], wording), asks=True) for index in whole]
        sentences.append(wording.closed(self._joined(own, wording), asks=asks))
        if topic:
            sentences[0] = topic + wording.after_topic + wording.space + sentences[0]
        if wording.space:
            sentences[:0] = [wording.closed(self._joined(run, wording)) for run in self._sentences(background)]
            sentences = [_capitalised(sentence) for sentence in sentences]
        elif background:
            # Chinese runs clauses together with commas, as English does not.
            opening = _without_mark(self._joined(background, wording))
            ends = background[-1] > question or self._clauses[background[-1]].endswith(tuple(STOPS))
            sentences.insert(0, wording.closed(opening) if ends else opening + wording.comma)
        return _without_stray_brackets(wording.space.join(sentences), wording)

    def _stands_alone(self, clause: int, wording: Wording) -> bool:
        needs_next = any(wording.matches(pattern, self._clauses[clause]) for pattern in ("dangling", "subordinate"))
        return clause not in self._questions and not needs_next

    def _leads_into(self, clause: int, wording: Wording) -> bool:
        """Whether the clause before this one belongs to the same asking sentence."""
        before = self._clauses[clause - 1]
        if clause - 1 in self._questions:
            return clause in self._questions and wording.is_one_question(before, self._clauses[clause])
        return runs_on(before) and not wording.patterns["connective"].fullmatch(before)

    def _background(self, statements: Collection[int], asking: Sequence[int], wording: Wording) -> list[int]:
        """The statements that the text has room for. The nearest, and those that name the post's subject, go first."""
        known = set[str]().union(*(self._units[index] for index in asking))
        room = wording.context_length - sum(self._lengths[index] for index in asking[:-1])
        chosen: list[int] = []

        def gain(index: int) -> tuple[float, int]:
            new = self._units[index] - known
            density = (len(new) + 3 * len(new & self._recurring)) / (self._lengths[index] + 8)
            return density * (1 + 1 / abs(index - asking[-1])), -index

        left = set(statements)
        while left:
            left.remove(best := max(left, key=gain))
            adds = len(self._units[best] - known) > (1 - _KNOWN_CLAUSE) * len(self._units[best])
            fits = self._lengths[best] <= room or not (chosen or asking[:-1])
            if wording.space and len(self._sentences([*chosen, best])) > _ENGLISH_BACKGROUND_SENTENCES:
                fits = False
            if adds and fits:
                chosen.append(best)
                known |= self._units[best]
                room -= self._lengths[best]
        for index in sorted(chosen, reverse=True):
            # In Chinese, an "if" clause that comes last leads into the question.
            leads = index == max(chosen) < asking[0] and not wording.space
            leads = leads and not wording.matches("dangling", self._clauses[index])
            if not (index + 1 in chosen or leads or self._stands_alone(index, wording)):
                chosen.remove(index)
        return sorted(chosen)

    def _topic(self, earlier: Sequence[int], written: Sequence[int], wording: Wording) -> str:
        """The topic of an earlier question that adds most to the clauses that are written, if any adds enough."""
        known, best, most = set[str]().union(*(self._units[index] for index in written)), "", 0
        has_statement = any(index not in self._questions for index in written)
        for index in earlier:
            topic = wording.topic(self._clauses[index], self._recurring)
            new = _content(topic) - known
            # Beside a statement, a topic is worth its awkwardness only if it names the subject of the post.
            if has_statement and len(new & self._recurring) < (1 if wording.space else 3):
                continue
            if len(new) > max(most, (1 - _KNOWN_TOPIC) * len(_content(topic))):
                best, most = topic, len(new)
        return best

    def _sentences(self, indices: Collection[int]) -> list[list[int]]:
        runs: list[list[int]] = []
        for index in sorted(indices):
            if index - 1 in indices and runs_on(self._clauses[index - 1]):
                runs[-1].append(index)
            else:
                runs.append([index])
        return runs

    def _joined(self, indices: Sequence[int], wording: Wording) -> str:
        """Clauses with commas between them. One whose predecessor is missing loses its "but" or "also"."""
        texts = [
            self._clauses[i] if i - 1 in indices else wording.without_connective(self._clauses[i]) for i in indices
        ]
        return (wording.comma + wording.space).join([*map(_without_mark, texts[:-1]), texts[-1]])


def _content(text: str) -> set[str]:
    """Its units, without the short words of a spaced script, which mostly carry no topic."""
    return {unit for unit in units(text) if len(unit) > 3 or not (unit.isascii() and unit.isalpha())} or {*units(text)}


def _without_mark(clause: str) -> str:
    return clause.rstrip(PAUSES + STOPS + " ")


def _capitalised(text: str) -> str:
    """A word with capitals of its own, such as iPhone, stays as it is, and so does an address."""
    return text[0].upper() + text[1:] if re.match(r"[a-z][a-z'’]*[,:?.]?(?: |$)", text) else text


def _without_stray_brackets(text: str, wording: Wording) -> str:
    """A bracket is stray when its partner stood in a clause that was left out. `1)` and `:)` have none."""
    for opening, closing in _BRACKETS:
        opens, closes = (any(mark in text for mark in marks) for marks in (opening, closing))
        if opens != closes:
            text = re.sub(rf"(?<![\d:;])[{closing}]|(?<![:;])[{opening}]", wording.space or wording.comma * opens, text)
    return " ".join(re.sub("[，：] ?，", "，", text).lstrip("，").split())
