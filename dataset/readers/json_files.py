"""JSON and JSON Lines. The keys of the first item tell one shape from another."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pkgutil import resolve_name
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

Item = tuple[str, Any]  # Where it stands, and its JSON value.
ShapeReader = Callable[[Iterable[Item], Input], Iterator[Entry]]

CHAT_KEYS = "messages", "conversations", "conversation", "dialogue", "dialog", "utterances"

# The first shape whose keys the item has is taken. Any other is read as our own records, or as rows of a table.
SHAPES = [
    ({"annotation_id", "annotator"}, "label_studio.export_file:refuse_json_min"),
    ({"sent", "role"}, "jia:read_items"),
    ({"edus"}, "discourse_relations:read_items"),
    ({"data"}, "label_studio.export_file:read_items"),
]
_HAS_ID = re.compile(r'\{("format": ?1, ?)?"id": ?["\d]')
_OURS = {"format", "turns", "clauses", "annotations", "segments", "meta"}


def read_lines(source: Input) -> Iterator[Entry]:
    yield from _read_lines(source.lines(), source)


def read_document(source: Input) -> Iterator[Entry]:
    with source.text() as file:
        text = file.read()
    first, _, rest = text.lstrip().partition("\n")
    if first[:1] + first.rstrip()[-1:] + rest.lstrip()[:1] in ("{}{", "[]["):
        yield from _read_lines(enumerate(text.split("\n"), 1), source)  # JSON Lines, saved as .json.
    elif text.strip():
        yield from _read_value(load_json(text, str(source)), source)


def convert_each(items: Iterable[Item], convert: Callable[[Any, str], dict[str, Any]], shape: str) -> Iterator[Entry]:
    """One record for each item. An item that `convert` cannot take apart costs only itself."""
    for where, item in items:
        try:
            yield Entry(where, item if isinstance(item, DataError) else convert(item, where))
        except DataError as error:
            yield Entry(where, error)
        except (AttributeError, LookupError, TypeError, ValueError):
            yield Entry(where, DataError(f"{where}: expected {shape}"))


def _read_lines(numbered: Iterable[tuple[int, str]], source: Input) -> Iterator[Entry]:
    name = str(source)
    lines: Iterator[tuple[str, str]] = ((f"{name}, line {number}", line) for number, line in numbered if line.strip())
    if not (head := list(islice(lines, 3))):
        return
    lines = chain(head, lines)
    first, values = head[0][1].strip(), [_value_or_error(where, line) for where, line in head]
    broken = isinstance(values[0], DataError)
    if broken and not first.startswith(("{", "[")) and source.path is None and not source.options.format:
        raise DataError(f"{name} is not JSON; name its format, as in --from csv or --from transcript")
    if first == "{" or (broken and first.startswith("[")) or (len(head) == 1 and _items_in(values[0]) is not None):
        # One JSON document under another extension, or piped in.
        yield from _read_value(load_json("".join(line for _, line in lines), name), source)
    elif reader := _reader_for(next((value for value in values if not isinstance(value, DataError)), None)):
        yield from reader(((where, _value_or_error(where, line)) for where, line in lines), source)
    else:
        # A line is left for the workers to parse, unless it may need an id.
        yield from (Entry(where, line if _HAS_ID.match(line) else _record(where, line)) for where, line in lines)


def _record(where: str, line: str) -> str | dict[str, Any]:
    value = _value_or_error(where, line)
    return value if isinstance(value, dict) and value.get("id") is None else line


def _read_value(value: Any, source: Input) -> Iterator[Entry]:
    values = [value] if (listed := _items_in(value)) is None else listed
    items = ((f"{source}, item {number}", item) for number, item in enumerate(values, 1))
    if values and (reader := _reader_for(values[0])):
        return reader(items, source)
    return convert_each(items, lambda item, _: {**item}, 'a record, such as {"id": ..., "turns": [...]}')


def _items_in(value: Any) -> list[Any] | None:
    items = value.get("data") if isinstance(value, dict) else value
    return items if isinstance(items, list) else None


def _value_or_error(where: str, line: str) -> Any:
    try:
        return load_json(line, where)
    except DataError as error:
        return error


def _reader_for(item: Any) -> ShapeReader | None:
    name = _shape_of(item)
    return resolve_name(f"qads.dataset.readers.{name}") if name else None


def _shape_of(item: Any) -> str | None:
    if not isinstance(item, dict):
        return "chats.messages:read_items" if isinstance(item, list) else None
    if reader := next((reader for keys, reader in SHAPES if keys <= item.keys()), None):
        return reader
    if "turns" not in item and any(isinstance(item.get(key), list) for key in CHAT_KEYS):
        return "chats.messages:read_items"
    if item.keys() & _OURS or isinstance(item.get("gold"), dict) or item.keys() <= {"id", "title", "description"}:
        return None
    return "tables.json_rows:read_items"
