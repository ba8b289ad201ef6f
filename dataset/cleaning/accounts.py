"""Account names to pseudonyms: the same for a name wherever it stands, and different for different names."""

import hashlib
import re
import string
import tomllib
from collections import Counter
from functools import lru_cache
from importlib.resources import files
from typing import Any

from qads.dataset.cleaning.pii import PLACEHOLDER
from qads.dataset.cleaning.settings import CleanSettings
from qads.schemas.records import Record, Session

_DATA = tomllib.loads((files("qads.dataset.cleaning") / "data/names.toml").read_text("utf-8"))
_SIDES = frozenset(_DATA["sides"].split())
_WORDS = frozenset(_DATA["words"].split()) | _SIDES

# The `meta` fields, of a record or a turn, that hold an account's name.
_NAME_FIELDS = ("author", "username", "recipient", "to")
# Letters only, so that no pseudonym looks like a number to be masked.
_PSEUDONYM = re.compile("user_[a-z]{9}")
_SIDE_NUMBER = re.compile(r"[ _-]|(?<!\d)\d{1,2}$| [a-z]$")
_MADE_BY_CLEAN = f"{PLACEHOLDER.pattern}|{_PSEUDONYM.pattern}"


class Accounts:
    """The account names of one record."""

    def __init__(self, record: Record, settings: CleanSettings) -> None:
        names = sorted(_names(record)) if settings.pseudonyms else []
        self.pseudonyms = {
            name: _pseudonym(name, settings.salt)
            for name in names
            if _is_account(name) and name not in settings.keep_names
        }

    def rename(self, record: Record, counts: Counter[str]) -> None:
        """Change roles, speakers and `meta` in place. Roles that differed still differ, so links stay valid."""
        counts["account"] += len(self.pseudonyms)
        record.meta = self._in_meta(record.meta)
        for turn in record.turns if isinstance(record, Session) else ():
            turn.role = self.pseudonyms.get(turn.role, turn.role)
            turn.speaker = turn.speaker and self.pseudonyms.get(turn.speaker, turn.speaker)
            turn.meta = turn.meta and self._in_meta(turn.meta)

    def replace_mentions(self, texts: list[str], counts: Counter[str]) -> list[str]:
        lowered = "\n".join(texts).lower() if self.pseudonyms else ""
        present = sorted((name for name in self.pseudonyms if name.lower() in lowered), key=len, reverse=True)
        if not present:
            return texts

        def replace(match: re.Match[str]) -> str:
            if not match.lastindex:
                return match[0]
            counts["mention"] += 1
            return self.pseudonyms.get(match[0]) or self.pseudonyms[present[match.lastindex - 1]]

        pattern = re.compile("|".join([_MADE_BY_CLEAN, *(f"(?i:({_mention(name)}))" for name in present)]))
        return [pattern.sub(replace, text) for text in texts]

    def _in_meta(self, meta: dict[str, Any]) -> dict[str, Any]:
        return meta | {key: self.pseudonyms.get(name, name) for key, name in _named_fields(meta)}


def _names(record: Record) -> set[str]:
    turns = record.turns if isinstance(record, Session) else []
    metas = filter(None, [record.meta, *[turn.meta for turn in turns]])
    # A role with another name as its speaker is a side, whatever it is called.
    return {turn.speaker or turn.role for turn in turns} | {name for meta in metas for _, name in _named_fields(meta)}


def _named_fields(meta: dict[str, Any]) -> list[tuple[str, str]]:
    return [(key, meta[key]) for key in _NAME_FIELDS if isinstance(meta.get(key), str)]


@lru_cache(4096)
def _is_account(name: str) -> bool:
    side = _SIDE_NUMBER.sub("", name.lower())
    return len(side) > 1 and side not in _SIDES and not _PSEUDONYM.fullmatch(name)


def _pseudonym(name: str, salt: str) -> str:
    digest = hashlib.blake2b(f"{salt}\0{name}".encode(), digest_size=9).digest()
    return "user_" + "".join(string.ascii_lowercase[byte % 26] for byte in digest)


def _mention(name: str) -> str:
    """The pattern of a name in text. One that may be a word or a dose counts only after @, or as an address."""
    escaped, edge = re.escape(name), "[a-z0-9_]"
    before, after = (f"(?<!{edge})" if name[0].isascii() else ""), (f"(?!{edge})" if name[-1].isascii() else "")
    if name.isdigit() and len(name) < 6:
        return f"(?<=@){escaped}{after}"
    if name.lower() in _WORDS or (name.isascii() and len(name) < 3):
        return rf"(?<=@){escaped}{after}|(?<![^\n]){escaped}(?= ?[:：])"
    return before + escaped + after
