"""A table's cell that holds a whole chat: as a transcript or a log or, as Parquet's lists do, as JSON."""

import re
from collections.abc import Collection
from typing import Any

from qads.dataset.io.input import Input, ReadOptions
from qads.dataset.readers.chats.keys import ChosenKeys
from qads.dataset.readers.chats.messages import ChatReader
from qads.dataset.readers.chats.text_files import layout_of_lines, session_in_lines
from qads.dataset.readers.chats.transcripts import lines_of, names_in
from qads.schemas.parsing import load_json

_JSON_LIST = re.compile(r'\[(?:\{|"|\[")')


def looks_like_transcript(text: str) -> bool:
    lines = text.splitlines()
    names = names_in(lines)
    spoken = len({*names} - {""}) > 1 and any(names[:2])
    return bool(_JSON_LIST.match(text.lstrip()) or spoken or layout_of_lines(lines_of(lines)))


def session_in_cell(text: str, where: str, source: Input | Collection[str]) -> dict[str, Any]:
    if not isinstance(source, Input):
        source = Input(None, ReadOptions(roles=dict.fromkeys(source, "")))
    if not _JSON_LIST.match(text):
        return session_in_lines(text.splitlines(), where, source)
    chat, messages = ChatReader(source, ChosenKeys(source.options.columns)).chat(load_json(text, where), where)
    return chat | {"turns": [message.turn for message in messages]}
