"""Pairs as Parquet. They are worked out as arrays of turn numbers, and the texts are never copied for each pair."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from qads.dataset.pair_turns import PairShape, PairTurns

Numbers = NDArray[Any]

# Bounds on what is held at once, here and by whoever reads a row group.
_PAIRS_AT_ONCE = 500_000
_GROUP_BYTES = 2**26

_TEXT = pa.dictionary(pa.int32(), pa.string())
_TYPES = [_TEXT, pa.int32(), pa.int32(), pa.int32(), pa.bool_(), _TEXT, _TEXT, pa.list_(_TEXT), pa.list_(_TEXT)]


def write_parquet(batches: Iterable[list[PairTurns]], file: BinaryIO, shape: PairShape) -> int:
    schema = pa.schema(zip(shape.columns, _TYPES))
    # Without Arrow's own schema in the file, readers see plain strings where we hand over dictionaries.
    options = {"store_schema": False, "dictionary_pagesize_limit": _GROUP_BYTES, "write_statistics": False}
    with pq.ParquetWriter(file, schema, **options) as writer, ThreadPoolExecutor(1) as thread:
        # Arrow needs no interpreter lock, so one group is encoded while the next is read.
        count, writing = 0, thread.submit(int)
        for batch in filter(None, batches):
            for columns in _Turns(batch).groups(shape):
                writing.result()
                writing = thread.submit(writer.write_table, pa.Table.from_arrays(columns, schema=schema))
                count += len(columns[0])
        writing.result()
    return count


class _Turns:
    """The turns of many sessions, numbered straight through."""

    def __init__(self, sessions: list[PairTurns]) -> None:
        lengths = np.array([len(session.tags) for session in sessions])
        self.ends = lengths.cumsum()
        self.starts = self.ends - lengths
        self.session = np.repeat(np.arange(len(sessions)), lengths)
        self.ids = _Texts([session.id for session in sessions])
        self.texts = _Texts(list(chain.from_iterable(session.texts for session in sessions)))
        roles = list(chain.from_iterable(session.roles for session in sessions))
        codes = {role: code for code, role in enumerate(set(roles))}
        self.role = np.fromiter(map(codes.__getitem__, roles), np.int32, len(roles))
        self.tag = np.frombuffer("".join(session.tags for session in sessions).encode(), "S1")
        links = np.fromiter(chain.from_iterable(chain.from_iterable(s.links for s in sessions)), int).reshape(-1, 2)
        links += np.repeat(self.starts, [len(session.links) for session in sessions])[:, None]
        self.answered = np.full(len(roles), -1)
        self.answered[links[:, 0]] = links[:, 1]

    def groups(self, shape: PairShape) -> Iterator[list[pa.Array]]:
        """The columns of each row group."""
        questions = np.flatnonzero(self.tag == b"Q")
        replies = np.flatnonzero((self.tag == b"A") | (self.tag == b"O"))
        first = replies.searchsorted(questions)
        counts = replies.searchsorted(np.minimum(self.ends[self.session[questions]], questions + shape.reach + 1))
        counts -= first
        sizes = self.texts.sizes + 32  # With the numbers that go with a text.
        upto = sizes.cumsum()
        for some in _cuts(counts, _PAIRS_AT_ONCE):
            question, candidate = questions[some].repeat(counts[some]), replies[_runs(first[some], counts[some])]
            crossing = self.role[question] != self.role[candidate]
            question, candidate = question[crossing], candidate[crossing]
            size = sizes[question] + (upto[candidate] - upto[question] if shape.history else sizes[candidate])
            for group in _cuts(size, _GROUP_BYTES):
                yield self._columns(question[group], candidate[group], shape.history)

    def _columns(self, question: Numbers, candidate: Numbers, history: bool) -> list[pa.Array]:
        session, distance = self.session[question], candidate - question
        start, label = self.starts[session], np.packbits(self.answered[candidate] == question, bitorder="little")
        columns = [
            self.ids.take(session),
            *map(_int32, [question - start, candidate - start, distance]),
            pa.Array.from_buffers(pa.bool_(), len(question), [None, pa.py_buffer(label)]),
            self.texts.take(question),
            self.texts.take(candidate),
        ]
        if history:
            between = _runs(question + 1, distance - 1)
            own = self.role[between] == self.role[question].repeat(distance - 1)
            for side in own, ~own:
                offsets = _offsets(side)[_offsets(distance - 1)]
                columns.append(pa.ListArray.from_arrays(_int32(offsets), self.texts.take(between[side])))
        return columns


class _Texts:
    """Strings to pick from. Parquet takes a dictionary as it is only if no string is in it twice."""

    def __init__(self, texts: Sequence[str]) -> None:
        encoded = list(map(str.encode, texts))
        self.sizes = np.fromiter(map(len, encoded), int, len(encoded))
        buffers = pa.py_buffer(_offsets(self.sizes).astype(np.int32)), pa.py_buffer(b"".join(encoded))
        distinct = pa.StringArray.from_buffers(len(encoded), *buffers).dictionary_encode()
        self._distinct, self._codes = distinct.dictionary, np.frombuffer(distinct.indices.buffers()[1], np.int32)

    def take(self, numbers: Numbers) -> pa.Array:
        codes = self._codes[numbers]
        used = np.zeros(len(self._distinct), bool)
        used[codes] = True
        dictionary = self._distinct.take(_int32(np.flatnonzero(used)))
        return pa.DictionaryArray.from_arrays(_int32((used.cumsum() - 1)[codes]), dictionary, safe=False)


def _int32(numbers: Numbers) -> pa.Array:
    # `pa.array` would import pandas, which takes as long as a million pairs do.
    return pa.Array.from_buffers(pa.int32(), len(numbers), [None, pa.py_buffer(numbers.astype(np.int32))])


def _offsets(counts: Numbers) -> Numbers:
    return np.concatenate([[0], counts.cumsum()])


def _runs(starts: Numbers, counts: Numbers) -> Numbers:
    """`range(start, start + count)` for each, end to end."""
    return np.arange(counts.sum()) + (starts - _offsets(counts)[:-1]).repeat(counts)


def _cuts(sizes: Numbers, limit: int) -> Iterator[slice]:
    """Consecutive slices whose sizes sum to about `limit`."""
    edges = np.flatnonzero(np.diff(sizes.cumsum() // limit, prepend=-1)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*edges, len(sizes)]))
