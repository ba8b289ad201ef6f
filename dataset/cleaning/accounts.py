"""Account names to pseudonyms: the same for a name wherever it stands, and different for different names."""

import hashlib
import re
import string
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from qads.dataset.cleaning.lexicon import word_list
from qads.dataset.cleaning.links import find_links, is_whole_value, link_at
from qads.dataset.cleaning.mentions import Mention, is_distinctive, lowercase, mentions_of
from qads.dataset.cleaning.pii.kinds import MADE_BY_CLEAN
from qads.dataset.cleaning.pii.masking import holds_detail
from qads.dataset.cleaning.settings import CleanSettings
from qads.dataset.duplicates.minhash import whole_text
from qads.schemas.records import Record, Session

_SIDES, _STAFF = word_list("names", "sides"), word_list("names", "staff")
_SIDE_NUMBER = re.compile(r"[ _-]|(?<!\d)\d{1,2}$| [a-z]$")


class Accounts:
    """The account names of one record: those who speak in it, and those that its `meta` names."""

    def __init__(self, record: Record, named_in_meta: Iterable[str], settings: CleanSettings) -> None:
        turns = record.turns if isinstance(record, Session) else ()
        people = frozenset([(turn.role, turn.speaker) for turn in turns])
        self.pseudonyms = _pseudonyms(people, frozenset(named_in_meta), settings)
        self._people = people
        self._text = whole_text(record).replace("\1", "\n") if self.pseudonyms else ""
        self._mentions_by_name: dict[str, list[Mention]] = {}

    def rename(self, session: Session) -> None:
        """Change roles and speakers in place. Roles that differed still differ, so links stay valid."""
        for turn in session.turns:
            if turn.role in self.pseudonyms:
                turn.role = self.pseudonyms[turn.role]
            if turn.speaker in self.pseudonyms:
                turn.speaker = self.pseudonyms[turn.speaker]

    def replace_mentions(self, texts: list[str], counts: Counter[str]) -> list[str]:
        names = self._names_in("\n".join(texts)) if self.pseudonyms else []
        mentions = [(name, mention) for name in names for mention in self._mentions(name)]
        # Whole names come before the first or last name of another.
        mentions.sort(key=lambda pair: pair[0] != pair[1].word)
        return [self._replaced(text, mentions, counts) for text in texts] if mentions else texts

    def distinctive_in(self, text: str) -> list[str]:
        """The names in an id or a key that cannot be anything else, longest first."""
        names = [name for name in self._names_in(text) if name.lower() in text.lower()]
        return [name for name in names if self._mentions(name) and is_distinctive(name)]

    def _replaced(self, text: str, mentions: list[tuple[str, Mention]], counts: Counter[str]) -> str:
        lowered = lowercase(text)
        found = [(*span, name) for name, mention in mentions for span in mention.spans(text, lowered)]
        if not found:
            return text
        links, taken, kept = find_links(text), bytearray(len(text)), []
        for match in MADE_BY_CLEAN.finditer(text):
            taken[match.start() : match.end()] = b"\1" * len(match[0])
        for start, end, name in found:
            link = link_at(links, start)
            if not any(taken[start:end]) and (link is None or is_whole_value(text, link, start, end)):
                taken[start:end] = b"\1" * (end - start)
                kept.append((start, end, self.pseudonyms.get(text[start:end]) or self.pseudonyms[name]))
        for start, end, replacement in sorted(kept, reverse=True):
            text = text[:start] + replacement + text[end:]
        counts["mention"] += len(kept)
        return text

    def _names_in(self, text: str) -> list[str]:
        lowered = text.lower()
        present = (name for name in self.pseudonyms if any(part in lowered for part in _parts(name)))
        return sorted(present, key=len, reverse=True)

    def _mentions(self, name: str) -> list[Mention]:
        if name not in self._mentions_by_name:
            staff = any(speaker == name and _side(role) in _STAFF for role, speaker in self._people)
            self._mentions_by_name[name] = mentions_of(name, self._text, staff=staff)
        return self._mentions_by_name[name]


@lru_cache(256)
def _pseudonyms(
    people: frozenset[tuple[str, str | None]], named_in_meta: frozenset[str], settings: CleanSettings
) -> dict[str, str]:
    # A role with another name as its speaker is a side, whatever it is called.
    names = {speaker or role for role, speaker in people} | named_in_meta
    return {
        name: pseudonym(name, settings.salt)
        for name in sorted(names.union(role for role, _ in people).difference(settings.keep_names))
        if (settings.pseudonyms and name in names and _is_account(name)) or holds_detail(name, "", settings.fixed_kinds)
    }


def keeps_its_name(role: str, settings: CleanSettings) -> bool:
    """For a role that has no speakers."""
    return not _pseudonyms(frozenset([(role, None)]), frozenset(), settings)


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
    return (len(side) > 1 or not side.isascii()) and side not in _SIDES and not MADE_BY_CLEAN.fullmatch(name)
