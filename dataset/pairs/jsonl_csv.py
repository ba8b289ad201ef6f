"""Pairs as lines of JSON or CSV. A turn stands in hundreds of them, so it is encoded once and then only copied."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

import orjson

from qads.dataset.pairs.candidates import PairShape, PairTurns
from qads.dataset.readers.tables.layout import escape_cell
from qads.schemas.limits import MAX_TURNS

_WRITE_BYTES = 2**23
_PIECES = 9  # Of a line.


class _Syntax:
    """How a line is spelled: what stands before each column and after the last, and a text as a field and in a list."""

    def __init__(
        self, before: Sequence[bytes], end: bytes, field: Callable[[str], bytes], item: Callable[[str], bytes]
    ) -> None:
        self.before, self.end, self.field, self.item = before, end, field, item
        self.candidates = [b"%d%b" % (number, before[3]) for number in range(MAX_TURNS)]
        self.distances = [b"%d%b" % (number, before[4]) for number in range(MAX_TURNS)]


def write_jsonl(batches: Iterable[list[PairTurns]], file: BinaryIO, shape: PairShape) -> int:
    before = [b',"%b":' % name.encode() for name in shape.columns]
    before[0] = b"{" + before[0][1:]
    if shape.history:
        before[-2:] = before[-2] + b"[", b"]" + before[-1] + b"["
    syntax = _Syntax(before, b"]}\n" if shape.history else b"}\n", orjson.dumps, orjson.dumps)
    return sum(_write_session(session, file, shape, syntax) for batch in batches for session in batch)


def write_csv(batches: Iterable[list[PairTurns]], file: BinaryIO, shape: PairShape) -> int:
    """A history is a JSON list in one cell."""
    file.write(codecs.BOM_UTF8 + ",".join(shape.columns).encode() + b"\n")
    before = [b"", *[b","] * 6, b',"[', b']","[']
    syntax = _Syntax(before, b']"\n' if shape.history else b"\n", _csv_field, _csv_item)
    return sum(_write_session(session, file, shape, syntax) for batch in batches for session in batch)


def _csv_field(text: str) -> bytes:
    return b'"%b"' % escape_cell(text).replace('"', '""').encode()


def _csv_item(text: str) -> bytes:
    return orjson.dumps(text).replace(b'"', b'""')


def _write_session(session: PairTurns, file: BinaryIO, shape: PairShape, syntax: _Syntax) -> int:
    """Walks on from each question, adding the turns that it passes to one history or the other."""
    before, end, candidates, distances = syntax.before, syntax.end, syntax.candidates, syntax.distances
    roles, answered = session.roles, dict(session.links)
    after_text, between = before[7:] if shape.history else (b"", b"")
    fields = list(map(syntax.field, session.texts))
    as_candidate = [before[6] + field + after_text if tag in "AO" else b"" for field, tag in zip(fields, session.tags)]
    first = further = [b""] * len(roles)  # Each turn as the first in a history, and as a further one.
    if shape.history:
        first = fields if syntax.item is syntax.field else list(map(syntax.item, session.texts))
        further = [b"," + item for item in first]
    opening = before[0] + syntax.field(session.id) + before[1]
    # No line holds more than the whole session, so this many are safe to gather.
    most = _PIECES * (_WRITE_BYTES // (len(opening) + sum(map(len, fields))))
    count, reach = 0, shape.reach
    for question, tag in enumerate(session.tags):
        if tag != "Q":
            continue
        start = b"%b%d%b" % (opening, question, before[2])
        no, yes = b"false" + before[5] + fields[question], b"true" + before[5] + fields[question]
        asker, own, others = roles[question], b"", b""
        pieces: list[bytes] = []
        for turn in range(question + 1, min(len(roles), question + reach + 1)):
            if roles[turn] == asker:
                own += further[turn] if own else first[turn]
                continue
            if text := as_candidate[turn]:
                label = yes if answered.get(turn) == question else no
                pieces += start, candidates[turn], distances[turn - question], label, text, own, between, others, end
                if len(pieces) > most:
                    count += _write(pieces, file)
            others += further[turn] if others else first[turn]
        count += _write(pieces, file)
    return count


def _write(pieces: list[bytes], file: BinaryIO) -> int:
    lines = len(pieces) // _PIECES
    file.write(b"".join(pieces))
    pieces.clear()
    return lines
