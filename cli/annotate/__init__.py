"""`qads annotate`, a module for each of its commands."""

import click

from qads.cli.annotate import accounts, invite, pull, push, ratings, serve, status


@click.group("annotate")
def command() -> None:
    """Label sessions or posts in Label Studio.

    Commands talk to the server that `serve` runs, or to the one in LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.

    \b
    Example:
      qads annotate serve chats.jsonl
      qads annotate pull --into chats.jsonl
    """


for module in serve, invite, accounts, push, status, pull, ratings:
    command.add_command(module.command)
