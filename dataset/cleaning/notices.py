"""Lines that a site wrote, or that only ask for payment or a rating. Being frequent never makes a line one."""

import re
import unicodedata
from collections.abc import Iterable

from qads.dataset.cleaning.lexicon import data
from qads.dataset.cleaning.markup import BORDER, texts_holding
from qads.dataset.cleaning.settings import CleanSettings

_DATA = data("notices")
_CUES = [cue.replace(" ", "") for cue in _DATA["cues"]]
_CUE = re.compile("|".join(_CUES))
_WHOLE = re.compile("|".join(_DATA["whole"]))
_PHRASE = re.compile("|".join(_DATA["phrases"]))
_COURTESY = re.compile("|".join(_DATA["courtesies"]))
_WORDS = sorted(set(_DATA["words"].split()), key=lambda word: (-len(word), word))
_SERVICE_WORD = re.compile("|".join(rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in _WORDS))
_ANSWERS = frozenset(_DATA["answers"].split())

_LONGEST_NOTICE = 400
_SPACE_BESIDE_CHINESE = re.compile(r" (?=[^\x00-\x7f])|(?<=[^\x00-\x7f]) ")
_DECORATION = " *-=<>~.!。[]()【】—"
_CLAUSE_END = re.compile(r"[,.。!?;:~]")
_ASKS = re.compile(r"\?|吗|怎么|为什么|\b(why|how)\b")
_UNIT = re.compile(r"[a-z]+|[^\W\d_]")


class Notices:
    """The bundled patterns, unless they are turned off, and the user's own."""

    def __init__(self, settings: CleanSettings) -> None:
        self._bundled = settings.notices
        self._roles = frozenset(settings.notice_roles)
        self._lines = {_squeezed(line) for line in settings.notice_lines} - {""}
        self._patterns = [re.compile(pattern, re.IGNORECASE) for pattern in settings.notice_patterns]
        self._phrases = [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in settings.notice_phrases]

    def suspects(self, texts: list[str], roles: list[str]) -> Iterable[int]:
        """The indices of the texts that are worth sifting."""
        if self._lines or self._patterns or self._phrases or not self._roles.isdisjoint(roles):
            return range(len(texts))
        return sorted(texts_holding(_CUES, "\0".join(texts).replace(" ", "").lower())) if self._bundled else ()

    def sift(self, text: str, role: str | None = None) -> tuple[str, list[str]]:
        """The text without its notices, and those."""
        if text and role in self._roles:
            return "", [text]
        lines = text.split("\n")
        found = [line for line in lines if self._is_notice(line)]
        if found:
            gone = set(found)
            text = "\n".join(line for line in lines if line not in gone).strip()
        for phrase in self._phrases:
            matches = [match for match in phrase.finditer(text) if match[0]]
            found += [match[0] for match in matches]
            for match in reversed(matches):
                text = _without(text, *match.span())
        return text, found

    def _is_notice(self, line: str) -> bool:
        if self._lines and _squeezed(line) in self._lines:
            return True
        if any(
            pattern.search(line) or pattern.search(_SPACE_BESIDE_CHINESE.sub("", line)) for pattern in self._patterns
        ):
            return True
        if not self._bundled or len(line) > _LONGEST_NOTICE or not _CUE.search(line.replace(" ", "").lower()):
            return False
        plain = _SPACE_BESIDE_CHINESE.sub("", " ".join(unicodedata.normalize("NFKC", line).lower().split()))
        return bool(_WHOLE.fullmatch(plain.strip(_DECORATION))) or _only_site_talk(plain)


def without_phrases(clauses: str, phrases: list[str]) -> str:
    """Clauses with BORDERs between them, less the phrases that their post has lost."""
    for phrase in phrases:
        pattern = rf"[\s{BORDER}]*".join(map(re.escape, "".join(phrase.split())))
        for match in reversed(list(re.finditer(pattern, clauses)) if pattern else []):
            clauses = _without(clauses, *match.span())
    return clauses


def _without(text: str, start: int, end: int) -> str:
    """One space is left where the phrase had one on each side."""
    before, after = text[:start], text[end:]
    after = after.lstrip(" ") if before.endswith(" ") else after
    return before + BORDER * text.count(BORDER, start, end) + after


def _only_site_talk(line: str) -> bool:
    """Whether the line has a notice's phrase, and neither advice nor a question beside it."""
    rest, phrases = _PHRASE.subn("\0", line)
    if not phrases or _ASKS.search(line):
        return False
    for clause in _CLAUSE_END.split(_COURTESY.sub("", rest)):
        spare = 3 if "\0" in clause else _weight(clause) // 6
        if clause.strip() in _ANSWERS or _weight(_SERVICE_WORD.sub(" ", clause)) > spare:
            return False
    return True


def _weight(text: str) -> int:
    """How much the text says: one for a Han character, and two for a word."""
    return sum(1 + unit.isascii() for unit in _UNIT.findall(text))


def _squeezed(line: str) -> str:
    return "".join(line.lower().split())
