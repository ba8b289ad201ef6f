from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("import")
@options.output
@reads_records()
def command(records: Corpus, output: str | None) -> None:
    """Convert files of any known format to records.

    IN is a table (CSV, TSV, Excel, Parquet) with a row for each turn, chat or post; a transcript (.txt); chat JSON;
    or a folder of them. Usual column names are recognised. Name others with --column, whose fields are session, turn,
    time, date, role, speaker, text, gold, annotators, transcript, id, title and description.

    \b
    Examples:
      qads import chats.csv -o chats.jsonl
      qads import 问诊.csv --encoding gb18030 --column text=留言 -o chats.jsonl
      qads import support.xlsx --role "Agent*=agent" --role bot=agent -o chats.jsonl
    """
    from qads.dataset import write_records

    count = write_records(records, output)
    note(f"Wrote {several(count, 'records')}.")
