"""Tables that qads wrote: a spreadsheet, to which people may have added columns, or Parquet's nested records."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from qads.dataset.io.input import Entry
from qads.dataset.readers.json_files import convert_each
from qads.dataset.readers.tables.grouping import Group
from qads.dataset.readers.tables.header import Sheet
from qads.dataset.readers.tables.layout import ANNOTATOR, is_own_column, record_of, unescape_cell
from qads.dataset.readers.tables.ordering import by_number
from qads.dataset.readers.tables.turns import TurnTable
from qads.schemas.errors import DataError


class ExportedTable:
    def __init__(self, sheet: Sheet, chosen: Mapping[str, str]) -> None:
        # An annotator's name, after the colon, keeps its letter case.
        parts = [title.partition(":") for title in sheet.columns]
        names = [kind.lower() + colon + name for kind, colon, name in parts]
        own = {f"own {name}": i for i, name in enumerate(names) if is_own_column(name)}
        added = TurnTable(sheet, own, chosen)
        self._columns = [ANNOTATOR + added.labels[i] if i in added.labels else name for i, name in enumerate(names)]
        self._others = added.others
        self._escaped = sheet.grid.unit == "line"

    def record(self, group: Group, where: str) -> dict[str, Any]:
        table = [list(map(unescape_cell, cells)) if self._escaped else cells for _, _, cells in group.rows]
        rows = [dict(zip(self._columns, cells)) for cells in table]
        order = by_number([(sheet.at(n), row.get("turn", "")) for (sheet, n, _), row in zip(group.rows, rows)])
        try:
            record = record_of([rows[i] for i in order], where)
            for part, i in zip(record.get("turns", [record]), order):
                if added := {name: cell for column, name in self._others.items() if (cell := table[i][column].strip())}:
                    part["meta"] = part.get("meta", {}) | added
        except (AttributeError, LookupError, TypeError):
            raise DataError(f"{where}: its cells in the qads column are damaged; empty them, or export again") from None
        return {"id": rows[0].get("session", rows[0].get("id")) or group.id, **record}


def read_nested(sheet: Sheet) -> Iterator[Entry]:
    rows = ((sheet.at(number), dict(zip(sheet.columns, cells))) for number, cells in sheet.raw_rows())
    return convert_each(rows, _nested_record, "a record as `qads export --to hf` writes it")


def _nested_record(row: dict[str, str], where: str) -> dict[str, Any]:
    plain = "id", "title", "description", "meta"
    return _part(
        {key: cell if key in plain else json.loads(cell, object_hook=_part) for key, cell in row.items() if cell}
    )


def _part(fields: dict[str, Any]) -> dict[str, Any]:
    """Parquet has a null for each field that is absent, and each `meta` as JSON text."""
    return {key: json.loads(value) if key == "meta" else value for key, value in fields.items() if value is not None}
