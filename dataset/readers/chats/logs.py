"""Logs of timed lines, read by a recipe. Only a line in the file's layout opens a message."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, groupby
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.chats.cues import turns_in_cues
from qads.dataset.readers.chats.layouts import Layout, visible
from qads.dataset.readers.chats.markup import plain_text
from qads.dataset.readers.chats.speakers import ALTERNATING, Speakers, is_system
from qads.dataset.readers.chats.transcripts import MAX_UNBROKEN, unbroken
from qads.dataset.readers.chats.typed_lines import is_blank_or_rule, is_heading
from qads.dataset.readers.cutting import Message, cut_chat
from qads.dataset.readers.formats import recipe_asked
from qads.dataset.readers.times import Clock
from qads.schemas import meta
from qads.schemas.errors import DataError

Numbered = Iterable[tuple[int, str]]

_WRAPPED_NAME = re.compile(r"\*\*(.+)\*\*|【([^【】]+)】|\[([^\[\]]+)\]")


@dataclass(eq=False)
class _Chat:
    """`sections` holds the lines of each key of its `meta`."""

    id: str | None = None
    customer: str | None = None
    sections: dict[str, list[str]] = field(default_factory=dict)
    speakers: Speakers = field(default_factory=Speakers)
    has_messages: bool = False

    def completed(self, session: dict[str, Any]) -> dict[str, Any]:
        turns = session["turns"]
        if self.customer and self.speakers.has_spoken(self.customer):
            for turn in turns:
                turn |= {"role": "customer" if turn["role"] == self.customer else "agent", "speaker": turn["role"]}
        texts = {key: text for key, lines in self.sections.items() if (text := "\n".join(lines).strip())}
        return session | {"meta": texts}


def read_log(lines: Callable[[], Numbered], head: Sequence[str], layout: Layout, source: Input) -> Iterator[Entry]:
    """`lines` gives the file from its top each time, and `head` is its first lines."""
    source.findings.format = layout.recipe.name
    if layout.rules.turn_separator:
        yield from _a_chat_a_line(lines(), layout, source)
        return
    clock = Clock(lambda: _times(lines(), layout))
    blanks = layout.blank_lines_between_chats(head, is_named=bool(recipe_asked(source)))
    scanner = _Scanner(layout, blanks, source, str(source))
    for chat, pairs in groupby(scanner.messages(lines()), key=lambda pair: pair[0]):
        messages = _finished((message for _, message in pairs), chat, layout)
        for where, session in cut_chat({"id": chat.id}, messages, source, seconds=clock.seconds):
            yield Entry(where, chat.completed(session) if isinstance(session, dict) else session)
    if not scanner.opened and any(map(str.strip, head)):
        advice = "leave out --from to have the format recognised, or mend the recipe's `layouts`"
        raise DataError(f"{source}: no line opens a message of the format {layout.recipe.name}; {advice}")


def log_as_session(lines: Sequence[str], layout: Layout, where: str, source: Input) -> dict[str, Any]:
    """One session, whatever divides its lines."""
    pairs = list(_Scanner(layout, 0, source, where).messages(enumerate(lines, 1)))
    chat = pairs[0][0] if pairs else _Chat()
    messages = _finished((message for _, message in pairs), chat, layout)
    return chat.completed({"turns": [message.turn for message in messages]})


def _times(lines: Numbered, layout: Layout) -> Iterator[str]:
    matches = (layout.opening.fullmatch(visible(line)) for _, line in lines)
    return (match.groupdict().get("time") or "" for match in matches if match)


def _finished(messages: Iterable[Message], chat: _Chat, layout: Layout) -> Iterator[Message]:
    if layout.rules.speaker_in_text:
        yield from turns_in_cues(messages, layout.rules.speaker_in_text, layout.recipe.text, chat.speakers)
        return
    for message in messages:
        message.turn["text"] = plain_text(message.turn["text"], layout.recipe.text)
        yield message


def _a_chat_a_line(lines: Numbered, layout: Layout, source: Input) -> Iterator[Entry]:
    for number, line in lines:
        texts = [plain_text(text, layout.recipe.text) for text in line.split(layout.rules.turn_separator)]
        if turns := [{"role": role, "text": text} for role, text in zip(cycle(ALTERNATING), texts) if text]:
            yield Entry(f"{source}, line {number}", {"turns": turns})


class _Scanner:
    """Goes through the lines once, and gives each message with its chat. `blanks` blank lines end a chat, unless 0."""

    def __init__(self, layout: Layout, blanks: int, source: Input, name: str) -> None:
        self._rules, self._opening, self._blanks = layout.rules, layout.opening, blanks
        self._left_out, self._name = source.findings.left_out, name
        self._chat = _Chat()
        self._message: Message | None = None
        self._lines: list[str] | None = None  # Where a line that opens nothing goes, if anywhere.
        self._size = 0
        self._stray = -1  # The number of the last line that belonged to no message.
        self.opened = False

    def messages(self, lines: Numbered) -> Iterator[tuple[_Chat, Message]]:
        rules, gap = self._rules, 0
        for number, raw in lines:
            line = visible(raw)
            if not line or (self._blanks and is_blank_or_rule(line)):
                if (gap := gap + (self._blanks if line else 1)) > MAX_UNBROKEN:
                    raise unbroken(f"{self._name}, line {number}")
                continue
            opening = self._opening.fullmatch(line)
            ends_chat = gap and self._chat.has_messages and (gap >= self._blanks if opening else is_heading(line))
            if ends_chat and self._blanks:
                yield from self._close()
                self._chat = _Chat()
            elif gap and rules.blank_line == "ends message":
                yield from self._close()
            yield from self._take(number, raw, line, opening, after_gap=bool(gap))
            gap = 0
        yield from self._close()
        self._start_chat({})

    def _take(
        self, number: int, raw: str, line: str, opening: re.Match[str] | None, after_gap: bool
    ) -> Iterator[tuple[_Chat, Message]]:
        rules = self._rules
        if divider := _first_match(rules.divider, line):
            yield from self._close()
            self._start_chat(divider.groupdict())
        elif _first_match(rules.skip, line) and not (self._message and rules.blank_line == "ends message"):
            yield from self._close()
            self._lines = [] if rules.blank_line == "ends message" else None  # The rest of its block goes with it.
        elif key := next((key for key, pattern in rules.sections.items() if pattern.fullmatch(line)), None):
            yield from self._close()
            self._lines = self._chat.sections.setdefault(key, [])
        elif (opening and _has_no_speaker(opening)) or _first_match(rules.system, raw.strip()):
            yield from self._close()
            self._left_out["system lines"] += 1
            self._lines, self.opened = [], True  # The rest of a system line goes with it.
        elif opening:
            yield from self._close()
            self._open(number, opening.groupdict(""))
        else:
            self._continue(number, line, after_gap)

    def _open(self, number: int, parts: dict[str, str]) -> None:
        if self._rules.speaker_in_text and self._stray == number - 1:
            self._left_out["lines outside any message"] -= 1  # It was this cue's id.
        name = " ".join(parts.get("name", "").split())
        if wrapped := _WRAPPED_NAME.fullmatch(name):
            name = wrapped[wrapped.lastindex or 0].strip()
        turn = {
            "role": self._chat.speakers.name(name, parts.get("account", "")) if "name" in parts else "",
            "meta": {meta.TIME.name: parts["time"]} if parts.get("time") else None,
        }
        self._message = Message(f"{self._name}, line {number}", turn)
        self._lines = [parts.get("text", "").strip()]
        self._chat.has_messages = self.opened = True

    def _continue(self, number: int, line: str, after_gap: bool) -> None:
        if (size := self._size + len(line)) > MAX_UNBROKEN:
            raise unbroken(f"{self._name}, line {number}")
        self._size = size
        if self._lines is not None:
            self._lines.extend(["", line] if after_gap else [line])
        elif self._chat.has_messages:
            self._left_out["lines outside any message"] += 1
            self._stray = number
        elif self._rules.preamble:
            self._chat.sections.setdefault(self._rules.preamble, []).append(line)

    def _close(self) -> Iterator[tuple[_Chat, Message]]:
        if self._message and self._rules.needs_text and not any(self._lines or ()):
            self._left_out["system lines"] += 1
        elif self._message:
            self._message.turn["text"] = "\n".join(self._lines or ())
            yield self._chat, self._message
        self._message, self._lines, self._size = None, None, 0

    def _start_chat(self, parts: dict[str, str | None]) -> None:
        if self._chat.sections.keys() - {self._rules.preamble} and not self._chat.has_messages:
            self._left_out["chats with no messages"] += 1
        self._chat = _Chat(parts.pop("id", None), parts.pop("customer", None))
        self._chat.sections = {key: [value] for key, value in parts.items() if value}


def _has_no_speaker(opening: re.Match[str]) -> bool:
    return (name := opening.groupdict().get("name", "")) is None or is_system(name)


def _first_match(patterns: list[re.Pattern[str]], line: str) -> re.Match[str] | None:
    for pattern in patterns:
        if match := pattern.fullmatch(line):
            return match
    return None
