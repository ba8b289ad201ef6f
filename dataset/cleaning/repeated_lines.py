"""Lines that many records share: where to look for a site's own notices."""

from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from qads.dataset.duplicates.minhash import whole_text
from qads.schemas.records import Record

# In bytes of UTF-8, spaces aside: six Han characters. A shorter line that is frequent is a reply, such as 好的.
_SHORTEST = 18
_FEWEST_RECORDS = 3
_SHOWN = 20
_TURNS_AS_LINES = bytes.maketrans(b"\1", b"\n")

LineKeys = NDArray[np.uint64]


def line_keys(texts: Sequence[str], cut_from: Sequence[str | None]) -> list[LineKeys]:
    """A hash of each of the longer lines in each record's `whole_text`, given the threads that they were cut from."""
    found = []
    threads: dict[str, set[int]] = {}
    for text, thread in zip(texts, cut_from):
        lines = text.encode().translate(_TURNS_AS_LINES, b" ").split(b"\n")
        keys = {len(line) << 32 | crc32(line) for line in lines if len(line) >= _SHORTEST}
        if thread:  # The opener's lines are in every dialogue, and were written once.
            keys -= (seen := threads.setdefault(thread, set()))
            seen |= keys
        found.append(np.fromiter(keys, np.uint64))
    return found


def repeated_lines(keys: Sequence[LineKeys], fetch: Callable[[int], Record]) -> list[tuple[str, int]]:
    """The most repeated lines, with the number of records that have each, given the keys of every record."""
    if not keys:
        return []
    all_keys = np.concatenate(keys)
    ends = np.cumsum([len(record_keys) for record_keys in keys])
    distinct, counts = np.unique(all_keys, return_counts=True)
    found = []
    for index in np.argsort(-counts, kind="stable")[:_SHOWN]:
        if counts[index] >= _FEWEST_RECORDS:
            record = fetch(int(np.searchsorted(ends, np.argmax(all_keys == distinct[index]), side="right")))
            checksum = int(distinct[index]) & 0xFFFFFFFF
            lines = whole_text(record).replace("\1", "\n").split("\n")
            text = next(line for line in lines if crc32(line.replace(" ", "").encode()) == checksum)
            found.append((text, int(counts[index])))
    return found
