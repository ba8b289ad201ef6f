"""Which reader reads which file. A new format is a chat recipe, or else a file in `readers/` and a line here."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from importlib.resources import files
from pkgutil import resolve_name
from typing import NamedTuple

from qads.dataset.io.input import Entry, Input
from qads.dataset.io.output import extension
from qads.schemas.errors import DataError, UsageError


class Format(NamedTuple):
    title: str
    extensions: tuple[str, ...]
    reader: str  # Named rather than imported, so that a command loads only the libraries that its input needs.


FORMATS = {
    "jsonl": Format("JSON Lines", (".jsonl", ".ndjson", ""), "json_files:read_lines"),
    "json": Format("JSON", (".json",), "json_files:read_document"),
    "csv": Format("CSV table", (".csv",), "tables.reader:read_table"),
    "tsv": Format("TSV table", (".tsv", ".tab"), "tables.reader:read_table"),
    "excel": Format("workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "tables.reader:read_table"),
    "parquet": Format("Parquet table", (".parquet", ".pq"), "tables.reader:read_table"),
    "transcript": Format("transcript", (".txt", ".log", ".vtt", ".srt", ".sbv"), "chats.text_files:read_file"),
    "ubuntu": Format("Ubuntu Dialogue Corpus", (), "ubuntu:read_file"),
}
EXTENSIONS = {suffix: name for name, format in FORMATS.items() for suffix in format.extensions}
_TABLES = "csv", "tsv", "excel", "parquet"
# Other things that chat apps export, and what to do with them.
_UNREAD = {
    (".html", ".htm"): "a web page; export the chat again as JSON or text, or read a forum's page with `qads scrape`",
    (".mht", ".bak"): "an archive; in QQ's message manager, export the chat as .txt",
    (".db", ".sqlite", ".crypt14", ".crypt15"): "an app's database; export the chat as text, JSON or CSV",
    (".docx", ".doc", ".pdf"): "a document; save it as text, or download a meeting's transcript as .vtt",
}
RECIPES = files(__package__).joinpath("chats/data/recipes")


@cache
def recipe_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in RECIPES.iterdir())


def recipe_asked(source: Input) -> str | None:
    """The recipe that the `format` option names. An app's name also stands for its exports as text or as a table."""
    asked = str(source.options.format or "")
    if not asked or (app := asked.lower()) not in recipe_names():
        return asked if asked.lower().endswith(".toml") else None
    if _by_extension(source) == "transcript" and f"{app}-txt" in recipe_names():
        return f"{app}-txt"
    return None if _by_extension(source) in _TABLES else app


def format_of(source: Input) -> str:
    """The name of the input's format. The `format` option may also give one of its extensions, such as `xlsx`."""
    if recipe := recipe_asked(source):
        from qads.dataset.readers.chats.recipes import load_recipe

        return "transcript" if load_recipe(recipe).lines else "jsonl" if _by_extension(source) == "jsonl" else "json"
    if (asked := str(source.options.format or "").lower().lstrip(".")) and asked not in recipe_names():
        if asked not in FORMATS and f".{asked}" not in EXTENSIONS:
            choices = ", ".join([*FORMATS, *recipe_names()])
            raise UsageError(f"unknown format {asked}; choose from {choices}, or give a recipe's .toml file")
        return asked if asked in FORMATS else EXTENSIONS[f".{asked}"]
    if (name := _by_extension(source)) is None:
        for suffixes, advice in _UNREAD.items():
            if extension(source.name) in suffixes:
                raise DataError(f"{source}: this is {advice}; --from names another format")
        known = ", ".join([*filter(None, EXTENSIONS), ".zip"])
        raise DataError(f"{source}: unknown kind of file; use one of {known}, or name the format with --from")
    return name


def read_entries(source: Input) -> Iterator[Entry]:
    format = FORMATS[format_of(source)]
    if recipe := recipe_asked(source):
        from qads.dataset.readers.chats.recipes import load_recipe

        source = source.with_usual_encoding(load_recipe(recipe).encoding)
    source.findings.restart(format.title)
    reader: Callable[[Input], Iterator[Entry]] = resolve_name(f"qads.dataset.readers.{format.reader}")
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


def _by_extension(source: Input) -> str | None:
    return EXTENSIONS.get(extension(source.name))
