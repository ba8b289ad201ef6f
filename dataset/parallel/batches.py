"""Records in batches of bounded size, and what a worker does with one."""

import gc
import logging
import pickle
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from qads.dataset.io.input import Entry
from qads.schemas.errors import DataError
from qads.schemas.records import Post, Record, Session


class Parsed(Protocol):
    """A record, or as much of one as some work needs."""

    @property
    def id(self) -> str: ...


Item = TypeVar("Item", bound=Entry | Session | Post)
Batch = list[Entry | Record]
Parse = Callable[[Entry], Parsed | DataError]

_BATCH_RECORDS = 250
_BATCH_CHARACTERS = 2_000_000
_TURN_CHARACTERS = 30  # What a turn weighs besides its text.


class Work(NamedTuple):
    run: Callable[[list[Any]], Any]
    parse: Parse

    def checked(self, batch: Batch) -> list[Parsed | DataError]:
        return [self.parse(item) if isinstance(item, Entry) else item for item in batch]


class Reply(NamedTuple):
    """What came of a batch in another process. `result` is that of its valid records, unless there is an `error`."""

    outcomes: list[str | DataError]
    result: Any
    error: Exception | None
    warnings: list[logging.LogRecord]

    def unpack(self) -> Any:
        """The result, with the warnings and the error raised here as they were there."""
        for warning in self.warnings:
            if (log := logging.getLogger(warning.name)).isEnabledFor(warning.levelno):
                log.handle(warning)
        if self.error:
            raise self.error
        return self.result


def batches_of(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += _characters(item)
        if len(batch) == _BATCH_RECORDS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def outcomes_of(records: list[Parsed | DataError]) -> list[str | DataError]:
    """Each record's id, or why there is no record."""
    return [record if isinstance(record, DataError) else record.id for record in records]


def reply_to(work: bytes, batch: bytes) -> bytes:
    """All that a worker does. Its arguments and its Reply are pickles, made by the command that it works for."""
    outcomes, result, failure = [], None, None
    with no_collection(), _kept_warnings() as warnings:
        try:
            records = _loaded(work).checked(pickle.loads(batch))
            outcomes = outcomes_of(records)
            if valid := [record for record in records if not isinstance(record, DataError)]:
                result = _loaded(work).run(valid)
        except Exception as error:
            error.add_note(f"In a worker: {traceback.format_exc()}")
            failure = error
        return pickle.dumps(Reply(outcomes, result, failure, warnings))


@contextmanager
def no_collection() -> Iterator[None]:
    # Records hold no cycles, and looking for some among a batch's turns costs as much as parsing them.
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@lru_cache(maxsize=1)
def _loaded(work: bytes) -> Work:
    """The work may hold a whole model, so a worker unpickles it once."""
    return pickle.loads(work)


@contextmanager
def _kept_warnings() -> Iterator[list[logging.LogRecord]]:
    kept: list[logging.LogRecord] = []
    thread = threading.get_ident()

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:  # A Dask worker runs several batches at once.
                kept.append(record)

    log, keeper = logging.getLogger("qads"), Keeper()
    log.addHandler(keeper)
    try:
        yield kept
    finally:
        log.removeHandler(keeper)


def _characters(item: Entry | Record) -> int:
    data = item.data if isinstance(item, Entry) else item
    if isinstance(data, str):
        return len(data)
    texts: list[Any] = []
    if isinstance(data, Session):
        texts = data.texts
    elif isinstance(data, Post):
        texts = [data.title, data.description, *data.texts]
    elif isinstance(data, dict):  # Not checked yet, so it may hold anything.
        turns = data["turns"] if isinstance(data.get("turns"), list) else []
        texts = [data.get("title"), data.get("description"), *(t.get("text") for t in turns if isinstance(t, dict))]
    return sum(len(text) + _TURN_CHARACTERS for text in texts if isinstance(text, str))
