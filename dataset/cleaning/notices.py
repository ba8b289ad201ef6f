"""Lines that a site wrote, or that only ask for payment or a rating. Being frequent never makes a line one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from qads.dataset.cleaning.lexicon import any_of, data, word_list
from qads.dataset.cleaning.markup import BORDER
from qads.dataset.cleaning.screening import Keywords
from qads.dataset.cleaning.settings import CleanSettings

_DATA = data("notices")
_CUES = Keywords(_DATA["cues"])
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
        return sorted(_CUES.texts_with(texts)) if self._bundled else ()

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
        return self._bundled and len(line) <= _LONGEST_NOTICE and _is_bundled_notice(line)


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


@lru_cache(4096)
def _is_bundled_notice(line: str) -> bool:
    plain = _SPACE_BESIDE_CHINESE.sub("", " ".join(unicodedata.normalize("NFKC", line).lower().split()))
    cues, bare = [cue for cue in _DATA["cues"] if cue in plain], plain.strip(_DECORATION)
    if any(pattern.fullmatch(bare) for cue in cues for pattern in _patterns("whole", cue)):
        return True
    phrases = dict.fromkeys(pattern for cue in cues for pattern in _patterns("phrases", cue))
    spans = [match.span() for pattern in phrases for match in pattern.finditer(plain)]
    return bool(spans) and not _ASKS.search(plain) and _only_site_talk(plain, spans)


@cache
def _patterns(key: str, cue: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in _DATA[key] if cue in pattern]


def _only_site_talk(line: str, phrases: list[tuple[int, int]]) -> bool:
    """Whether no advice stands beside those phrases of a notice."""
    for start, end in phrases:
        line = line[:start] + "\0" * (end - start) + line[end:]
    courtesy, service_word = _fillers()
    for clause in _CLAUSE_END.split(courtesy.sub(lambda match: "\0" * ("\0" in match[0]), line)):
        spare = 3 if "\0" in clause else _weight(clause) // 6
        if clause.strip() in _ANSWERS or _weight(service_word.sub(" ", clause)) > spare:
            return False
    return True


@cache
def _fillers() -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = word_list("notices", "words")
    english, chinese = (any_of(word for word in words if word.isascii() == wanted) for wanted in (True, False))
    return re.compile("|".join(_DATA["courtesies"])), re.compile(f"(?<![a-z]){english}(?![a-z])|{chinese}")


def _weight(text: str) -> int:
    """How much the text says: one for a Han character, and two for a word."""
    return sum(1 + unit.isascii() for unit in _UNIT.findall(text))


def _squeezed(line: str) -> str:
    return "".join(line.lower().split())
