"""The rows of a file of predictions, whether it is JSON, JSON Lines or a table."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from qads.dataset.io.input import Input, ReadOptions
from qads.dataset.io.output import PathLike
from qads.dataset.readers.formats import format_of
from qads.dataset.readers.tables import cells
from qads.dataset.readers.tables.layout import unescape_cell
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

ID_KEYS = "session", "id", "session_id"
PAIR_KEYS = "question", "candidate"
SCORE_KEYS = "score", "probability", "prob", "prediction", "pred"

_GRIDS = {
    "csv": cells.delimited_grids,
    "tsv": cells.delimited_grids,
    "excel": cells.workbook_grids,
    "parquet": cells.parquet_grids,
}


class Row(NamedTuple):
    """Its keys are in lower case."""

    where: str
    values: dict[str, Any]

    def text(self, *keys: str) -> str:
        """The first of these that has a value, as text."""
        return next(filter(None, (cells.cell_text(self.values.get(key)).strip() for key in keys)), "")


def read_rows(path: PathLike) -> Iterator[Row]:
    source = Input(Path(path), ReadOptions()).rereadable()
    if (format := format_of(source)) in _GRIDS:
        for grid in _GRIDS[format](source, _is_header):
            yield from _table_rows(grid)
        return
    for where, item in _json_items(source, format):
        if not isinstance(item, dict):
            raise DataError(f"{where}: expected a JSON object with an id and a labelling, or a pair and its score")
        yield Row(where, {key.lower(): value for key, value in item.items()})


def _json_items(source: Input, format: str) -> Iterable[tuple[str, Any]]:
    if format == "json":
        with source.text() as file:
            text = file.read()
        if text.lstrip().startswith("["):
            return ((f"{source}, item {number}", item) for number, item in enumerate(load_json(text, str(source)), 1))
    lines = ((f"{source}, line {number}", line) for number, line in source.lines() if line.strip())
    return ((where, load_json(line, where)) for where, line in lines)


def _table_rows(grid: cells.Grid) -> Iterator[Row]:
    rows = ((number, row) for number, row in grid.rows() if "".join(row).strip())
    header = next((_keys(row) for _, row in rows if _is_header(row)), None)
    if header is None:
        raise DataError(f"{grid.where}: no column is named `session` or `id`")
    for number, row in rows:
        if _keys(row[:3]) != header[:3]:  # Files that were joined repeat their header.
            values = dict.fromkeys(header, "") | dict(zip(header, map(unescape_cell, row)))
            yield Row(f"{grid.where}, {grid.unit} {number}", values)


def _is_header(row: list[str]) -> bool:
    return len(row) > 1 and not set(ID_KEYS).isdisjoint(_keys(row))


def _keys(row: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]
