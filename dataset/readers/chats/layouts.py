"""Which recipe, and which of its layouts, a log is written in. The file's first lines decide, once."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from qads.dataset.readers.chats.recipes import Lines, Recipe, bundled_recipes
from qads.dataset.readers.chats.speakers import is_usual_speaker
from qads.dataset.readers.chats.typed_lines import Line, blank_lines_between_dialogues, is_blank_or_rule, parse_line
from qads.dataset.readers.times import Clock

# Invisible marks of writing direction, which phones put around names, numbers and dates.
_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_BREAK_SECONDS = 600


class Layout(NamedTuple):
    """`opening` matches the line that opens a message, and `messages` is how many of the first lines it matched."""

    recipe: Recipe
    rules: Lines
    opening: re.Pattern[str]
    messages: int

    def blank_lines_between_chats(self, head: Sequence[str], is_named: bool) -> int:
        """0 where they divide nothing. They may in a file that was typed in an app's layout, and not exported by it."""
        lines, exported = list(map(visible, head)), self.rules.exported
        may_be_typed = exported and not is_named and not any(exported.search(line.rstrip()) for line in head)
        if self.rules.blank_line == "ends chat" or (may_be_typed and _breaks_at_a_blank(self.opening, lines)):
            return blank_lines_between_dialogues(_parsed(self.opening, lines), usual_share=0.67)
        return 0


def visible(line: str) -> str:
    return (line if line.isascii() else _MARKS.sub("", line)).strip()


def layout_in(recipe: Recipe, head: Sequence[str]) -> Layout:
    """The recipe's layout that opens most messages. Of equals, the first."""
    rules, lines = recipe.lines, list(map(visible, head))
    assert rules
    openings = rules.layouts or [re.compile(rf".*{re.escape(rules.turn_separator)}.*")]
    layouts = [Layout(recipe, rules, one, _count(one, lines)) for one in openings]
    return max(layouts, key=lambda layout: (layout.messages, _only_system_lines(layout, lines)))


def detect_layout(head: Sequence[str], signed_only: bool = False) -> Layout | None:
    """A bundled recipe whose signature is in the file, or else one without a signature that clearly fits."""
    text = "".join(f"{line.rstrip()}\n" for line in head)
    possible = [
        layout_in(recipe, head)
        for recipe in bundled_recipes("lines").values()
        if recipe.lines and (recipe.lines.signature.search(text) if recipe.lines.signature else not signed_only)
    ]
    most = max((layout.messages for layout in possible), default=0)
    if not most:
        lines = list(map(visible, head))
        return next(
            (layout for layout in possible if layout.rules.signature and _only_system_lines(layout, lines)), None
        )
    # A signature may also stand in a message of another app's log.
    fitting = [layout for layout in possible if layout.messages * 2 > most]
    best = max(fitting, key=lambda layout: (bool(layout.rules.signature), layout.messages), default=None)
    return best if best and not _is_typed(best, list(filter(None, map(visible, head)))) else None


def _only_system_lines(layout: Layout, lines: list[str]) -> bool:
    """As in the export of a chat in which nobody has written yet."""
    matches = (layout.opening.fullmatch(line) for line in lines if line)
    return any(lines) and all(match and not _speaker(match) for match in matches)


def _is_typed(layout: Layout, lines: list[str]) -> bool:
    """Whether this is rather a typed transcript, in which only some lines have a time."""
    count, rules = layout.messages, layout.rules
    others = [typed for line in lines if not layout.opening.fullmatch(line) and (typed := parse_line(line)).name]
    if rules.signature:
        starts_so = any(pattern.fullmatch(lines[0]) for pattern in [layout.opening, *rules.divider, *rules.skip])
        return not starts_so and len(others) > 4 * count
    # `Address: ...` may be a line of a message, but `Doctor: ...` hardly is.
    names = {line.name for line in _parsed(layout.opening, lines) if line.name}
    spoken = [line for line in others if line.time or line.name in names or is_usual_speaker(line.name)]
    # Dialogues may each stand under a dated heading.
    headings = len(names) == 1 or (_text_is_below(layout.opening) and len(names) == count)
    return len(spoken) * 4 >= count or len(others) > 2 * count or (headings and len(others) >= count)


def _breaks_at_a_blank(opening: re.Pattern[str], lines: list[str]) -> bool:
    """Whether the time jumps, or goes back, at any blank line between two messages."""
    times, blanks = [], set()
    for line in lines:
        if match := opening.fullmatch(line):
            times.append(match.groupdict().get("time") or "")
        elif is_blank_or_rule(line):
            blanks.add(len(times))
    seconds = Clock(lambda: times).seconds
    pauses = ((seconds(times[n]) or 0) - (seconds(times[n - 1]) or 0) for n in blanks if 0 < n < len(times))
    return any(not 0 <= pause < _BREAK_SECONDS for pause in pauses)


def _count(opening: re.Pattern[str], lines: list[str]) -> int:
    """A layout with the text below fits almost any timed line, so it scores only where text does follow."""
    parsed = _parsed(opening, list(filter(None, lines)))
    if not _text_is_below(opening):
        return sum(1 for line in parsed if line.name)
    return sum(1 for line, below in pairwise(parsed) if line.name and not below.name)


def _text_is_below(opening: re.Pattern[str]) -> bool:
    return "name" in opening.groupindex and "text" not in opening.groupindex


def _parsed(opening: re.Pattern[str], lines: list[str]) -> list[Line]:
    matches = map(opening.fullmatch, lines)
    return [Line(line, _speaker(match) if match else "") for line, match in zip(lines, matches)]


def _speaker(match: re.Match[str]) -> str:
    name = match.groupdict().get("name", "")
    return "" if name is None else name or "unknown"
