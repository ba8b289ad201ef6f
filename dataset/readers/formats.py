"""Which reader reads which file. A new format is a file in `readers/` and a line in a table here."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

from qads.dataset.io.input import Entry, Input
from qads.dataset.io.output import extension
from qads.schemas.errors import DataError, UsageError


class Format(NamedTuple):
    extensions: tuple[str, ...]
    reader: str  # Named rather than imported, so that a command loads only the libraries that its input needs.


FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson", ""), "json_files:read_lines"),
    "json": Format((".json",), "json_files:read_document"),
    "csv": Format((".csv",), "tables.reader:read_table"),
    "tsv": Format((".tsv", ".tab"), "tables.reader:read_table"),
    "excel": Format((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "tables.reader:read_table"),
    "parquet": Format((".parquet", ".pq"), "tables.reader:read_table"),
    "transcript": Format((".txt",), "transcripts:read_file"),
    "ubuntu": Format((), "ubuntu:read_file"),
}
EXTENSIONS = {suffix: name for name, format in FORMATS.items() for suffix in format.extensions}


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


def count_lines(inputs: Iterable[Input], enough: float = float("inf")) -> int | None:
    """The lines in files of JSON Lines, counted no further than `enough`. None for a pipe or any other format."""
    lines = 0
    try:
        for source in inputs:
            if source.path is None or not source.path.is_file() or format_of(source) != "jsonl":
                return None
            with source.binary() as file:
                block = b"\n"
                for block in iter(partial(file.read, 2**20), b""):
                    if (lines := lines + block.count(b"\n")) >= enough:
                        return lines
                lines += not block.endswith(b"\n")
    except DataError:  # Reading the records will name it.
        return None
    return lines
