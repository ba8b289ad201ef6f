"""Messages nested in JSON, read by a recipe whose JMESPath expressions say where each thing is."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import orjson

from qads.dataset.io.input import Entry, Input
from qads.dataset.io.spool import spooling
from qads.dataset.readers.chats.keys import MISSING, ChosenKeys
from qads.dataset.readers.chats.markup import plain_text
from qads.dataset.readers.chats.messages import as_text
from qads.dataset.readers.chats.recipes import Nested, Query, Recipe, bundled_recipes
from qads.dataset.readers.chats.speakers import Speakers
from qads.dataset.readers.cutting import Message, cut_chat
from qads.dataset.readers.json_files import Item, items_of
from qads.dataset.readers.times import Clock, unix_seconds
from qads.schemas import meta
from qads.schemas.errors import DataError

# What JMESPath raises on a value of another type than its expression expects.
_MISFIT = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError
_HEAD_CHATS = 50


def detect_recipe(values: Sequence[Any]) -> Recipe | None:
    """The bundled recipe whose signature one of a file's first items has."""
    for recipe in bundled_recipes("json").values():
        assert recipe.nested
        for value in values:
            with suppress(*_MISFIT):
                if any(map(recipe.nested.signature.search, _unwrapped(value, recipe.nested)[:_HEAD_CHATS])):
                    return recipe
    return None


def read_items(recipe: Recipe, items: Iterable[Item], source: Input) -> Iterator[Entry]:
    source.findings.format = recipe.name
    reader = _Reader(recipe, source)
    yield from reader.entries(chain(items, *map(items_of, source.continued)))
    reader.chosen.warn_of_unused(source)


