"""JSON and JSON Lines. The keys of the first item tell one shape from another."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pkgutil import resolve_name
from typing import Any

from qads.dataset.readers.inputs import Entry, Input
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

Item = tuple[str, Any]  # Where it stands, and its JSON value.
ShapeReader = Callable[[Iterable[Item], Input], Iterator[Entry]]

# The first shape whose keys the item has is taken. Any other is read as our own records.
SHAPES = [
    ({"sent", "role"}, "jia:read_items"),
    ({"edus"}, "discourse_links:read_items"),
    ({"data"}, "label_studio:read_items"),
]


def read_lines(source: Input) -> Iterator[Entry]:
    yield from _read_lines(source.lines(), source)


def read_document(source: Input) -> Iterator[Entry]:
    with source.text() as file:
        text = file.read()
    first, _, rest = text.lstrip().partition("\n")
    if first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{"):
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
    if (first := next(lines, None)) is None:
        return
    lines = chain([first], lines)
    value = _value_or_error(*first)
    if first[1].strip() in ("{", "[", "[{") or _items_in(value) is not None:
        # One JSON document under another extension, or piped in.
        yield from _read_value(load_json("".join(line for _, line in lines), name), source)
    elif reader := _reader_for(value):
        yield from reader(((where, _value_or_error(where, line)) for where, line in lines), source)
    else:
        yield from (Entry(where, line) for where, line in lines)


def _read_value(value: Any, source: Input) -> Iterator[Entry]:
    values = [value] if (listed := _items_in(value)) is None else listed
    items = ((f"{source}, item {number}", item) for number, item in enumerate(values, 1))
    if values and (reader := _reader_for(values[0])):
        return reader(items, source)
    return convert_each(
        items, lambda item, _: {**item, "id": item["id"]}, 'a record, such as {"id": ..., "turns": [...]}'
    )


def _items_in(value: Any) -> list[Any] | None:
    items = value.get("data") if isinstance(value, dict) else value
    return items if isinstance(items, list) else None


def _value_or_error(where: str, line: str) -> Any:
    try:
        return load_json(line, where)
    except DataError as error:
        return error


def _reader_for(item: Any) -> ShapeReader | None:
    for keys, reader in SHAPES:
        if isinstance(item, dict) and keys <= item.keys():
            return resolve_name(f"qads.dataset.readers.{reader}")
    return None
