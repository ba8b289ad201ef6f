"""The people of a JSON export: their records, in a file of users or inside a chat, by account."""

from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from qads.dataset.io.input import Input
from qads.dataset.readers.chats.queries import MISFIT, as_text, search
from qads.dataset.readers.chats.recipes import UserQueries
from qads.dataset.readers.json_files import items_of
from qads.schemas.errors import DataError


class Users(NamedTuple):
    queries: UserQueries | None
    records: Mapping[str, Any]

    @classmethod
    def beside(cls, source: Input, queries: UserQueries | None) -> "Users":
        """Those in the export's own file of users, which is read once for all its channels."""
        users = cls(queries, {})
        for file in source.nearby(queries.files if queries else []):
            if str(file) not in source.shared:
                source.shared[str(file)] = users._in_file(file)
            users = users._with(source.shared[str(file)])
        return users

    def with_those_in(self, chat: Any) -> "Users":
        return self._with(self.those_in(chat))

    def those_in(self, value: Any) -> dict[str, Any]:
        return self._by_account(search(self.queries.each, value) or []) if self.queries else {}

    def name(self, account: str) -> str:
        record = self.records.get(account)
        return as_text(search(self.queries.name, record)).strip() if self.queries and record else ""

    def _with(self, records: dict[str, Any]) -> "Users":
        return self._replace(records=ChainMap(records, self.records)) if records else self  # type: ignore[arg-type]

    def _in_file(self, file: Input) -> dict[str, Any]:
        records: dict[str, Any] = {}
        for _, item in items_of(file):
            if isinstance(item, DataError):
                raise item
            with suppress(*MISFIT):
                records |= self.those_in(item) or self._by_account([item])
        return records

    def _by_account(self, records: list[Any]) -> dict[str, Any]:
        query = self.queries and self.queries.id
        return {account: record for record in records if (account := as_text(search(query, record)))}
