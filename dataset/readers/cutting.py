"""An endless chat or a channel, cut into sessions: by thread or reply ids, and else at gaps in time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.times import DAY, Clock
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_TURNS

DEFAULT_GAP_HOURS = 6
_FOLLOW_UP_SECONDS = 300  # People send one thought as several messages, and mark only one of them as a reply.

Seconds = Callable[[str], float | None]


@dataclass(slots=True, eq=False)
class Message:
    """A turn as a dict, with its time in `meta`, and the ids that the export gives it."""

    where: str
    turn: dict[str, Any]
    id: str | None = None
    reply_to: str | None = None
    thread: str | None = None

    @property
    def time(self) -> str:
        return str((self.turn.get("meta") or {}).get(meta.TIME.name) or "")


def cut_chat(
    chat: dict[str, Any],
    messages: Iterable[Message],
    source: Input,
    *,
    seconds: Seconds | None = None,
    by_thread: bool = False,
) -> Iterator[Entry]:
    """The sessions of one chat, whose messages are in order. `chat` has their other fields, such as `id` and `meta`.

    A chat stays whole unless `by_thread` finds threads in it, the `gap` option is set or it is over the limit of turns.
    The parts of a chat with an id are `ID/1`, `ID/2` and so on. With `seconds`, which reads a time, and without
    `by_thread`, the messages are streamed.
    """
    if seconds is None or by_thread or isinstance(messages, list):
        listed = messages = _parents_first(list(messages))
        seconds = seconds or Clock(lambda: (message.time for message in listed)).seconds
    cutter = _Cutter(source, seconds)
    parts = cutter.by_thread(listed) if by_thread else cutter.by_time(messages)
    try:
        first_two = list(islice(parts, 2))
        for number, part in enumerate(chain(first_two, parts), 1):
            session = chat | {"turns": _turns(part)}
            if len(first_two) > 1 and chat.get("id") is not None:
                session["id"] = f"{chat['id']}/{number}"
            yield Entry(part[0].where, session)
    except _Uncuttable as error:
        yield Entry(error.where, too_many_turns(error.where))


def cut_session(session: dict[str, Any], where: str, source: Input) -> Iterator[Entry]:
    """As `cut_chat`, for a session that has been read whole."""
    if source.options.gap is None and len(session["turns"]) <= MAX_TURNS:
        return iter([Entry(where, session)])
    return cut_chat(session, [Message(where, turn) for turn in session["turns"]], source)


def too_many_turns(where: str) -> DataError:
    return DataError(f"{where}: over the limit of {MAX_TURNS:,} turns, with no times to cut it at; split the record")


class _Uncuttable(Exception):
    def __init__(self, where: str) -> None:
        self.where = where


class _Cutter:
    def __init__(self, source: Input, seconds: Seconds) -> None:
        self._gap, self._findings, self._seconds = source.options.gap, source.findings, seconds

    def by_thread(self, messages: list[Message]) -> Iterator[list[Message]]:
        """Each thread, and the messages outside all threads cut at gaps, in the order in which they begin."""
        threads = _threads(messages)
        # Between two people, an occasional reply only quotes; it starts no conversation of its own.
        speakers = {(message.turn.get("role"), message.turn.get("speaker")) for message in messages}
        only_quotes = len(speakers) <= 2 and len(threads) < len(messages) and not any(m.thread for m in messages)
        if not threads or only_quotes:
            yield from self.by_time(messages)
            return
        self._add_follow_ups(messages, threads)
        groups: dict[str | None, list[Message]] = {}
        for message in messages:
            groups.setdefault(threads.get(message), []).append(message)
        if len(groups) > 1:
            self._findings.cuts.add("by thread")
        parts = list(self._at_gaps(groups.pop(None, [])))
        for thread in groups.values():
            parts.extend([thread] if len(thread) <= MAX_TURNS else self._at_gaps(thread))
        position = {message: index for index, message in enumerate(messages)}
        yield from sorted(parts, key=lambda part: position[part[0]])

    def by_time(self, messages: Iterable[Message]) -> Iterator[list[Message]]:
        rest = iter(messages)
        head = list(islice(rest, MAX_TURNS + 1))
        if self._gap is not None or len(head) > MAX_TURNS:
            yield from self._at_gaps(chain(head, rest))
        elif head:
            yield head

    def _at_gaps(self, messages: Iterable[Message]) -> Iterator[list[Message]]:
        hours = self._gap or DEFAULT_GAP_HOURS
        part: list[Message] = []
        pauses: list[float | None] = []  # Before each message of the part.
        previous = None
        for message in messages:
            now = self._seconds(message.time)
            pause = _pause(previous, now)
            self._findings.has_times |= now is not None
            previous = previous if now is None else now
            if pause is not None and pause >= hours * 3600:
                self._findings.cuts.add(f"at gaps of {hours:g} hour{'s' * (hours != 1)}")
                yield part
                part, pauses = [], []
            part.append(message)
            pauses.append(pause)
            if len(part) > MAX_TURNS:
                # Only the second half is searched, so that no part is a scrap.
                timed = [(pause, i) for i, pause in enumerate(pauses) if pause is not None and i >= MAX_TURNS // 2]
                if not timed:
                    raise _Uncuttable(part[0].where)
                _, cut = max(timed)
                self._findings.cuts.add(f"at the longest pause before {MAX_TURNS:,} turns")
                yield part[:cut]
                part, pauses = part[cut:], pauses[cut:]
        if part:
            yield part

    def _add_follow_ups(self, messages: Sequence[Message], threads: dict[Message, str]) -> None:
        """Where threads are made of replies alone, a message joins its author's message just before or after it."""
        if any(message.thread for message in messages):
            return
        for known, other in chain(pairwise(messages), pairwise(reversed(messages))):
            same_author = all(known.turn.get(field) == other.turn.get(field) for field in ("role", "speaker"))
            if same_author and known in threads and other not in threads and not other.reply_to:
                times = self._seconds(known.time), self._seconds(other.time)
                if times[0] is not None and times[1] is not None and abs(times[0] - times[1]) <= _FOLLOW_UP_SECONDS:
                    threads[other] = threads[known]


