"""The `roles` option: speakers put on sides, so that two agents and a bot are one."""

import logging
import re
from collections.abc import Mapping

from qads.dataset.io.input import Entry
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

log = logging.getLogger(__name__)


def role_for(name: str, roles: Mapping[str, str]) -> str | None:
    return roles[key] if (key := _key_for([name], roles)) is not None else None


class Sides:
    """Gives turns their roles, keeping the old name as `speaker`, and notices a name that no turn had."""

    def __init__(self, roles: Mapping[str, str]) -> None:
        self._roles = roles
        self._keys: dict[tuple[str, ...], str | None] = {}

    def assign(self, entry: Entry) -> Entry:
        try:
            record = load_json(entry.data, entry.where) if isinstance(entry.data, str) else entry.data
        except DataError as error:
            return Entry(entry.where, error)
        if not isinstance(record, dict):
            return entry
        turns = record.get("turns")
        for turn in turns if isinstance(turns, list) else ():
            if not isinstance(turn, dict):
                continue
            names = tuple(str(turn[field]) for field in ("speaker", "role") if turn.get(field) is not None)
            if names not in self._keys:
                self._keys[names] = _key_for(list(names), self._roles)
            if (key := self._keys[names]) is not None and (role := self._roles[key].strip()) != turn.get("role"):
                turn |= {"role": role, "speaker": names[0]}
        return Entry(entry.where, record)

    def warn_of_unused(self) -> None:
        for key in self._roles:
            if key not in self._keys.values():
                log.warning("--role %s=%s changed nothing: no turn has that speaker or role", key, self._roles[key])


def _key_for(names: list[str], roles: Mapping[str, str]) -> str | None:
    """A whole name wins over a pattern with `*`, and a longer pattern over a shorter. Letter case does not count."""
    for name in names:
        for key in roles:
            if key.strip().casefold() == name.casefold():
                return key
    for key in sorted((key for key in roles if "*" in key), key=len, reverse=True):
        pattern = ".*".join(map(re.escape, key.strip().split("*")))
        if any(re.fullmatch(pattern, name, re.IGNORECASE | re.DOTALL) for name in names):
            return key
    return None
