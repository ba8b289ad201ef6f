"""Chat JSON that no recipe describes, read by the usual names of its keys: `messages`, ShareGPT and most corpora."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.chats.keys import (
    MISSING,
    ChosenKeys,
    by_place,
    is_note,
    is_own_session,
    message_keys,
    usual_key,
)
from qads.dataset.readers.chats.queries import as_text
from qads.dataset.readers.chats.speakers import ALTERNATING
from qads.dataset.readers.chats.text_files import session_in_lines
from qads.dataset.readers.chats.transcripts import names_in
from qads.dataset.readers.cutting import Message, cut_chat
from qads.dataset.readers.json_files import Item
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_TURNS

log = logging.getLogger(__name__)

_SHAPE = 'a list of messages such as {"role": ..., "content": ...} or {"from": ..., "value": ...}'
_PROMPTS = "system", "developer"


def read_items(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    source.findings.format = "chat JSON"
    items = iter(items)
    head = list(islice(items, 20))
    reader = ChatReader(source, ChosenKeys(source.options.columns))
    if unnamed := _name_no_speakers(item for _, item in head):
        log.warning("%s: its lines name no speakers, so they are read as A and B in turn", source)
    for where, item in chain(head, items):
        if is_own_session(item):
            yield Entry(where, item)
            continue
        try:
            chat, messages = reader.chat(item, where, unnamed)
        except DataError as error:
            yield Entry(where, error)
            continue
        yield from cut_chat(chat, messages, source, by_thread=reader.by_thread)
    reader.chosen.warn_of_unused(source)


class ChatReader:
    def __init__(self, source: Input, chosen: ChosenKeys) -> None:
        self._source, self.chosen = source, chosen
        self.by_thread = bool(chosen.names.get("reply_to") or chosen.names.get("thread"))

    def chat(self, item: Any, where: str, unnamed: bool = False) -> tuple[dict[str, Any], list[Message]]:
        """The session's fields but for its turns, and its messages."""
        if isinstance(item, DataError):
            raise item
        try:
            chat, messages = self._chat(item, where, unnamed)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            raise DataError(f"{where}: expected {_SHAPE}") from None
        if not messages:
            raise DataError(f"{where}: the chat has no messages")
        return chat, messages

    def _chat(self, item: Any, where: str, unnamed: bool) -> tuple[dict[str, Any], list[Message]]:
        rest = {"messages": item} if isinstance(item, list) else {**item}
        listed = self._listed(rest, where)
        name = self._take("session" if "session" in self.chosen.names else "id", rest, usual="id")
        if isinstance(rest.get("meta"), dict):
            rest |= rest.pop("meta")
        if isinstance(listed, str):
            listed, unnamed = listed.splitlines(), False
        elif listed and isinstance(listed[0], dict) and "utterances" in listed[0]:
            listed = [window["utterances"][-1] for window in listed]  # Each window of the last few lines adds one.
        if listed and isinstance(listed[0], str) and not unnamed:
            session = session_in_lines(listed, where, self._source)
            messages, found = [Message(where, turn) for turn in session["turns"]], session["meta"]
        else:
            messages, found = self._messages(listed, where)
        return {"meta": rest | found} | ({} if name is None else {"id": name}), messages

    def _listed(self, chat: dict[str, Any], where: str) -> Any:
        if (chosen := self._take("transcript", chat, usual="")) is not None:
            return chosen
        keys = message_keys(chat)
        if len(keys) > 1 and not usual_key("transcript", chat):
            log.warning("%s: read `%s`; --column transcript=%s reads its other messages", where, *keys[:2])
        return chat.pop(keys[0] if keys else usual_key("transcript", chat) or "")

    def _messages(self, listed: list[Any], where: str) -> tuple[list[Message], dict[str, Any]]:
        is_cut = self.by_thread or self._source.options.gap is not None or len(listed) > MAX_TURNS
        spoken = [message for message in listed if not (isinstance(message, dict) and is_note(message))]
        self._source.findings.left_out["internal notes"] += len(listed) - len(spoken)
        spoken = self._without_events(spoken)
        messages = [self._message(message, where, side, is_cut) for message, side in zip(spoken, cycle(ALTERNATING))]
        # What instructs a model is not said to anyone. But in task corpora, `system` is the side that answers the user.
        roles = [message.turn["role"] for message in messages]
        if roles[:1] in (["user"], ["usr"]) and all(role in (roles[0], "system") for role in roles):
            return messages, {}
        prompts = [message.turn["text"] for message in messages if message.turn["role"] in _PROMPTS]
        found = {meta.SYSTEM.name: "\n".join(prompts)} if prompts else {}
        return [message for message in messages if message.turn["role"] not in _PROMPTS], found

    def _without_events(self, listed: list[Any]) -> list[Any]:
        """Among messages, an object with no key for text is an event. Where none has one, the key is unknown."""
        kept = [item for item in listed if not isinstance(item, dict) or self._has_text(item)] or listed
        self._source.findings.left_out["entries with no text"] += len(listed) - len(kept)
        return kept

    def _has_text(self, message: dict[str, Any]) -> bool:
        return "tool_calls" in message or self._has("text", message)

    def _message(self, given: Any, where: str, side: str, is_cut: bool) -> Message:
        message = _as_object(given, side)
        if not self._has_text(message):
            raise _no_key("text", "holds the text", message, where)
        ids = [as_text(self._take(field, message)) or None for field in ("message_id", "reply_to", "thread")]
        time = as_text(self._take("time", message)) if is_cut or "time" in self.chosen.names else ""
        role, speaker = self._who(message, where, side)
        content = self._take("text", message)
        if isinstance(content, dict):
            raise _is_object("text", self._key("text", given), content, where)
        if isinstance(content, list):
            parts = [{"text": part} if isinstance(part, str) else part for part in content]
            content = "\n".join(part["text"] for part in parts if part.get("text"))
            message["parts"] = [part for part in parts if not part.get("text")] or None
        others = {key: value for key, value in message.items() if value is not None}
        if time:
            others[meta.TIME.name] = time
        turn = {"role": role, "text": "" if content is None else content, "speaker": speaker, "meta": others or None}
        return Message(where, turn, *ids)

    def _who(self, message: dict[str, Any], where: str, side: str) -> tuple[Any, Any]:
        speaker = self._take("speaker", message, usual="")
        if speaker is None and not self._has("role", message):
            raise _no_key("role", "says who speaks", message, where)
        key, role = self._key("role", message), self._take("role", message)
        if isinstance(role, dict):  # A person's record.
            speaker = speaker or next((role[key] for key in ("name", "username", "id") if role.get(key)), None)
            person, role = role, role.get("role") or role.get("type")
            if not (role or speaker or usual_key("speaker", message)):
                raise _is_object("role", key, person, where)
        if "speaker" not in self.chosen.names:
            speaker = speaker or self._take("speaker", message)
        if role is None:
            return speaker or (side if self.chosen.names.get("role") == "" else None), None
        return as_text(role) if isinstance(role, bool) else role, speaker

    def _key(self, field: str, message: Any) -> str:
        return self.chosen.names.get(field) or (isinstance(message, dict) and usual_key(field, message)) or field

    def _has(self, field: str, message: dict[str, Any]) -> bool:
        return self.chosen.get(field, message) is not MISSING or usual_key(field, message) is not None

    def _take(self, field: str, values: dict[str, Any], usual: str | None = None) -> Any:
        """The field's value, removed so that it does not go to `meta` too. `usual` names the keys to fall back on."""
        if (chosen := self.chosen.get(field, values)) is not MISSING:
            values.pop(self.chosen.names[field], None)
            return chosen
        key = usual_key(field if usual is None else usual, values)
        return None if key is None else values.pop(key)


