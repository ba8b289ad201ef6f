"""Where an account's name in running text means that person, and not a brand or an ordinary word."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from qads.dataset.cleaning.lexicon import chinese_entry, data, english_frequency, word_list
from qads.dataset.cleaning.pii import chinese_names, english_names

_BRANDS, _WORDS, _GIVEN_WORDS = (word_list("names", key) for key in ("brands", "words", "ambiguous"))
_MONTHS = "april", "may", "june", "august"
_BUSINESS = re.compile(data("names")["business"])
_FIRST_WORD = re.compile(r"[a-z]?[A-Z]?[a-z]+")
_HANDLE = re.compile(r"[\d_]")
_IN_A_WORD = re.compile("[a-z0-9_À-ɏ]")
_FIRST_WIDE = "⺀"
_REACH = 16


class _Around(NamedTuple):
    """Words of which one stands just before a name, or just after it."""

    before: re.Pattern[str]
    after: re.Pattern[str]

    @classmethod
    def of(cls, before: str, after: str = "(?!)") -> "_Around":
        return cls(re.compile(rf"(?:{before})\Z", re.IGNORECASE), re.compile(after, re.IGNORECASE))

    def holds(self, text: str, start: int, end: int) -> bool:
        return bool(self.after.match(text, end) or self.before.search(text, max(0, start - _REACH), start))


_INTRODUCED = _Around.of(r"\b(?:my name is|i['’]m|i am) |(?<!\w)[\^~-] ?|我是|我叫|客服")
_GREETED = _Around.of(r"\b(?:hi|hello|hey|dear|thanks|thank you|sorry|mr|mrs|ms|dr) ")
_GREETED_IN_CHINESE = _Around.of("谢谢|[你您]好|我[是叫]", "[ ,，]?[你您]好|先生|女士")
_MID_SENTENCE = _Around.of("[a-z,] ")
_AS_A_BRAND = _Around.of(
    r"\b(?:welcome to|contacting|choosing|calling|my|your|our) |欢迎(?:光临|来到|使用|咨询)|感谢您?(?:选择|使用)",
    r" (?:support|team|app|account|store|customer|website)\b|官方|官网|旗舰店|客服|会员",
)
_AS_A_DOMAIN = re.compile(r"\.(?:com|org|net|io|co|cn)\b(?!@)", re.IGNORECASE)
_COLON = re.compile(" ?[:：]")


class Mention(NamedTuple):
    """A name or a part of one, and a test of the places where it means the person."""

    word: str
    counts_at: Callable[[str, int, int], bool]

    def spans(self, text: str, lowered: str) -> list[tuple[int, int]]:
        return [span for span in _occurrences(self.word, lowered) if self.counts_at(text, *span)]


def mentions_of(name: str, text: str, *, staff: bool) -> list[Mention]:
    """How an account is mentioned in a record with that text, its whole name first. `staff` speak for a business."""
    if name.isdigit():  # A short one may be a dose.
        return [Mention(name, _anywhere if len(name) >= 6 else _after_at)]
    if name.lower() in _BRANDS:
        return []
    if _is_person(name):
        parts = [part for part in name.split() if len(part) > 2] if " " in name and name.isascii() else []
        return [Mention(name, _anywhere), *map(_mention, parts)]
    if _BUSINESS.search(name) or (staff and _opens_with_brand(name)) or _is_used_as_brand(name, text):
        return []
    may_be_given = name.lower() in _GIVEN_WORDS or (not name.isascii() and name[0] in "小阿")
    if staff and not may_be_given and not _HANDLE.search(name):
        introduced = Mention(name, _INTRODUCED.holds).spans(text, lowercase(text))
        if not introduced and (" " not in name or any(map(_is_word, name.split()))):
            return []
    return [_mention(name)]


def is_distinctive(name: str) -> bool:
    """Whether it can only be an account's name, even with no text around it."""
    return Mention(name, _anywhere) in mentions_of(name, "", staff=False)


def lowercase(text: str) -> str:
    """Every character keeps its place. Only İ would become two."""
    return text.replace("İ", "i").lower()


def _occurrences(word: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Those that are not part of a longer word in an alphabet."""
    word, end = lowercase(word), 0
    while (start := lowered.find(word, end)) >= 0:
        end = start + len(word)
        joined_before = start and word[0] < _FIRST_WIDE and _IN_A_WORD.match(lowered, start - 1)
        if not joined_before and not (word[-1] < _FIRST_WIDE and _IN_A_WORD.match(lowered, end)):
            yield start, end


@lru_cache(4096)
def _is_person(name: str) -> bool:
    return english_names.is_person(name) if name.isascii() else chinese_names.is_person(name)


@lru_cache(4096)
def _is_word(name: str) -> bool:
    """An ordinary word or phrase, or too short to tell."""
    if name.lower() in _WORDS or len(name.encode(errors="replace")) < 3 or len(name) == 1:
        return True
    if name.isascii():
        return all(word.isalpha() and english_names.is_ordinary(word) for word in name.split())
    if chinese_entry(name)[0]:
        return chinese_names.is_ordinary(name)
    if len(name) in (4, 6):
        return all(chinese_names.is_ordinary(name[index : index + 2]) for index in range(0, len(name), 2))
    return english_frequency(name) > 0 if name[0].isascii() else False


def _opens_with_brand(name: str) -> bool:
    return bool((word := _FIRST_WORD.match(name)) and word[0].lower() in _BRANDS)


def _is_used_as_brand(name: str, text: str) -> bool:
    lowered = lowercase(text)
    if any(_AS_A_DOMAIN.match(lowered, end) for _, end in _occurrences(name.replace(" ", "") or name, lowered)):
        return True
    return "_" not in name and not _is_word(name) and bool(Mention(name, _AS_A_BRAND.holds).spans(text, lowered))


def _mention(name: str) -> Mention:
    return Mention(name, _addressed if _is_word(name) else _anywhere)


def _anywhere(text: str, start: int, end: int) -> bool:
    return True


def _after_at(text: str, start: int, end: int) -> bool:
    return text.endswith("@", 0, start)


def _addressed(text: str, start: int, end: int) -> bool:
    """After @, before a colon that opens the turn, or where it is greeted and could be a person's name."""
    name = text[start:end]
    if _after_at(text, start, end):
        return True
    if not name.isascii():
        return chinese_names.could_be_name(name) and _GREETED_IN_CHINESE.holds(text, start, end)
    if not start:
        return bool(_COLON.match(text, end))
    given = name.lower() in _GIVEN_WORDS and name.lower() not in _MONTHS
    return name.istitle() and (_MID_SENTENCE if given else _GREETED).holds(text, start, end)
