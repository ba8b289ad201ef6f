from __future__ import annotations

import signal
import sys
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from qads.cli.annotate import shared
from qads.cli.inputs import reads_records
from qads.cli.terminal import note

if TYPE_CHECKING:
    from collections.abc import Iterator

    from qads.annotate.studio.client import Studio
    from qads.dataset import Corpus
    from qads.dataset.language import Language


@click.command("serve")
@shared.project
@shared.overlap
@shared.language
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on; 0.0.0.0 for a network.")
@click.option("--port", type=click.IntRange(1, 65535), default=8089, metavar="N", show_default=True, help="Port.")
@click.option("--public-url", metavar="URL", help="The address that annotators use, if there is a proxy in front.")
@click.option(
    "--stock-form",
    is_flag=True,
    help="Label in Label Studio's own form. This turns roles off: any account can read, export or delete everything.",
)
@reads_records(required=False)
def command(
    records: Corpus | None,
    project: str | None,
    overlap: int,
    language: Language | None,
    host: str,
    port: int,
    public_url: str | None,
    stock_form: bool,
) -> None:
    """Run a local Label Studio with the labelling page, and load IN into it.

    Its accounts and work are kept between runs, in QADS_STUDIO_DIR if that is set. Ctrl-C stops it.

    \b
    Example:
      qads annotate serve chats.jsonl --overlap 3
    """
    from qads.annotate.campaign.push import push
    from qads.annotate.studio.server import check_installed, serve

    check_installed()
    loaded = None if records is None else list(records)  # A fault in the file is better told before the long start.
    note("Starting Label Studio. The first start takes about a minute.")
    with _until_stopped(), serve(host=host, port=port, public_url=public_url, stock_form=stock_form) as running:
        account, studio = running.credentials, running.studio
        link = account.public_url if stock_form else studio.page_link()
        if loaded is not None:
            result = push(loaded, project=project, overlap=overlap, language=language, studio=studio)
            shared.tell_pushed(result)
            link = result.link or link
        _tell_rights(studio)
        password = f", password {account.password}" if sys.stderr.isatty() else ""  # Never into a log.
        note(f"Log in as {account.email}{password}. The password is kept in {running.credentials_file}")
        way_in = ', open the project and press "Label All Tasks"' if stock_form else ""
        note(f"Annotators sign up by the link that `qads annotate invite` prints{way_in}.")
        note("Ctrl-C stops the server. To start labelling yourself, open:")
        click.echo(f"{link}?labeling=1" if link.endswith("/data") else link)
        running.wait()
    note("Stopped Label Studio. The work is kept for its next start.")


def _tell_rights(studio: Studio) -> None:
    if not studio.has_roles:
        note("Warning: --stock-form turns roles off, so any account can read, export or delete everything.")
    elif earlier := [account.email for account in studio.accounts() if account.from_before_roles]:
        note(
            f"Warning: accounts made before there were roles keep all their rights, as leads: {', '.join(earlier)}. "
            "Give each its role with `qads annotate accounts EMAIL --role annotator`."
        )


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Ctrl-C ends the block quietly. So do `kill` and a closed terminal, which would leave the server running."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signals.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in signals}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
