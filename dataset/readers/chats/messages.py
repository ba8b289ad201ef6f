"""Chat JSON: `messages`, ShareGPT's `conversations`, lists of transcript lines, and the MIE corpus's windows."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.json_files import CHAT_KEYS, Item, convert_each
from qads.dataset.readers.transcripts import read_transcript
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

_SHAPE = 'a list of messages such as {"role": ..., "content": ...} or {"from": ..., "value": ...}'
_IDS = "id", "session_id", "conversation_id", "dialogue_id"
_ROLES = "role", "from", "speaker", "sender", "author"
_TEXTS = "content", "value", "text", "utterance", "message"


def read_items(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    return convert_each(items, partial(_session, speakers=source.options.roles), _SHAPE)


def session_in_cell(text: str, where: str, speakers: Collection[str]) -> dict[str, Any]:
    """A table's cell holds a chat as a transcript or, as Parquet's lists do, as JSON."""
    if not text.startswith(("[{", '["')):
        return read_transcript(text.splitlines(), where, speakers)
    (entry,) = convert_each([(where, load_json(text, where))], partial(_session, speakers=speakers), _SHAPE)
    if not isinstance(entry.data, dict):
        raise DataError(str(entry.data))
    return entry.data


def _session(item: Any, where: str, speakers: Collection[str]) -> dict[str, Any]:
    rest = {"messages": item} if isinstance(item, list) else {**item}
    messages, name = _take(rest, CHAT_KEYS), _take(rest, _IDS)
    if isinstance(messages, str):
        session = read_transcript(messages.splitlines(), where, speakers)
    elif messages and isinstance(messages[0], str):
        session = read_transcript(messages, where, speakers)
    elif messages and "utterances" in messages[0]:  # Each window of the last few lines adds one.
        session = read_transcript([window["utterances"][-1] for window in messages], where, speakers)
    else:
        turns = [_turn({**message}) for message in messages]
        # What instructs a model is not said to anyone.
        system = [turn["text"] for turn in turns if turn["role"] in ("system", "developer")]
        session = {
            "turns": [turn for turn in turns if turn["role"] not in ("system", "developer")],
            "meta": {meta.SYSTEM.name: "\n".join(system)} if system else {},
        }
    if isinstance(rest.get("meta"), dict):
        rest |= rest.pop("meta")
    return session | {"meta": rest | session["meta"]} | ({} if name is None else {"id": name})


def _turn(message: dict[str, Any]) -> dict[str, Any]:
    if not message.keys() & {*_TEXTS, "tool_calls"}:
        raise KeyError("content")
    role, content, speaker = _take(message, _ROLES), _take(message, _TEXTS), _take(message, ("name", "speaker"))
    if isinstance(content, list):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        content = "\n".join(part["text"] for part in parts if part.get("text"))
        message["parts"] = [part for part in parts if not part.get("text")] or None
    others = {key: value for key, value in message.items() if value is not None}
    return {"role": role, "text": "" if content is None else content, "speaker": speaker, "meta": others or None}


def _take(values: dict[str, Any], keys: Iterable[str]) -> Any:
    return next((values.pop(key) for key in keys if key in values), None)
