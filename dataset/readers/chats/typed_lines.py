"""One line of a typed transcript, and how such a file uses blank lines."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from qads.dataset.readers.chats.speakers import is_never_a_speaker
from qads.dataset.readers.times import DATETIME, TIME

_NAME = r"[^\s:：,，。?？!！;；\"“<>/=][^\t:：,，。?？!！;；\"“<>/=]{0,29}?"
# A line that is an item of a JSON list may have line breaks inside it.
_UNTIMED = re.compile(rf"(?s)(?P<time>)(?P<name>{_NAME})\s*(?:：|(?<!\d):(?!//|\\)|:(?![\d/\\]))(?P<text>.*)")
_TIMED = (
    rf"[\[(]?(?P<time>{TIME})[\])]?\s*(?:- )?(?P<name>{_NAME})\s*[:：](?P<text>.*)",
    rf"(?P<name>{_NAME})\s*[\[(（](?P<time>{TIME})[\])）]\s*[:：]?(?P<text>.*)",
    rf"(?P<name>{_NAME})\s+(?=\d{{4}})(?P<time>{DATETIME})\s*[:：]?(?P<text>)",  # The text is below.
)
_BRACKETED = re.compile(r"[\[【](?P<name>[^\W\d][\w .-]{0,29})[\]】](?![:：(])(?P<text>.*)")
_MARKED_NAME = re.compile(r"^(?:<\w[^<>]*>)+(?:([^<>]{1,32})(?:</\w+>)+)?")
_RULE = re.compile(r"[-=*_#~`]{3,}")
_HEADING = re.compile(
    r"[\W_]*+(dialog(ue)?|conversation|session|chat|case|id|对话|会话|案例|病例)[\W_]{0,9}\w{0,60}\d[\W_]*", re.I
)

HAS_CLOCK = re.compile(r"\d[:.]\d\d")


class Line(NamedTuple):
    """`name` is set if the line may open a turn."""

    whole: str
    name: str = ""
    time: str = ""
    text: str = ""


def parse_line(line: str) -> Line:
    line = line.strip()
    bare = _MARKED_NAME.sub(r"\1", line) if line.startswith("<") else line
    timed = (re.fullmatch(pattern, bare) for pattern in _TIMED) if HAS_CLOCK.search(bare) else ()
    match = next(filter(None, timed), None) or _UNTIMED.fullmatch(bare)
    name = match["name"].strip("*【】[] ") if match else ""
    if not match or is_heading(line) or is_never_a_speaker(name) or len(name.split()) > 3:
        return Line(line)
    return Line(line, name, match["time"], match["text"].removeprefix("**" * line.startswith("**")).strip())


def parser_for(lines: Sequence[str]) -> Callable[[str], Line]:
    """`[doctor] ...` opens a turn only where most lines are like that, since `[laughs]` and `[图片]` are text."""
    names = [line.name for line in map(_parse_bracketed, lines) if line.name]
    if len(set(names)) < 2 or len(names) * 2 <= sum(1 for line in lines if line.strip()):
        return parse_line
    return _parse_bracketed if len(names) > sum(1 for line in lines if parse_line(line).name) else parse_line


def is_blank_or_rule(line: str) -> bool:
    return not line or bool(_RULE.fullmatch(line))


def is_heading(line: str) -> bool:
    """Such as `Dialogue 2` or `案例3`."""
    return bool(_HEADING.fullmatch(line))


def blank_lines_between_dialogues(lines: Iterable[Line], usual_share: float) -> int:
    """One, or two in a file that has a blank line above at least this share of its turns."""
    spaced, names, after_blank = [], set(), False
    for line in lines:
        if line.name:
            spaced.append(after_blank)
            names.add(line.name)
        after_blank = not line.whole
    return 2 if len(names) > 1 and sum(spaced[1:]) >= usual_share * len(spaced[1:]) else 1


def _parse_bracketed(line: str) -> Line:
    match = _BRACKETED.fullmatch(line := line.strip())
    return Line(line, match["name"].strip(), "", match["text"].strip()) if match else Line(line)
