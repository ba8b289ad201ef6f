from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from qads.cli.build_pairs import max_distance, no_history
from qads.cli.inputs import reads_records
from qads.cli.terminal import note
from qads.exports.formats.registry import FORMATS, export

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("export")
@click.option("--to", required=True, type=click.Choice(list(FORMATS), case_sensitive=False), help="Format to write.")
@click.option("-o", "--output", metavar="OUT", help="File to write, or folder for hf. [default: standard output]")
@click.option("--asker", metavar="ROLE", help="qa: keep only this role's questions. chat: the role that is the user.")
@click.option("--min-score", type=click.FloatRange(0, 1), metavar="P", help="qa: leave out less certain predictions.")
@click.option("--keep-unanswered", is_flag=True, default=None, help="qa: give unanswered questions a row too.")
@click.option("--no-rituals", is_flag=True, help='qa: leave out questions such as "Anything else?".')
@click.option("--meta", multiple=True, metavar="FIELD", help="qa: add this field of meta as a column; may be repeated.")
@click.option("--no-id", is_flag=True, help="chat: write only `messages`, as OpenAI's fine-tuning takes them.")
@no_history
@max_distance
@reads_records()
def command(
    records: Corpus, to: str, output: str | None, no_history: bool, no_id: bool, no_rituals: bool, **options: Any
) -> None:
    """Write records in another tool's format.

    \b
    qa        a row for each question, with its answers: .jsonl, .csv, .xlsx or .parquet
    chat      `messages` JSON Lines, for fine-tuning
    csv       a row for each turn, which imports back unchanged
    xlsx      the same, as a workbook
    hf        a folder for datasets.load_dataset: sessions, pairs and Q-A rows
    jia       the session and pair files of Jia et al. (2020)
    segments  a row for each segment of a post: .jsonl, .csv or .xlsx

    Labels come from gold where there is any, and else from the prediction.

    \b
    Example:
      qads export matched.jsonl --to qa --no-rituals --meta product -o questions.xlsx
    """
    given = {name: value for name, value in options.items() if value not in (None, ())}
    given |= {name: False for name, off in [("history", no_history), ("ids", no_id), ("rituals", no_rituals)] if off}
    note(str(export(records, output, to=to, **given)))
