"""JSON and JSON Lines: a file as its items, each handed to the reader for their shape."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.json_shapes import chats_inside, reader_for
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

Item = tuple[str, Any]  # Where it stands, and its JSON value.

_HAS_ID = re.compile(r'\{("format": ?\d, ?)?"id": ?["\d]')
_TWO_VALUES = re.compile(r"\s*+(?:\{[^\n]*\}[ \t\r]*\n\s*\{|\[[^\n]*\][ \t\r]*\n\s*\[)")
_HEAD_ITEMS = 20


def read_lines(source: Input) -> Iterator[Entry]:
    yield from _read_lines(source.lines(), source)


def read_document(source: Input) -> Iterator[Entry]:
    text = _text(source)
    if _TWO_VALUES.match(text):  # JSON Lines, saved as .json.
        yield from _read_lines(enumerate(text.split("\n"), 1), source)
    elif text and not text.isspace():
        value = load_json(text, str(source))
        del text
        yield from _read_value(value, source)


def items_of(source: Input) -> Iterator[Item]:
    """The items of a small file, whatever their shape."""
    text = _text(source)
    if _TWO_VALUES.match(text):
        yield from _parsed(_named(enumerate(text.split("\n"), 1), source))
    elif isinstance(value := _value_or_error(str(source), text.strip() or "[]"), DataError):
        yield str(source), value
    else:
        yield from _numbered([value] if (listed := _items_in(value)) is None else listed, source)


def convert_each(items: Iterable[Item], convert: Callable[[Any, str], dict[str, Any]], shape: str) -> Iterator[Entry]:
    """One record for each item. An item that `convert` cannot take apart costs only itself."""
    for where, item in items:
        try:
            yield Entry(where, item if isinstance(item, DataError) else convert(item, where))
        except DataError as error:
            yield Entry(where, error)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            yield Entry(where, DataError(f"{where}: expected {shape}"))


def _text(source: Input) -> str:
    with source.text() as file:
        return file.read()


def _read_lines(numbered: Iterable[tuple[int, str]], source: Input) -> Iterator[Entry]:
    lines = _named(numbered, source)
    if not (head := list(islice(lines, 3))):
        return
    lines = chain(head, lines)
    first, values = head[0][1].strip(), [value for _, value in _parsed(head)]
    broken = isinstance(values[0], DataError)
    if broken and not first.startswith(("{", "[")) and source.path is None and not source.options.format:
        raise DataError(f"{source} is not JSON; name its format, as in --from csv or --from txt")
    wraps = len(head) == 1 and (_items_in(values[0]) is not None or chats_inside(values[0], source))
    if first == "{" or (broken and first.startswith("[")) or wraps:
        # One JSON document under another extension, or piped in.
        yield from _read_value(load_json("".join(line for _, line in lines), str(source)), source)
    elif reader := reader_for([value for value in values if not isinstance(value, DataError)], source):
        yield from reader(_parsed(lines), source)
    else:
        # A line is left for the workers to parse, unless it may need an id.
        yield from (Entry(where, line if _HAS_ID.match(line) else _record(where, line)) for where, line in lines)


def _read_value(value: Any, source: Input) -> Iterator[Entry]:
    values = (chats_inside(value, source) or [value]) if (listed := _items_in(value)) is None else listed
    if reader := reader_for(values[:_HEAD_ITEMS], source):
        return reader(_numbered(values, source), source)
    shape = 'a record, such as {"id": ..., "turns": [...]}'
    return convert_each(_numbered(values, source), lambda item, _: {**item}, shape)


def _named(numbered: Iterable[tuple[int, str]], source: Input) -> Iterator[tuple[str, str]]:
    name = str(source)
    return ((f"{name}, line {number}", line) for number, line in numbered if line.strip())


def _parsed(lines: Iterable[tuple[str, str]]) -> Iterator[Item]:
    return ((where, _value_or_error(where, line)) for where, line in lines)


def _numbered(values: list[Any], source: Input) -> Iterator[Item]:
    name = str(source)
    return ((f"{name}, item {number}", item) for number, item in enumerate(values, 1))


def _record(where: str, line: str) -> str | dict[str, Any]:
    value = _value_or_error(where, line)
    return value if isinstance(value, dict) and value.get("id") is None else line


def _items_in(value: Any) -> list[Any] | None:
    items = value.get("data") if isinstance(value, dict) else value
    return items if isinstance(items, list) else None


def _value_or_error(where: str, line: str) -> Any:
    try:
        return load_json(line, where)
    except DataError as error:
        return error
