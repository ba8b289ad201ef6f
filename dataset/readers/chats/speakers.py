"""Who speaks: the names that are usual for speakers, and one name for each person of a chat."""

import re
import tomllib
from collections import Counter
from importlib.resources import files

_WORDS = tomllib.loads(files(__package__).joinpath("data/speakers.toml").read_text(encoding="utf-8"))
_ENGLISH, _ENDINGS, _BEGINNINGS = ("|".join(_WORDS[key]) for key in ("words", "endings", "beginnings"))
_USUAL = re.compile(
    rf"^(\S+ )?({_ENGLISH})(?![a-z])\S*( \S+)?$|^.{{0,4}}({_ENDINGS})[ _#-]?[a-z]?\d*([(（].*)?$|^({_BEGINNINGS})", re.I
)
_HEADINGS = frozenset(_WORDS["headings"])
_SYSTEM = frozenset(_WORDS["system"])

BEFORE_USUAL_SPEAKER = re.compile(rf"(?<=[\s。？！?!.|;；])(?=(?:{_ENGLISH}|{_ENDINGS})[:：])", re.IGNORECASE)
ALTERNATING = "A", "B"  # The roles of a corpus that names none.


def is_usual_speaker(name: str) -> bool:
    return bool(_USUAL.search(name))


def is_never_a_speaker(name: str) -> bool:
    return name.lower() in _HEADINGS


def is_system(name: str) -> bool:
    return name.strip().lower() in _SYSTEM


class Speakers:
    """An account keeps its first name when it is renamed, and two accounts with one name are told apart."""

    def __init__(self) -> None:
        self.of_account: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._namesakes: Counter[str] = Counter()

    def has_spoken(self, name: str) -> bool:
        return name.casefold() in self._spellings or name in self._namesakes

    def name(self, written: str, account: str = "") -> str:
        if not account:
            return self._spellings.setdefault(written.casefold(), written or "unknown")
        if account not in self.of_account:
            name = written or account
            self._namesakes[name] += 1
            self.of_account[account] = name if self._namesakes[name] == 1 else f"{name} ({self._namesakes[name]})"
        return self.of_account[account]
