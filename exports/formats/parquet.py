"""The Parquet schemas of records and rows. They are stated, not inferred, so that every split has the same."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from qads.dataset.io.output import PathLike, output_file

Row = dict[str, Any]

_GROUP_BYTES = 2**22
_TEXT, _INDEX = pa.string(), pa.int32()
_LINKS = pa.list_(pa.list_(_INDEX))
# `meta` has whatever shape its user gave it, so it is stored as JSON text.
_LABELLING = pa.struct(
    {
        "by": _TEXT,
        "tags": pa.list_(_TEXT),
        "links": _LINKS,
        "also_answers": _LINKS,
        "duplicates": _LINKS,
        "scores": pa.list_(pa.float64()),
        "meta": _TEXT,
    }
)
_LABELLED = {"annotations": pa.list_(_LABELLING), "gold": _LABELLING, "prediction": _LABELLING, "meta": _TEXT}
_TURN = pa.struct({"role": _TEXT, "text": _TEXT, "speaker": _TEXT, "meta": _TEXT})
_SEGMENT = pa.struct({"question": _INDEX, "context": pa.list_(_INDEX), "text": _TEXT})

SESSIONS = pa.schema({"id": _TEXT, "turns": pa.list_(_TURN), **_LABELLED})
POSTS = pa.schema(
    {
        "id": _TEXT,
        "title": _TEXT,
        "description": _TEXT,
        "clauses": pa.list_(_TEXT),
        "segments": pa.list_(_SEGMENT),
        **_LABELLED,
    }
)
QA = pa.schema(
    {
        "session": _TEXT,
        "question": _TEXT,
        "answer": _TEXT,
        "asker": _TEXT,
        "question_turn": _INDEX,
        "answer_turns": pa.list_(_INDEX),
        "source": _TEXT,
        "score": pa.float64(),
    }
)
SEGMENTS = pa.schema(
    {
        "post": _TEXT,
        "question": _TEXT,
        "context": pa.list_(_TEXT),
        "question_clause": _INDEX,
        "context_clauses": pa.list_(_INDEX),
        "source": _TEXT,
    }
)


def with_texts(schema: pa.Schema, names: list[str]) -> pa.Schema:
    return pa.schema([*schema, *(pa.field(name, _TEXT) for name in names)])


@contextmanager
def parquet_rows(path: PathLike | None, schema: pa.Schema) -> Iterator[Callable[[Row], None]]:
    """Yields a function that adds a row to the file."""
    rows: list[Row] = []
    size = 0

    def add(row: Row) -> None:
        nonlocal size
        rows.append(row)
        size += len(orjson.dumps(row))
        if size > _GROUP_BYTES:
            writer.write_table(pa.Table.from_pylist(rows, schema))
            rows.clear()
            size = 0

    with output_file(path) as file, pq.ParquetWriter(file, schema) as writer:
        yield add
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, schema))
