from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli.annotate import shared
from qads.cli.terminal import note, plain

if TYPE_CHECKING:
    from qads.annotate.studio.accounts import Role


@click.command("invite")
@click.option("--role", type=shared.ROLE, default="annotator", show_default=True, help="What the new accounts may do.")
@click.option("--reset", is_flag=True, help="Make all earlier links, of every role, stop working.")
def command(role: Role, reset: bool) -> None:
    """Print a link with which people sign up.

    An annotator fetches tasks and saves their own work. A reviewer also settles disputes. A lead can do everything.

    \b
    Example:
      qads annotate invite
      qads annotate invite --role reviewer
    """
    from qads.annotate.studio.client import Studio

    link = Studio().invite(role, reset=reset)
    click.echo(plain(link))
    if role != "annotator":
        note(f"Anyone who has this link can sign up as a {role}, until you run `qads annotate invite --reset`.")
    if "//127.0.0.1:" in link:
        note("This link works on this machine only. For a team, run `qads annotate serve --host 0.0.0.0`.")
