from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import note, several

if TYPE_CHECKING:
    from qads.dataset import Corpus
    from qads.dataset.readers.summary import ImportSummary

_ROLES_SHOWN = 5
_LONG_SESSION = 200  # Turns.


@click.command("import")
@options.output
@reads_records()
def command(records: Corpus, output: str | None) -> None:
    """Convert files of any known format to records.

    IN is a table (CSV, TSV, Excel, Parquet), a transcript, subtitles, chat JSON, an export of WhatsApp, QQ, WeChat,
    Qianniu, JD, Telegram, Slack, Discord, Zendesk or Intercom, or a folder or zip of them. The format and the usual
    column names are recognised. Name other columns with --column, whose fields are session, turn, time, date, role,
    speaker, text, message_id, reply_to, thread, kind, gold, annotators, transcript, id, title, description and answer.

    \b
    Examples:
      qads import chats.csv -o chats.jsonl
      qads import "WhatsApp Chat.zip" --gap 6 -o chats.jsonl
      qads import 问诊.csv --encoding gb18030 --column text=留言 -o chats.jsonl
      qads import support.xlsx --role "Agent*=agent" --role bot=agent -o chats.jsonl
    """
    from qads.dataset import write_records
    from qads.dataset.readers.summary import ImportSummary

    summary = ImportSummary()
    count = write_records(summary.counting(records), output)
    note(f"Wrote {several(count, 'records')}.")
    formats = dict.fromkeys(source.findings.format for source in records.inputs)
    note(f"Read as {', '.join(formats)}: {_counts(summary)}.")
    if cuts := sorted({cut for source in records.inputs for cut in source.findings.cuts}, reverse=True):
        note(f"Cut into sessions {', and '.join(cuts)}.")
    elif summary.most_timed_turns >= _LONG_SESSION and not records.options.gap and set(formats) != {"records"}:
        note(f"The longest session has {summary.most_timed_turns:,} turns; --gap 6 cuts at pauses of 6 hours.")
    for doubt in summary.doubts(records.inputs):
        note(f"Warning: {doubt}")


def _counts(summary: ImportSummary) -> str:
    names = [" ".join(role.split())[:30] for role, _ in summary.roles.most_common(_ROLES_SHOWN)]
    shown = ", ".join(names + ["..."] * (len(summary.roles) > _ROLES_SHOWN))
    sessions = [
        several(summary.sessions, "sessions"),
        several(summary.turns, "turns"),
        f"{several(len(summary.roles), 'roles')} ({shown})",
    ]
    posts = [several(summary.posts, "posts")]
    return ", ".join(sessions * bool(summary.sessions) + posts * bool(summary.posts)) or "nothing"