class _Reader:
    def __init__(self, recipe: Recipe, source: Input) -> None:
        assert recipe.nested
        self._recipe, self._rules, self._source = recipe, recipe.nested, source
        self._left_out = source.findings.left_out
        self.chosen = ChosenKeys(source.options.columns)
        self._users: dict[str, Any] = {}

    def entries(self, items: Iterable[Item]) -> Iterator[Entry]:
        self._users = self._users_beside()
        faults: list[Entry] = []
        for where, chat, messages in (self._chats if self._rules.messages else self._gathered)(items, faults):
            try:
                yield from self._sessions(where, chat, messages, faults)
            except _MISFIT:
                faults.append(self._misfit(where))
            yield from faults
            faults.clear()
        yield from faults

    def _inner(self, items: Iterable[Item], faults: list[Entry]) -> Iterator[Item]:
        for where, item in items:
            if isinstance(item, DataError):
                faults.append(Entry(where, item))
                continue
            try:
                inner = _unwrapped(item, self._rules)
            except _MISFIT:
                inner = []
                faults.append(self._misfit(where))
            yield from ((f"{where}.{n}" if len(inner) > 1 else where, value) for n, value in enumerate(inner, 1))

    def _chats(self, items: Iterable[Item], faults: list[Entry]) -> Iterator[tuple[str, Any, list[Item]]]:
        """Each item is a chat."""
        for where, chat in self._inner(items, faults):
            if (listed := self.chosen.get("transcript", chat)) is MISSING:
                with suppress(*_MISFIT):
                    listed = self._rules.messages.search(chat)
            if isinstance(listed, list):
                yield where, chat, [(f"{where}, message {n}", message) for n, message in enumerate(listed, 1)]
            else:
                faults.append(self._misfit(where))

    def _gathered(self, items: Iterable[Item], faults: list[Entry]) -> Iterator[tuple[str, Any, list[Item]]]:
        """Each item is a message. Sessions may interleave, so the messages wait on disk."""
        numbers: dict[str, array[int]] = {}

        def lines() -> Iterator[bytes]:
            for where, message in self._inner(items, faults):
                try:
                    session = as_text(self._value("session", self._rules.message.session, message))
                    line = orjson.dumps([where, message])
                except _MISFIT:
                    faults.append(self._misfit(where))
                    continue
                numbers.setdefault(session, array("q")).append(len(spool))
                yield line

        with spooling() as spool:
            spool.extend(lines())
            for session, listed in numbers.items():
                messages = [tuple(orjson.loads(spool.line(number))) for number in listed]
                yield messages[0][0], session, messages

    def _sessions(self, where: str, chat: Any, listed: list[Item], faults: list[Entry]) -> list[Entry]:
        rules, speakers = self._rules, Speakers()
        users = self._users | inside if rules.messages and (inside := self._users_in(chat)) else self._users
        messages = []
        for at, value in listed:
            try:
                if message := self._message(at, value, chat, users, speakers):
                    messages.append(message)
            except _MISFIT:
                faults.append(self._misfit(at))
        for message in messages:  # Only now are all the names known that a message may mention.
            text = message.turn["text"]
            message.turn["text"] = plain_text(text, self._recipe.text, lambda id: self._name(id, users, speakers))
        self._left_out["empty messages"] += sum(not message.turn["text"] for message in messages)
        if not (messages := [message for message in messages if message.turn["text"]]):
            self._left_out["chats with no messages"] += 1
            return []
        clock = Clock(lambda: (message.time for message in messages))
        if rules.sort_by_time and None not in (times := [clock.seconds(message.time) for message in messages]):
            messages = [message for _, message in sorted(zip(times, messages), key=lambda pair: pair[0] or 0)]
        if rules.messages:
            name = as_text(self._value("session" if "session" in self.chosen.names else "id", rules.id, chat))
            fields = {"id": name or None, "meta": _filled(rules.meta, chat)}
        else:
            fields = {"id": chat or None}
        by_thread = bool(rules.messages or not chat)
        return list(cut_chat(fields, messages, self._source, seconds=clock.seconds, by_thread=by_thread))

    def _message(self, where: str, value: Any, chat: Any, users: dict[str, Any], speakers: Speakers) -> Message | None:
        queries = self._rules.message
        account = as_text(_search(queries.account, value))
        value = {**value, "_chat": chat, "_user": users.get(account)}
        if reason := next((reason for reason, test in self._rules.leave_out.items() if test.search(value)), None):
            self._left_out[reason] += 1
            return None
        text = as_text(self._value("text", queries.text, value))
        if not text.strip() and (attachment := _search(queries.attachment, value)):
            text = f"[{attachment}]"
        if (chosen := self.chosen.get("speaker", value)) is not MISSING:
            name = as_text(chosen).strip()
        else:
            written = self._name(account, users) or as_text(_search(queries.speaker, value)).strip()
            name = speakers.name(written, account) if written or account else ""
        role = as_text(self._value("role", queries.role, value))
        time = _readable(as_text(self._value("time", queries.time, value)))
        details = _filled(queries.meta, value) | ({meta.TIME.name: time} if time else {})
        turn = {"role": role or name or "unknown", "text": text, "speaker": (role and name) or None}
        ids = [("message_id", queries.id), ("reply_to", queries.reply_to), ("thread", queries.thread)]
        found = (as_text(self._value(field, query, value)) or None for field, query in ids)
        return Message(where, turn | {"meta": details or None}, *found)

    def _value(self, field: str, query: Query, value: Any) -> Any:
        return _search(query, value) if (chosen := self.chosen.get(field, value)) is MISSING else chosen

    def _name(self, account: str, users: dict[str, Any], speakers: Speakers | None = None) -> str:
        if speakers and account in speakers.of_account:
            return speakers.of_account[account]
        return as_text(_search(self._rules.users.name, users.get(account))).strip() if self._rules.users else ""

    def _users_beside(self) -> dict[str, Any]:
        """The users' records in the export's own file of them, which is beside this one or a folder up."""
        users: dict[str, Any] = {}
        for file in self._source.nearby(self._rules.users.files if self._rules.users else []):
            for _, item in items_of(file):
                if isinstance(item, DataError):
                    raise item
                with suppress(*_MISFIT):
                    users |= self._users_in(item) or self._by_id([item])
        return users

    def _users_in(self, value: Any) -> dict[str, Any]:
        return self._by_id(_search(self._rules.users.each, value) or []) if self._rules.users else {}

    def _by_id(self, users: list[Any]) -> dict[str, Any]:
        query = self._rules.users and self._rules.users.id
        return {account: user for user in users if (account := as_text(_search(query, user)))}

    def _misfit(self, where: str) -> Entry:
        return Entry(where, DataError(f"{where}: this does not have the shape of the format {self._recipe.name}"))


def _search(query: Query, value: Any) -> Any:
    """JMESPath has no `if`: `test && value` gives false or an empty value where the test fails, and that is none."""
    found = query.search(value) if query else None
    return None if found is False or found in ([], {}) else found


def _unwrapped(item: Any, rules: Nested) -> list[Any]:
    if rules.by_id:
        return [{"id": key, **chat} for key, chat in item.items()]
    inner = rules.items.search(item) if rules.items else [item]
    if not isinstance(inner, list):
        raise TypeError(inner)
    return inner


def _filled(query: Query, value: Any) -> dict[str, Any]:
    fields = _search(query, value) or {}
    return {key: value for key, value in fields.items() if value is not False and value not in (None, "", [], {})}


def _readable(time: str) -> str:
    """Unix time as a date. As digits it tells a reader nothing, and looks like a telephone number."""
    with suppress(ValueError, OverflowError, OSError):
        if 1e8 < float(time) < 1e19:
            return datetime.fromtimestamp(unix_seconds(float(time)), UTC).isoformat()
    return time
