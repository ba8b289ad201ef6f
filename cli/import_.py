from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("import")
@options.output
@reads_records()
def command(records: Corpus, output: str | None) -> None:
    """Convert files of any known format to records.

    \b
    Example:
      qads import chats.csv -o chats.jsonl
    """
    from qads.dataset import write_records

    note(f"Wrote {write_records(records, output):,} records.")
