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
from qads.dataset.readers.chats.keys import MISSING, ChosenKeys, by_place
from qads.dataset.readers.chats.markup import plain_text
from qads.dataset.readers.chats.queries import MISFIT, Query, as_text, search, search_fields
from qads.dataset.readers.chats.recipes import Nested, Recipe, bundled_recipes
from qads.dataset.readers.chats.speakers import Speakers
from qads.dataset.readers.chats.text_files import session_in_lines
from qads.dataset.readers.chats.users import Users
from qads.dataset.readers.cutting import Message, cut_chat
from qads.dataset.readers.json_files import Item, items_of
from qads.dataset.readers.times import Clock, unix_seconds
from qads.schemas import meta
from qads.schemas.errors import DataError

_HEAD_CHATS = 50


def detect_recipe(values: Sequence[Any]) -> Recipe | None:
    """The bundled recipe whose signature one of a file's first items has."""
    for recipe in bundled_recipes("json").values():
        assert recipe.nested
        for value in values:
            with suppress(*MISFIT):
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
        self._users = Users.beside(source, self._rules.users)

    def entries(self, items: Iterable[Item]) -> Iterator[Entry]:
        faults: list[Entry] = []
        for where, chat, messages in (self._chats if self._rules.messages else self._gathered)(items, faults):
            try:
                yield from self._sessions(where, chat, messages, faults)
            except MISFIT:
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
            except MISFIT:
                inner = []
                faults.append(self._misfit(where))
            yield from ((f"{where}.{n}" if len(inner) > 1 else where, value) for n, value in enumerate(inner, 1))

    def _chats(self, items: Iterable[Item], faults: list[Entry]) -> Iterator[tuple[str, Any, list[Item]]]:
        """Each item is a chat."""
        for where, chat in self._inner(items, faults):
            if (listed := self.chosen.get("transcript", chat)) is MISSING:
                with suppress(*MISFIT):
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
                except MISFIT:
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
        rules = self._rules
        if not (messages := self._messages(chat, listed, faults)):
            self._left_out["chats with no messages"] += 1
            return []
        clock = Clock(lambda: (message.time for message in messages))
        if rules.sort_by_time and None not in (times := [clock.seconds(message.time) for message in messages]):
            messages = [message for _, message in sorted(zip(times, messages), key=lambda pair: pair[0] or 0)]
        if rules.messages:
            name = as_text(self._value("session" if "session" in self.chosen.names else "id", rules.id, chat))
            fields = {"id": name or None, "meta": search_fields(rules.meta, chat)}
        else:
            fields = {"id": chat or None}
        by_thread = bool(rules.messages or not chat)
        return list(cut_chat(fields, messages, self._source, seconds=clock.seconds, by_thread=by_thread))

    def _messages(self, chat: Any, listed: list[Item], faults: list[Entry]) -> list[Message]:
        users, speakers = self._users.with_those_in(chat) if self._rules.messages else self._users, Speakers()
        messages: list[Message] = []
        for where, given in listed:
            try:
                value = by_place(given) | {"_chat": chat}
                if search(self._rules.message.is_log, value):
                    messages.extend(self._logged(where, value, users))
                elif message := self._message(where, value, users, speakers):
                    messages.append(message)
            except MISFIT:
                faults.append(self._misfit(where))
            except DataError as error:
                faults.append(Entry(where, error))

        def name_of(account: str) -> str:
            return speakers.of_account.get(account) or users.name(account)

        for message in messages:  # Only now are all the names known that a message may mention.
            message.turn["text"] = plain_text(message.turn["text"], self._recipe.text, name_of)
        self._left_out["empty messages"] += sum(not message.turn["text"] for message in messages)
        return [message for message in messages if message.turn["text"]]

    def _message(self, where: str, value: dict[str, Any], users: Users, speakers: Speakers) -> Message | None:
        queries = self._rules.message
        account = as_text(search(queries.account, value))
        value["_user"] = users.records.get(account)
        if reason := next((reason for reason, test in self._rules.leave_out.items() if test.search(value)), None):
            self._left_out[reason] += 1
            return None
        text = self._text("text", queries.text, value)
        if not text.strip() and (attachment := search(queries.attachment, value)):
            text = f"[{attachment}]"
        name = self._text("speaker", queries.speaker, value).strip()
        if self.chosen.get("speaker", value) is MISSING and (name or account):
            name = speakers.name(users.name(account) or name, account)
        role = self._text("role", queries.role, value)
        time = _readable(self._text("time", queries.time, value))
        details = search_fields(queries.meta, value) | ({meta.TIME.name: time} if time else {})
        turn = {"role": role or name or "unknown", "text": text, "speaker": (role and name) or None}
        ids = [("message_id", queries.id), ("reply_to", queries.reply_to), ("thread", queries.thread)]
        found = (self._text(field, query, value) or None for field, query in ids)
        return Message(where, turn | {"meta": details or None}, *found)

    def _logged(self, where: str, value: dict[str, Any], users: Users) -> Iterator[Message]:
        """The turns of a message whose text is the log of a live chat. A known user among them gets their role."""
        queries = self._rules.message
        lines = self._text("text", queries.text, value).splitlines()
        named = {users.name(account): user for account, user in users.those_in(value["_chat"]).items()}
        time = _readable(self._text("time", queries.time, value))
        for turn in session_in_lines(lines, where, self._source)["turns"]:
            if turn["role"] in named and (role := search(queries.role, value | {"_user": named[turn["role"]]})):
                turn |= {"role": as_text(role), "speaker": turn["role"]}
            # The log's own times have no date, and would not sort among the other messages'.
            yield Message(where, turn | {"meta": {meta.TIME.name: time} if time else None})

    def _text(self, field: str, query: Query, value: Any) -> str:
        text = as_text(self._value(field, query, value))
        return text.encode("latin-1").decode() if self._rules.escaped_bytes else text

    def _value(self, field: str, query: Query, value: Any) -> Any:
        return search(query, value) if (chosen := self.chosen.get(field, value)) is MISSING else chosen

    def _misfit(self, where: str) -> Entry:
        return Entry(where, DataError(f"{where}: this does not have the shape of the format {self._recipe.name}"))


def _unwrapped(item: Any, rules: Nested) -> list[Any]:
    if rules.by_id:
        return [{"id": key, **chat} for key, chat in item.items()]
    inner = rules.items.search(item) if rules.items else [item]
    if not isinstance(inner, list):
        raise TypeError(inner)
    return inner


def _readable(time: str) -> str:
    """Unix time as a date. As digits it tells a reader nothing, and looks like a telephone number."""
    with suppress(ValueError, OverflowError, OSError):
        if 1e8 < float(time) < 1e19:
            return datetime.fromtimestamp(unix_seconds(float(time)), UTC).isoformat()
    return time
