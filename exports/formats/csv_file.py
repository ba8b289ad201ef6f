"""A row for each turn, as CSV that Excel opens and `qads import` reads back unchanged."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence

from qads.annotate.disputes import disputed_turns
from qads.dataset.io.output import PathLike, output_file
from qads.dataset.io.spool import second_pass
from qads.dataset.readers.tables.layout import TableLayout, escape_cell
from qads.exports.formats.registry import Tally
from qads.schemas.records import Record, kind_of

Cell = str | float | None


def write_csv(records: Iterable[Record], path: PathLike | None) -> Tally:
    tally = Tally()
    with second_pass(records, layout_of) as (layout, again):
        write_csv_rows(layout.columns, (row for rows in counted_rows(again, layout, tally) for row in rows), path)
    return tally


def layout_of(records: Iterable[Record]) -> TableLayout:
    return TableLayout.of(records, disputed_turns)


def counted_rows(records: Iterable[Record], layout: TableLayout, tally: Tally) -> Iterator[list[list[str]]]:
    for record in records:
        rows = list(layout.rows(record))
        tally.written.update({kind_of(record): 1, "rows": len(rows)})
        yield rows


def write_csv_rows(columns: Sequence[str], rows: Iterable[Sequence[Cell]], path: PathLike | None) -> None:
    with output_file(path) as file:
        # Excel takes CSV for UTF-8 only after a byte-order mark. Quoting everything covers a lone carriage return,
        # and a formula after a semicolon or a tab, where some locales would start a new cell.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([escape_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
