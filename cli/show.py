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
    from qads.schemas import Record


@click.command("show")
@click.option("--id", "ids", multiple=True, metavar="ID", help="Show this record; may be repeated.")
@click.option("-n", "--limit", type=click.IntRange(0), default=10, show_default=True, metavar="N", help="0 shows all.")
@options.html
@reads_records()
def command(records: Corpus, ids: tuple[str, ...], limit: int, html: str | None) -> None:
    """Show dialogues with their links, or posts with segments.

    Each labelling has a column: Q3 is the question in turn 3, and A3 answers it.

    \b
    Example:
      qads show matched.jsonl -n 3
    """
    from qads.cli.drawing import draw_record
    from qads.dataset.io.progress import no_progress

    chosen = _with_ids(records, set(ids)) if ids else _first(records, limit)
    if html:
        from qads.exports.html.pages import write_records_page

        write_records_page(list(chosen), html)
        note(f"Wrote {html}.")
        return
    with console() as out, no_progress():
        for record in chosen:
            out.print(draw_record(record))


def _first(records: Corpus, limit: int) -> Iterator[Record]:
    stream = iter(records)
    yield from islice(stream, limit or None)
    if next(stream, None):
        note(f"These are the first {limit}; --limit or --id shows others.")


def _with_ids(records: Corpus, wanted: set[str]) -> Iterator[Record]:
    for record in records:
        if record.id in wanted:
            wanted.remove(record.id)
            yield record
        if not wanted:
            return
    raise DataError(f"no record has the id {', '.join(sorted(wanted))}")
