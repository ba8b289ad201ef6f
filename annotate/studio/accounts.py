"""Accounts and their roles, as the server and the client both know them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from qads.dataset.io.reports import Table

Role = Literal["annotator", "reviewer", "lead"]
ROLES: tuple[Role, ...] = get_args(Role)


class Account(NamedTuple):
    email: str
    role: Role | None  # None once it has been removed.
    owner: bool
    from_before_roles: bool  # It is a lead only because it was made when every account had all rights.


@dataclass(frozen=True)
class AccountList:
    accounts: list[Account]

    def to_json(self) -> dict[str, Any]:
        return {"accounts": [account._asdict() for account in self.accounts]}

    def tables(self) -> list[Table]:
        rows = [[account.email, account.role or "removed", _remark(account)] for account in self.accounts]
        return [Table("Accounts", ["E-mail", "Role", ""], rows)]


def _remark(account: Account) -> str:
    return "owner" if account.owner else "made before there were roles" if account.from_before_roles else ""