def _pause(earlier: float | None, later: float | None) -> float | None:
    if earlier is None or later is None:
        return None
    past_midnight = later + 3600 < earlier < DAY  # Of times with no date. A smaller step back is a slow clock.
    return later + DAY - earlier if past_midnight else abs(later - earlier)


def _threads(messages: Sequence[Message]) -> dict[Message, str]:
    """The thread of each message that is in one. Replies to the same missing message are one thread."""
    answered = {message.reply_to for message in messages} | {message.thread for message in messages}
    thread_of_id: dict[str | None, str] = {}
    threads = {}
    for message in messages:
        own = message.id if message.id in answered else None
        if thread := message.thread or thread_of_id.get(message.reply_to) or message.reply_to or own:
            threads[message] = thread
            if message.id:
                thread_of_id[message.id] = thread
    return threads


def _parents_first(messages: list[Message]) -> list[Message]:
    """The same order, except that a message is moved up to stand before the first reply to it."""
    by_id = {message.id: message for message in reversed(messages) if message.id}
    placed: dict[Message, None] = {}
    for message in messages if by_id else ():
        ancestors: dict[Message, None] = {}
        current: Message | None = message
        while current and current not in placed and current not in ancestors:
            ancestors[current] = None
            current = by_id.get(current.reply_to or "")
        placed.update(dict.fromkeys(reversed(ancestors)))
    return list(placed) or messages


def _turns(part: Sequence[Message]) -> list[dict[str, Any]]:
    index_of: dict[str | None, int] = {}
    for index, message in enumerate(part):
        if (parent := index_of.get(message.reply_to or message.thread)) is not None:
            message.turn["meta"] = meta.REPLY_TO.set_in(message.turn.get("meta"), parent)
        if message.id:
            index_of[message.id] = index
    return [message.turn for message in part]
