"""Which reader reads which file. A new format is a file in `readers/` and a line in a table here."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import NamedTuple

from qads.dataset.files import extension
from qads.dataset.readers.inputs import Entry, Input
from qads.schemas.errors import DataError, UsageError


class Format(NamedTuple):
    extensions: tuple[str, ...]
    reader: str  # Named rather than imported, so that a command loads only the libraries that its input needs.


FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson", ""), "json_files:read_lines"),
    "json": Format((".json",), "json_files:read_document"),
    "csv": Format((".csv",), "tables:read_table"),
    "tsv": Format((".tsv", ".tab"), "tables:read_table"),
    "excel": Format((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "tables:read_table"),
    "parquet": Format((".parquet", ".pq"), "tables:read_table"),
    "transcript": Format((".txt",), "transcripts:read_file"),
    "ubuntu": Format((), "ubuntu:read_file"),
}
EXTENSIONS = {each: name for name, format in FORMATS.items() for each in format.extensions}


def format_of(source: Input) -> str:
    """The name of the input's format. The `format` option may also give one of its extensions, such as `xlsx`."""
    if asked := (source.options.format or "").lower().lstrip("."):
        if asked not in FORMATS and f".{asked}" not in EXTENSIONS:
            raise UsageError(f"unknown format {asked}; choose from {', '.join(FORMATS)}")
        return asked if asked in FORMATS else EXTENSIONS[f".{asked}"]
    if (name := EXTENSIONS.get(extension(source.path or ""))) is None:
        known = ", ".join(filter(None, EXTENSIONS))
        raise DataError(f"{source}: unknown kind of file; use one of {known}, or name the format with --from")
    return name


def read_entries(source: Input) -> Iterator[Entry]:
    reader: Callable[[Input], Iterator[Entry]] = resolve_name(
        f"qads.dataset.readers.{FORMATS[format_of(source)].reader}"
    )
    return reader(source)
