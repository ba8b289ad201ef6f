"""Flat JSON objects, one for each turn, chat or post, read as the rows of a table."""

import json
from collections.abc import Iterable, Iterator

from qads.dataset.io.input import Entry, Input
from qads.dataset.io.spool import spooling
from qads.dataset.readers.json_files import Item
from qads.dataset.readers.tables import reader as tables
from qads.dataset.readers.tables.cells import Grid, Row, cell_text
from qads.dataset.readers.tables.header import Sheet
from qads.schemas.errors import DataError


def read_items(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    columns: dict[str, None] = {}
    faults: list[Entry] = []
    unit = "line"

    def lines() -> Iterator[bytes]:
        nonlocal unit
        for where, item in items:
            if isinstance(item, dict):
                unit, number = where.split()[-2:]
                columns.update(dict.fromkeys(item))
                yield json.dumps([int(number), {key: cell_text(value) for key, value in item.items()}]).encode()
            else:
                error = item if isinstance(item, DataError) else DataError(f"{where}: expected a JSON object")
                faults.append(Entry(where, error))

    def rows() -> Iterator[Row]:
        for number, cells in map(json.loads, map(spool.line, range(len(spool)))):
            yield number, [cells.get(key, "") for key in columns]

    with spooling() as spool:
        spool.extend(lines())
        yield from faults
        yield from tables.read_entries([Sheet(Grid(str(source), unit, rows), list(columns), 0, True)], source)
