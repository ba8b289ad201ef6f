"""Pairs as Parquet. They are worked out as arrays of turn numbers, and the texts are never copied for each pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, count, pairwise
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from qads.dataset.pairs.candidates import PairShape, PairTurns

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
    # One group is encoded while the next is read. Only writing to a Python file makes Arrow wait for the interpreter.
    sink = pa.BufferedOutputStream(pa.PythonFile(file, "w"), 2**22)
    with _detaching(sink), pq.ParquetWriter(sink, schema, **options) as writer, ThreadPoolExecutor(1) as thread:
        pairs, writing = 0, thread.submit(int)
        for batch in filter(None, batches):
            for columns in _Turns(batch).groups(shape):
                writing.result()
                writing = thread.submit(writer.write_table, pa.Table.from_arrays(columns, schema=schema))
                pairs += len(columns[0])
        writing.result()
    return pairs


@contextmanager
def _detaching(sink: pa.BufferedOutputStream) -> Iterator[None]:
    """Empties the buffer and leaves the file open, which closing would not."""
    try:
        yield
    finally:
        sink.detach()


class _Turns:
    """The turns of many sessions, numbered straight through."""

    def __init__(self, sessions: list[PairTurns]) -> None:
        ids, roles, texts, tags, links = zip(*sessions)
        lengths = np.array(list(map(len, tags)))
        self.ends = lengths.cumsum()
        self.session = np.arange(len(ids), dtype=np.int32).repeat(lengths)
        self.index = _runs(np.zeros_like(lengths), lengths).astype(np.int32)
        self.ids, self.texts = _Texts(ids), _Texts(chain.from_iterable(texts))
        codes = defaultdict[str, int](count().__next__)
        self.role = np.fromiter(map(codes.__getitem__, chain.from_iterable(roles)), np.int32, len(self.index))
        self.tag = np.frombuffer("".join(tags).encode(), np.uint8)
        answers, questions = np.fromiter(chain.from_iterable(chain.from_iterable(links)), int).reshape(-1, 2).T
        self.answered = np.full_like(self.index, -1)
        self.answered[answers + (self.ends - lengths).repeat(list(map(len, links)))] = questions

    def groups(self, shape: PairShape) -> Iterator[list[pa.Array]]:
        """The columns of each row group."""
        questions = np.flatnonzero(self.tag == ord("Q"))
        replies = np.flatnonzero((self.tag == ord("A")) | (self.tag == ord("O")))
        ids = _Dictionary(self.ids)
        asked, replied = _Dictionary(self.texts, questions), _Dictionary(self.texts, replies)
        said = _Dictionary(self.texts) if shape.history else None
        for question, candidate in self._pairs(questions, replies, shape):
            first, second = self.index.take(question), self.index.take(candidate)
            label = np.packbits(self.answered.take(candidate) == first, bitorder="little")
            yield [
                ids.take(self.session.take(question)),
                *map(_int32, [first, second, second - first]),
                pa.Array.from_buffers(pa.bool_(), len(question), [None, pa.py_buffer(label)]),
                asked.take(question),
                replied.take(candidate),
                *(self._histories(question, candidate, said) if said else []),
            ]

    def _pairs(self, questions: Numbers, replies: Numbers, shape: PairShape) -> Iterator[tuple[Numbers, Numbers]]:
        first = replies.searchsorted(questions)
        counts = replies.searchsorted(np.minimum(self.ends[self.session[questions]], questions + shape.reach + 1))
        counts -= first
        sizes = self.texts.sizes + 32  # With the numbers that go with a text.
        upto = sizes.cumsum()
        for some in _cuts(counts, _PAIRS_AT_ONCE):
            question, candidate = questions[some].repeat(counts[some]), replies.take(_runs(first[some], counts[some]))
            crossing = np.flatnonzero(self.role.take(question) != self.role.take(candidate))
            question, candidate = question.take(crossing), candidate.take(crossing)
            size = sizes.take(question) + (upto[candidate] - upto[question] if shape.history else sizes.take(candidate))
            for group in _cuts(size, _GROUP_BYTES):
                yield question[group], candidate[group]

    def _histories(self, question: Numbers, candidate: Numbers, texts: "_Dictionary") -> Iterator[pa.Array]:
        lengths = candidate - question - 1
        between = _runs(question + 1, lengths)
        own = self.role.take(between) == self.role.take(question).repeat(lengths)
        for side in own, ~own:
            yield pa.ListArray.from_arrays(_int32(_offsets(side)[_offsets(lengths)]), texts.take(between[side]))


class _Texts:
    """Encoded in one go, parted by a byte that UTF-8 never has. The array holds each text and then that byte."""

    def __init__(self, texts: Iterable[str]) -> None:
        encoded = "\udcff".join(chain(texts, [""])).encode(errors="surrogateescape")
        ends = np.flatnonzero(np.frombuffer(encoded, np.uint8) == 0xFF)
        offsets = np.zeros(2 * len(ends) + 1, np.int32)
        offsets[1::2], offsets[2::2] = ends, ends + 1
        self.array = pa.StringArray.from_buffers(2 * len(ends), pa.py_buffer(offsets), pa.py_buffer(encoded))
        self.sizes = np.diff(ends, prepend=0)


class _Dictionary:
    """Some of the texts, to pick from by their numbers. Parquet takes one as it is only if no text is in it twice."""

    def __init__(self, texts: _Texts, numbers: Numbers | None = None) -> None:
        numbers = np.arange(len(texts.sizes)) if numbers is None else numbers
        encoded = texts.array.take(_int32(2 * numbers)).dictionary_encode()
        self._distinct, self._codes = encoded.dictionary, np.zeros(len(texts.sizes), np.int32)
        self._codes[numbers] = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(numbers))

    def take(self, numbers: Numbers) -> pa.Array:
        return pa.DictionaryArray.from_arrays(_int32(self._codes.take(numbers)), self._distinct, safe=False)


def _int32(numbers: Numbers) -> pa.Array:
    # `pa.array` would import pandas, which takes as long as a million pairs do.
    return pa.Array.from_buffers(pa.int32(), len(numbers), [None, pa.py_buffer(np.asarray(numbers, np.int32))])


def _offsets(counts: Numbers) -> Numbers:
    return np.concatenate([[0], counts.cumsum()])


def _runs(starts: Numbers, counts: Numbers) -> Numbers:
    """`range(start, start + count)` for each, end to end."""
    return np.arange(counts.sum()) + (starts - _offsets(counts)[:-1]).repeat(counts)


def _cuts(sizes: Numbers, limit: int) -> list[slice]:
    """Consecutive slices whose sizes sum to about `limit`."""
    if not len(sizes):
        return []
    edges = sizes.cumsum().searchsorted(np.arange(limit, sizes.sum(), limit)).tolist()
    return [slice(start, stop) for start, stop in pairwise([0, *edges, len(sizes)]) if start < stop]
