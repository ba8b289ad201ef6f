"""Which key of a chat or of a message holds what: by its usual name, or by the `columns` option."""

import logging
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from qads.dataset.io.input import Input
from qads.dataset.readers.chats.speakers import is_usual_speaker

log = logging.getLogger(__name__)

_USUAL = tomllib.loads(files(__package__).joinpath("data/keys.toml").read_text(encoding="utf-8"))

MESSAGE_FIELDS = "role", "speaker", "text", "time", "message_id", "reply_to", "thread"
MISSING: Any = object()


class ChosenKeys:
    """The `columns` option. A name is a key, a path such as `author.name`, or a place in a list, counted from 1."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.names = dict(columns)
        self._found: set[str] = set()

    def get(self, field: str, value: Any) -> Any:
        """None for a field chosen as "", and MISSING for one that was not chosen or that this value lacks."""
        if (name := self.names.get(field)) is None:
            return MISSING
        found = _at(value, name) if name else None
        if found is not MISSING:
            self._found.add(field)
        return found

    def warn_of_unused(self, source: Input) -> None:
        for field, name in self.names.items():
            if field not in self._found:
                log.warning("%s: --column %s=%s changed nothing: no chat or message has that key", source, field, name)


def usual_key(field: str, value: Mapping[str, Any]) -> str | None:
    names: list[str] = _USUAL.get(field, [])
    if key := next((name for name in names if name in value), None):
        return key
    # `ID` may repeat, and `Name` may be anything: only what a chat cannot do without is looked for this hard.
    folded = {key.casefold(): key for key in value} if field not in ("id", "speaker") else {}
    return next((folded[name] for name in names if name in folded), None)


def is_own_session(item: Any) -> bool:
    """A corpus may call its messages `turns` too, but then they have no `role` and `text`, and no labels of ours."""
    if not isinstance(item, dict) or "turns" not in item:
        return False
    turns = item["turns"]
    if not (isinstance(turns, list) and turns) or item.keys() & {"format", "gold", "annotations", "prediction"}:
        return True
    return isinstance(turns[0], dict) and turns[0].keys() >= {"role", "text"} and "dialogue_id" not in item


def is_note(message: Mapping[str, Any]) -> bool:
    return any(message.get(key) is value for key, value in _USUAL["notes"].items())


def message_keys(chat: Mapping[str, Any]) -> list[str]:
    """The keys that hold a list of messages, the likeliest first."""
    usual = [key for key in _USUAL["transcript"] if isinstance(chat.get(key), list)]
    return usual + [key for key, value in chat.items() if key not in usual and holds_messages(value)]


def holds_messages(value: Any) -> bool:
    """Whether this is a list of objects with a speaker and a text, or of `[speaker, text]` pairs."""
    if not isinstance(value, list) or not value:
        return False
    if isinstance(value[0], dict):  # Events, such as a visitor joining, may come before the first message.
        first = next((item for item in value[:10] if isinstance(item, dict) and usual_key("text", item)), {})
        return usual_key("role", first) not in (None, "name")
    if not all(isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str) for pair in value):
        return False
    names = {name for name, _ in value}  # Of `[question, answer]` pairs, these would all differ.
    return all(len(name) <= 30 for name in names) and (len(names) < len(value) or any(map(is_usual_speaker, names)))


def by_place(message: Any) -> dict[str, Any]:
    """A copy of a message. The places in a list become the keys 1, 2 and so on."""
    return {str(place): value for place, value in enumerate(message, 1)} if isinstance(message, list) else {**message}


def _at(value: Any, name: str) -> Any:
    if isinstance(value, dict) and name in value:
        return value[name]
    step, _, rest = name.partition(".")
    if isinstance(value, dict):
        inner = next((inner for key, inner in value.items() if key.casefold() == step.casefold()), MISSING)
    elif isinstance(value, list) and step.isdecimal() and 0 < int(step) <= len(value):
        inner = value[int(step) - 1]
    else:
        return MISSING
    return _at(inner, rest) if rest else inner
