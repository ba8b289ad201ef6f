"""The shape that every report shares, so that a terminal, a page and a card each draw it with one piece of code."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class Table(NamedTuple):
    """Cells are plain text, already rounded; whoever draws them escapes them."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


class Report(Protocol):
    def to_json(self) -> dict[str, Any]: ...

    def tables(self) -> list[Table]: ...
