"""Which reader reads which file. A new format is a file in `readers/` and a line in a table here."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import NamedTuple

from qads.dataset.files import extension
from qads.dataset.readers.inputs import Entry, Input
from qads.dataset.readers.inputs import ReadOptions as ReadOptions
from qads.schemas.errors import DataError, UsageError


class Format(NamedTuple):
    extensions: tuple[str, ...]
    reader: str  # Named rather than imported, so that a command loads only the libraries that its input needs.


FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson", ""), "json_files:read_lines"),
    "json": Format((".json",), "json_files:read_document"),
}
EXTENSIONS = {each: name for name, format in FORMATS.items() for each in format.extensions}


def read_entries(source: Input) -> Iterator[Entry]:
    name = source.options.format or EXTENSIONS.get(extension(source.path or ""))
    if name is None:
        known = ", ".join(filter(None, EXTENSIONS))
        raise DataError(f"{source}: unknown kind of file; use one of {known}, or name the format with --from")
    if name not in FORMATS:
        raise UsageError(f"unknown format {name}; choose from {', '.join(FORMATS)}")
    reader: Callable[[Input], Iterator[Entry]] = resolve_name(f"qads.dataset.readers.{FORMATS[name].reader}")
    return reader(source)
