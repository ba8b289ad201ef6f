from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import console, note
from qads.schemas.errors import DataError

if TYPE_CHECKING:
    from qads.dataset import Corpus
    from qads.dataset.io.input import Entry
    from qads.dataset.readers.corpus import Reading
    from qads.schemas import Record


@click.command("show")
@click.option("--id", "ids", multiple=True, metavar="ID", help="Show this record; may be repeated.")
@click.option("-n", "--limit", type=click.IntRange(0), default=10, show_default=True, metavar="N", help="0 shows all.")
@options.html
@reads_records()
def command(records: Corpus, ids: tuple[str, ...], limit: int, html: str | None) -> None:
    """Show dialogues with their links, or posts with segments.

    Each labelling has a column: Q3 is the question in turn 3, A3 answers it, and Q5 A3 does both.

    \b
    Example:
      qads show matched.jsonl -n 3
    """
    from qads.cli.drawing import draw_record
    from qads.dataset.io.progress import no_progress

    reading = records.reading()
    entries = reading.entries()
    chosen = _with_ids(records, set(ids)) if ids else islice(_checked(entries, reading), limit or None)
    if html:
        from qads.exports.html.pages import write_records_page

        shown = list(chosen)
        left_out = 0 if ids else sum(1 for _ in entries)
        write_records_page(shown, html, left_out)
        some = f", with the first {limit:,} of {limit + left_out:,} records; --limit 0 shows all" if left_out else ""
        note(f"Wrote {html}{some}.")
        return
    with console() as out, no_progress():
        for record in chosen:
            out.print(draw_record(record))
        if not ids and next(entries, None):
            note(f"These are the first {limit}; --limit or --id shows others.")


def _checked(entries: Iterator[Entry], reading: Reading) -> Iterator[Record]:
    """Those that are not shown need only be counted, so they are never parsed."""
    from qads.dataset.readers.corpus import check_entry

    for entry in entries:
        record = check_entry(entry)
        if reading.admit(entry.where, record if isinstance(record, DataError) else record.id):
            assert not isinstance(record, DataError)
            yield record


def _with_ids(records: Corpus, wanted: set[str]) -> Iterator[Record]:
    for record in records:
        if record.id in wanted:
            wanted.remove(record.id)
            yield record
        if not wanted:
            return
    raise DataError(f"no record has the id {', '.join(sorted(wanted))}")
