from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import print_report

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("stats")
@options.as_json
@options.html
@reads_records()
def command(records: Corpus, as_json: bool, html: str | None) -> None:
    """Count a corpus's turns, questions and links.

    \b
    Example:
      qads stats chats.jsonl
    """
    from qads.dataset import corpus_stats

    stats = corpus_stats(records)
    if html:
        from qads.exports.html.pages import write_stats_page

        write_stats_page(stats, html)
    print_report(stats, as_json)
