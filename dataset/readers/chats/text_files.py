"""Text that holds chats, in a file or in a table's cell: an app's log if a recipe fits, and else a typed transcript."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.chats.layouts import Layout, detect_layout, layout_in
from qads.dataset.readers.chats.logs import log_as_session, read_log
from qads.dataset.readers.chats.recipes import load_recipe
from qads.dataset.readers.chats.transcripts import lines_of, read_transcript, read_transcripts
from qads.dataset.readers.formats import recipe_asked

_HEAD_LINES, _HEAD_CHARACTERS = 600, 200_000
_CLOCK = re.compile(r"\d:\d\d")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


def read_file(source: Input) -> Iterator[Entry]:
    recipe = load_recipe(name) if (name := recipe_asked(source)) else None
    lines = _without_colours(source)
    numbered = _head(lines)
    head = [line for _, line in numbered]
    typed = str(source.options.format).lower() == "transcript"
    layout = layout_in(recipe, head) if recipe else detect_layout(head, signed_only=typed)
    if layout is None:
        yield from read_transcripts(chain(numbered, lines), head, source)
    elif source.path and source.path.is_file():
        yield from read_log(partial(_without_colours, source), head, layout, source)
    else:  # A pipe can be read only once.
        yield from read_log([*numbered, *lines].__iter__, head, layout, source)


def session_in_lines(lines: Sequence[str], where: str, source: Input) -> dict[str, Any]:
    """One session, from the lines of a cell or of a JSON value."""
    cut = [part for line in lines_of(lines) for part in line.split("\n")]
    if layout := layout_of_lines(cut):
        return log_as_session(cut, layout, where, source)
    return read_transcript(lines, where, source.options.roles)


def layout_of_lines(lines: Sequence[str]) -> Layout | None:
    timed = sum(1 for line in lines[:_HEAD_LINES] if _CLOCK.search(line)) > 1
    layout = detect_layout(lines[:_HEAD_LINES]) if timed else None
    return layout if layout and layout.messages > 1 and layout.rules.layouts else None


def _without_colours(source: Input) -> Iterator[tuple[int, str]]:
    """A log that was copied from a terminal has its colour codes around times and names."""
    return ((number, _COLOUR.sub("", line) if "\x1b" in line else line) for number, line in source.lines())


def _head(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    head, size = [], 0
    for number, line in lines:
        head.append((number, line))
        if number >= _HEAD_LINES or (size := size + len(line)) > _HEAD_CHARACTERS:
            break
    return head
