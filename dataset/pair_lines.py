"""Pairs as lines of JSON or CSV. A turn stands in hundreds of them, so it is encoded once and then only copied."""

import codecs
from collections.abc import Callable, Iterable
from typing import BinaryIO, NamedTuple

import orjson

from qads.dataset.pair_turns import PairShape, PairTurns
from qads.dataset.table_layout import escape_cell

_WRITE_BYTES = 2**18


class _Syntax(NamedTuple):
    """How a line is spelled: what stands before each column, and how a text is written in a field and in a list."""

    before: list[bytes]
    end: bytes
    field: Callable[[str], bytes]
    item: Callable[[str], bytes]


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
    roles, tags, answered = session.roles, session.tags, dict(session.links)
    before, end, history, reach = syntax.before, syntax.end, shape.history, shape.reach
    fields = list(map(syntax.field, session.texts))
    first = list(map(syntax.item, session.texts)) if history else [b""] * len(roles)
    further = [b"," + item for item in first] if history else first
    after_text, between = before[7:] if history else (b"", b"")
    as_candidate = [before[6] + field + after_text for field in fields]
    numbers = b"%%d%b%%d%b" % (before[3], before[4])
    opening = before[0] + syntax.field(session.id) + before[1]
    count = 0
    for question, tag in enumerate(tags):
        if tag != "Q":
            continue
        start = b"%b%d%b" % (opening, question, before[2])
        no, yes = (label + before[5] + fields[question] for label in (b"false", b"true"))
        asker, own, others = roles[question], b"", b""
        pieces: list[bytes] = []
        for turn in range(question + 1, min(len(roles), question + reach + 1)):
            if roles[turn] == asker:
                own += further[turn] if own else first[turn]
                continue
            if tags[turn] in "AO":
                label = yes if answered.get(turn) == question else no
                pieces += start, numbers % (turn, turn - question), label, as_candidate[turn], own, between, others, end
                count += 1
                if len(pieces) * (len(own) + len(others)) > 8 * _WRITE_BYTES:
                    file.write(b"".join(pieces))
                    pieces = []
            others += further[turn] if others else first[turn]
        file.write(b"".join(pieces))
    return count
