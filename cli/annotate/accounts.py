from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.annotate import shared
from qads.cli.terminal import note, print_report

if TYPE_CHECKING:
    from qads.annotate.studio.accounts import Role


@click.command("accounts")
@click.argument("email", required=False)
@click.option("--role", type=shared.ROLE, help="Give the account this role. It also restores a removed account.")
@click.option("--remove", is_flag=True, help="Sign the account out for good. Its work stays.")
@click.option("--new-password", is_flag=True, help="Give the account a random password, and print it.")
@options.as_json
def command(email: str | None, role: Role | None, remove: bool, new_password: bool, as_json: bool) -> None:
    """List the accounts, or change or remove the one with that EMAIL.

    \b
    Example:
      qads annotate accounts
      qads annotate accounts li@example.org --role reviewer
    """
    from qads.annotate.studio.accounts import AccountList
    from qads.annotate.studio.client import Studio

    if role and remove:
        raise click.UsageError("give --role or --remove, not both")
    if bool(email) != bool(role or remove or new_password):
        raise click.UsageError("to change an account, give its EMAIL with --role, --remove or --new-password")
    studio = Studio()
    if not email:
        print_report(AccountList(studio.accounts()), as_json)
        return
    if role:
        studio.set_role(email, role)
        note(f"{email} now has the role {role}.")
    elif remove:
        studio.set_role(email, None)
        note(f"Removed {email}. Their work stays, and --role restores them.")
        note("Their invitation would still make a new account; `qads annotate invite --reset` voids it.")
    if new_password:
        password = studio.reset_password(email)
        note(f"{email} is signed out, and now has this password:")
        click.echo(password)