def _as_object(message: Any, side: str) -> dict[str, Any]:
    if isinstance(message, str):
        return {"role": side, "text": message}
    if isinstance(message, list) and len(message) == 2:
        return {"role": message[0], "text": message[1]}
    return by_place(message)


def _no_key(field: str, job: str, message: dict[str, Any], where: str) -> DataError:
    keys = ", ".join(key[:40] for key in islice(message, 20)) or "none"
    turns = ", or --column role= if two speakers take turns" if field == "role" else ""
    return DataError(f"{where}: no key of a message {job}; its keys are {keys}. Give --column {field}=KEY{turns}")


def _is_object(field: str, key: str, value: dict[str, Any], where: str) -> DataError:
    keys = ", ".join(inner[:40] for inner in islice(value, 20)) or "none"
    return DataError(f"{where}: `{key}` is an object, whose keys are {keys}. Give --column {field}={key}.KEY")


def _name_no_speakers(items: Iterable[Any]) -> bool:
    lists = (item.get(usual_key("transcript", item) or "") if isinstance(item, dict) else item for item in items)
    lines = [line for listed in lists if isinstance(listed, list) for line in listed if isinstance(line, str)]
    names = names_in(lines[:200])
    return len(names) > 1 and sum(map(bool, names)) * 5 < len(names)
