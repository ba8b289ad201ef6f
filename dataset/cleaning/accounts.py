"""Account names to pseudonyms: the same for a name wherever it stands, and different for different names."""

import hashlib
import re
import string
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial

from qads.dataset.cleaning.lexicon import word_list
from qads.dataset.cleaning.links import Link, find_links, is_whole_value, link_at
from qads.dataset.cleaning.pii.kinds import PLACEHOLDER, PSEUDONYM
from qads.dataset.cleaning.pii.masking import holds_detail
from qads.dataset.cleaning.settings import CleanSettings
from qads.dataset.duplicates.minhash import whole_text
from qads.schemas.records import Record, Session

_SIDES, _STAFF = word_list("names", "sides"), word_list("names", "staff")
_SIDE_NUMBER = re.compile(r"[ _-]|(?<!\d)\d{1,2}$| [a-z]$")
_MADE_BY_CLEAN = f"{PLACEHOLDER.pattern}|{PSEUDONYM.pattern}"


class Accounts:
    """The account names of one record: those who speak in it, and those that its `meta` names."""

    def __init__(self, record: Record, named_in_meta: Iterable[str], settings: CleanSettings) -> None:
        people = {(turn.role, turn.speaker) for turn in record.turns} if isinstance(record, Session) else set()
        # A role with another name as its speaker is a side, whatever it is called.
        names = {speaker or role for role, speaker in people}.union(named_in_meta)
        kept, kinds = set(settings.keep_names), settings.fixed_kinds
        self.pseudonyms = {
            name: pseudonym(name, settings.salt)
            for name in sorted(names.union(role for role, _ in people) - kept)
            if (settings.pseudonyms and name in names and _is_account(name)) or holds_detail(name, "", kinds)
        }
        self._staff = {speaker for role, speaker in people if speaker and _side(role) in _STAFF}
        self._text = whole_text(record).replace("\1", "\n") if self.pseudonyms else ""
        self._patterns: dict[str, list[str]] = {}

    def rename(self, session: Session) -> None:
        """Change roles and speakers in place. Roles that differed still differ, so links stay valid."""
        for turn in session.turns:
            if turn.role in self.pseudonyms:
                turn.role = self.pseudonyms[turn.role]
            if turn.speaker in self.pseudonyms:
                turn.speaker = self.pseudonyms[turn.speaker]

    def replace_mentions(self, texts: list[str], counts: Counter[str]) -> list[str]:
        if not self.pseudonyms:
            return texts
        names = self._names_in("\n".join(texts))
        groups = [(name, pattern) for name in names for pattern in self._mentions(name)]
        if not groups:
            return texts
        # Whole names come before the first or last name of another.
        groups.sort(key=lambda group: group[1] != self._mentions(group[0])[0])

        def replace(links: list[Link], match: re.Match[str]) -> str:
            link = link_at(links, match.start())
            if not match.lastindex or (link and not is_whole_value(match.string, link, *match.span())):
                return match[0]
            counts["mention"] += 1
            return self.pseudonyms.get(match[0]) or self.pseudonyms[groups[match.lastindex - 1][0]]

        pattern = re.compile("|".join([_MADE_BY_CLEAN, *(f"(?i:({pattern}))" for _, pattern in groups)]))
        return [
            pattern.sub(partial(replace, find_links(text)), text) if pattern.search(text) else text for text in texts
        ]

    def distinctive_in(self, text: str) -> list[str]:
        """The names in an id or a key that cannot be anything else, longest first."""
        names = [name for name in self._names_in(text) if name.lower() in text.lower()]
        if not names:
            return []
        from qads.dataset.cleaning.mentions import is_distinctive

        return [name for name in names if self._mentions(name) and is_distinctive(name)]

    def _names_in(self, text: str) -> list[str]:
        lowered = text.lower()
        present = (name for name in self.pseudonyms if any(part in lowered for part in _parts(name)))
        return sorted(present, key=len, reverse=True)

    def _mentions(self, name: str) -> list[str]:
        from qads.dataset.cleaning.mentions import patterns_for  # Its word lists are seldom needed.

        if name not in self._patterns:
            self._patterns[name] = patterns_for(name, self._text, staff=name in self._staff)
        return self._patterns[name]


def pseudonym(name: str, salt: str) -> str:
    digest = hashlib.blake2b(f"{salt}\0{name}".encode(errors="replace"), digest_size=9).digest()
    return "user_" + "".join(string.ascii_lowercase[byte % 26] for byte in digest)


@lru_cache(4096)
def _parts(name: str) -> list[str]:
    return [part for part in name.lower().split() if len(part) > 2] or [name.lower()]


@lru_cache(4096)
def _side(name: str) -> str:
    return _SIDE_NUMBER.sub("", name.lower())


def _is_account(name: str) -> bool:
    side = _side(name)
    return (len(side) > 1 or not side.isascii()) and side not in _SIDES and not re.fullmatch(_MADE_BY_CLEAN, name)
