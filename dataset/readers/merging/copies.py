"""Finds the records that several inputs share, and puts one joined record in the place of their copies."""

import json
import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from qads.dataset.io.input import Entry
from qads.dataset.io.spool import Spool, spooling
from qads.dataset.readers.ids import id_from_text
from qads.dataset.readers.merging.joining import Copy, join_copies
from qads.dataset.readers.merging.owners import Origin, Owners
from qads.schemas.errors import DataError
from qads.schemas.parsing import parse_record

Key = str | tuple[str, int]  # An id or, without one, the id from the text and which of an input's equal texts it is.
Replay = Callable[[], Iterator[Entry]]

_ID = re.compile(r'\{(?:"format": ?\d, ?)?"id": ?"([^"\\]+)"')


class Part(NamedTuple):
    """A file or a sheet. `again` reads it once more; without that, its entries are set aside on disk."""

    origin: Origin
    entries: Iterator[Entry]
    again: Replay | None = None


def is_annotated(entry: Entry) -> bool:
    if isinstance(entry.data, str):
        return '"annotations"' in entry.data
    return isinstance(entry.data, dict) and bool(entry.data.get("annotations"))


def merged(parts: Sequence[Part], *, skip_invalid: bool) -> Iterator[Entry]:
    """Every part's entries. A joined record stands where its first copy did.

    Copies that the same people labelled are left as they are, to be refused as repeats.
    """
    with spooling() as spool:
        replays: list[Replay] = []
        counts: Counter[Key | None] = Counter()
        for part in parts:
            start, again, first = len(spool), None, True
            for key, entry in _keyed(part.entries):
                if isinstance(entry.data, DataError) and not skip_invalid:
                    yield entry  # At once, since the run ends here.
                    continue
                counts[key] += 1
                # Only our own lines are read twice: other readers are slow, and would repeat their warnings.
                if first and isinstance(entry.data, str):
                    again = part.again
                first = False
                if not again:
                    spool.extend([pickle.dumps(entry)])
            replays.append(again or partial(_spooled, spool, range(start, len(spool))))
        shared = {key for key, count in counts.items() if key and count > 1}
        del counts
        if shared:
            yield from _joined([part.origin for part in parts], replays, shared, spool)
        else:
            yield from (entry for replay in replays for entry in replay())


def _joined(origins: list[Origin], replays: list[Replay], shared: set[Key], spool: Spool) -> Iterator[Entry]:
    def everything() -> Iterator[tuple[int, Key | None, Entry]]:
        return chain.from_iterable(
            ((number, key, entry) for key, entry in _keyed(replay())) for number, replay in enumerate(replays)
        )

    def copies_of(key: Key) -> list[Copy]:
        return [pickle.loads(spool.line(line)) for line in lines[key]]

    lines: dict[Key, list[int]] = {}
    for number, key, entry in everything():
        if key in shared and (copy := _copy_of(number, entry)):
            lines.setdefault(key, []).append(len(spool))
            spool.extend([pickle.dumps(copy)])
    # In a table, the rows that someone labelled may all be ones that no other input has.
    unshared = (_copy_of(n, entry) for n, key, entry in everything() if origins[n].is_table and key not in shared)
    owners = Owners(origins, chain(map(copies_of, lines), ([copy] for copy in unshared if copy)))
    joined: set[Key] = set()
    for number, key, entry in everything():
        copy = _copy_of(number, entry) if key in shared or owners.is_named(number) else None
        if copy and key in joined:
            continue
        copies = copies_of(key) if copy and key in lines else []
        if key and owners.differ(copies):
            joined.add(key)
        elif copy and owners.is_named(number):
            copies = [copy]
        else:
            yield entry
            continue
        try:
            data = join_copies(list(map(owners.named, copies))).model_dump(mode="json", exclude_none=True)
            yield Entry(entry.where, data if isinstance(key, str) else data | {"id": None})
        except DataError as error:
            yield Entry(entry.where, error)


def _spooled(spool: Spool, lines: range) -> Iterator[Entry]:
    return (pickle.loads(spool.line(line)) for line in lines)


def _keyed(entries: Iterator[Entry]) -> Iterator[tuple[Key | None, Entry]]:
    texts: Counter[str] = Counter()
    for entry in entries:
        data = entry.data
        if isinstance(data, str):
            if found := _ID.match(data):
                yield found[1], entry
                continue
            try:
                data = json.loads(data)
            except (ValueError, RecursionError):  # It is reported when it is checked.
                data = ""
        if not isinstance(data, dict):
            yield None, entry
        elif data.get("id") is None:
            texts[name := id_from_text(data)] += 1
            yield (name, texts[name]), entry
        else:
            yield str(data["id"]), entry


def _copy_of(part: int, entry: Entry) -> Copy | None:
    """None if the entry is invalid, and so goes on by itself to be reported."""
    data = entry.data
    if isinstance(data, dict) and data.get("id") is None:
        data = data | {"id": id_from_text(data)}
    try:
        return None if isinstance(data, DataError) else Copy(part, entry.where, parse_record(data, entry.where))
    except DataError:
        return None
