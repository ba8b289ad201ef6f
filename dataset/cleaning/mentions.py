"""Where an account's name in running text means that person, and not a brand or an ordinary word."""

import re
from functools import lru_cache

from qads.dataset.cleaning.lexicon import chinese_entry, english_frequency, word_list
from qads.dataset.cleaning.links import find_links
from qads.dataset.cleaning.pii import chinese_names, english_names

_BRANDS, _WORDS, _GIVEN_WORDS = (word_list("names", key) for key in ("brands", "words", "ambiguous"))
_BUSINESS = re.compile(
    r"(?:(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])|[ _-])"
    r"(?i:support|help|cares?|assist|official|team|shop|store|inc|ltd|llc)\.?$"
    r"|^Ask[A-Z]|(?:店|公司|官方|商城|医院|诊所|银行|快递)$"
)
_HANDLE = re.compile(r"[\d_]")
_GREETING = r"hi|hello|hey|dear|thanks|thank you|sorry|mr|mrs|ms|dr"
_INTRODUCTION = r"\b(?:my name is|i'm|i’m|i am) |(?<!\w)[\^~-] ?|我是|我叫|客服"


def patterns_for(name: str, text: str, *, staff: bool) -> list[str]:
    """Patterns for the mentions of an account in a record with that text. `staff` speak for a business."""
    if name.isdigit():  # A short one may be a dose.
        return [_anywhere(name) if len(name) >= 6 else _after_at(name)]
    if name.lower() in _BRANDS:
        return []
    if _is_person(name):
        parts = [part for part in name.split() if len(part) > 2] if " " in name and name.isascii() else []
        return [_anywhere(name), *(_addressed(part) if _is_word(part) else _anywhere(part) for part in parts)]
    if _BUSINESS.search(name) or _is_used_as_brand(name, text):
        return []
    may_be_given = name.lower() in _GIVEN_WORDS or (not name.isascii() and name[0] in "小阿")
    if staff and not may_be_given and not _HANDLE.search(name):
        introduced = re.search(rf"(?:{_INTRODUCTION}){_anywhere(name)}", text, re.IGNORECASE)
        if not introduced and (" " not in name or any(map(_is_word, name.split()))):
            return []
    return [_addressed(name) if _is_word(name) else _anywhere(name)]


def is_distinctive(name: str) -> bool:
    """Whether it can only be an account's name, even with no text around it."""
    return _anywhere(name) in patterns_for(name, "", staff=False)


def _is_person(name: str) -> bool:
    return english_names.is_person(name) if name.isascii() else chinese_names.is_person(name)


@lru_cache(4096)
def _is_word(name: str) -> bool:
    """An ordinary word or phrase, or too short to tell."""
    if name.lower() in _WORDS or len(name.encode(errors="replace")) < 3:
        return True
    if name.isascii():
        return all(word.isalpha() and english_names.is_ordinary(word) for word in name.split())
    if chinese_entry(name)[0]:
        return chinese_names.is_ordinary(name)
    if len(name) in (4, 6):
        return all(chinese_names.is_ordinary(name[index : index + 2]) for index in range(0, len(name), 2))
    return english_frequency(name) > 0 if name[0].isascii() else False


def _is_used_as_brand(name: str, text: str) -> bool:
    if name.lower() in _GIVEN_WORDS or "_" in name:
        return False
    domain = re.compile(rf"(?:^|[./]){re.escape(name.replace(' ', ''))}\.(?:com?\.)?[a-z]+$", re.IGNORECASE)
    if any(domain.search(text[link.start : link.path]) for link in find_links(text)):
        return True
    escaped = _anywhere(name)
    before = (
        r"\b(?:welcome to|contacting|choosing|calling|my|your|our) |欢迎(?:光临|来到|使用|咨询)|感谢您?(?:选择|使用)"
    )
    after = r" (?:support|team|app|account|store|customer|website)\b|官方|官网|旗舰店|客服|会员"
    return not _is_word(name) and bool(re.search(rf"(?:{before}){escaped}|{escaped}(?:{after})", text, re.IGNORECASE))


def _anywhere(name: str) -> str:
    edge = "[a-z0-9_À-ɏ]"
    return (f"(?<!{edge})" if name[0] < "⺀" else "") + re.escape(name) + (f"(?!{edge})" if name[-1] < "⺀" else "")


def _after_at(name: str) -> str:
    return f"(?<=@){_anywhere(name)}"


def _addressed(name: str) -> str:
    """After @, before a colon that opens the turn, or where it is greeted and could be a person's name."""
    escaped = _anywhere(name)
    patterns = [_after_at(name)]
    if name.isascii():
        patterns.append(rf"^{escaped}(?= ?[:：])")
        capital = f"(?-i:{re.escape(name.title())})(?![a-z0-9_])"
        if name.lower() in _GIVEN_WORDS and name.lower() not in ("may", "april", "june", "august"):
            patterns.append(rf"(?<=[a-z,] ){capital}")
        else:
            patterns += [rf"(?<=\b{greeting} ){capital}" for greeting in _GREETING.split("|")]
    elif chinese_names.could_be_name(name):
        patterns.append(rf"(?<=谢谢|你好|您好|我是|我叫){escaped}|{escaped}(?=[ ,，]?[你您]好|先生|女士)")
    return "|".join(patterns)
