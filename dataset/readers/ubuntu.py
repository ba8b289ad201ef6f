"""The Ubuntu Dialogue Corpus: one dialogue a file, with no header, in lines of time, sender, recipient and text."""

import re
from collections.abc import Iterator
from typing import Any

from qads.dataset.formats import format_of
from qads.dataset.readers.inputs import Entry, Input
from qads.schemas.errors import DataError

# Nothing is quoted, so a quotation mark is text, and so is a further tab.
_LINE = re.compile(r" *(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[^\t]*)\t([^\t]+)\t([^\t]*)\t(.*)")


def is_dialogue(source: Input) -> bool:
    if format_of(source) not in ("csv", "tsv"):
        return False
    return bool(_LINE.match(next((line for _, line in source.lines() if line.strip()), "")))


def read_file(source: Input) -> Iterator[Entry]:
    turns: list[dict[str, Any]] = []
    for number, line in source.lines():
        if not line.strip():
            continue
        if not (match := _LINE.match(line)):
            where = f"{source}, line {number}"
            yield Entry(where, DataError(f"{where}: expected a time, sender, recipient and text, with tabs between"))
            return
        time, sender, recipient, text = map(str.strip, match.groups())
        turns.append({"role": sender, "text": text, "meta": {"time": time} | ({"to": recipient} if recipient else {})})
    if turns:
        yield Entry(str(source), {"turns": turns})
