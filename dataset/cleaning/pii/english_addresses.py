"""Addresses in Latin letters: a number and a street, a post box or a postcode, or less than that after a cue."""

import re
from collections.abc import Iterator

from qads.dataset.cleaning.lexicon import announcements, any_of, english_frequency, word_list
from qads.dataset.cleaning.pii import english_names
from qads.dataset.cleaning.pii.kinds import Passage

_STREETS, _WEAK_STREETS, _UNITS, _STATES = (
    word_list("places", key) for key in ("street_types", "weak_street_types", "unit_types", "states")
)
_STOP = word_list("names", "stop") - {"a", "no", "of", "one", "off", "last"}
_PLACES, _JOINERS = word_list("places", "english_places"), ("in", "at", "on")
_RARE = 3_000
_MOST_WORDS = 16

_WORD = re.compile(
    r"(?:,? {1,2}|,|(?<=\b\w\w)\.,? |(?<=\b\w{3})\.,? |\n)?(#?[A-Za-zÀ-ɏ\d]+(?:['/-][A-Za-z\d]+)*)(?![\w@:]|\.\w)"
)
_POSTCODE = r"\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b|\b[A-Z]\d[A-Z] \d[A-Z]\d\b"
_FORM = re.compile(
    rf"(?<![\w$£€.:/-])(?:(?:{any_of(_UNITS)}|no)\.? ?#?(?:\w{{1,4}},? )??)?\d{{1,6}}(?:[a-z]|[-/]\d{{1,4}})?,? "
    rf"(?P<name>(?:[a-zÀ-ɏ\d'-]{{1,20}}\.? ){{1,4}}?)(?P<type>{any_of(_STREETS | _WEAK_STREETS)})\b(?!')"
    rf"|\bp\.? ?o\.? box \d+|(?-i:{_POSTCODE})(?<![GMT]B)",
    re.IGNORECASE,
)
_MEASURE = re.compile(
    r"(?:[gmt]b|min(?:ute)?s?|hours?|hrs?|days?|weeks?|months?|years?|miles?|km|times?|[ap]m|st|nd|rd|th) $",
    re.IGNORECASE,
)
_SAID = announcements("english_addresses")
_CUE = re.compile(rf"(?:(?P<explicit>{_SAID['explicit']})|{_SAID['weak']})[ :=-]+", re.IGNORECASE)
_REQUEST, _OPENING = (re.compile(_SAID[key], re.IGNORECASE) for key in ("request", "opening"))
_NO_PLACE = re.compile(r"new|\w+(?:ed|ing|ly)\b.*")
_BEFORE_NUMBER = re.compile(rf"[,\s]+(?=(?:{any_of(_UNITS)} )?\d+\w?,? [a-z\d])", re.IGNORECASE)
_ZIP = re.compile(r"\d{5,6}(?:-\d{4})?|\d[A-Za-z]{2}")


def find(passage: Passage) -> Iterator[tuple[int, int]]:
    text = passage.text
    announced = {cue.end(): bool(cue["explicit"]) for cue in _CUE.finditer(text)}
    if _REQUEST.search(passage.question) or passage.lead.lower().rstrip(": ").endswith("address is"):
        announced[_start_of_reply(passage)] = True
    for start, explicit in announced.items():
        words = _words(text, start)
        if _is_address([word[1].lower() for word in words], explicit, passage):
            yield start, words[-1].end()
    for match in _FORM.finditer(text):
        tail = _words(text, match.end())
        if not match["type"] or _is_street(match, tail):
            yield match.start(), _tail_end(tail, match.end())


def _start_of_reply(passage: Passage) -> int:
    """After any "yes", and after the name, which people often put before their house number."""
    text = passage.text
    start = _OPENING.match(text, english_names.after_addressee(text)).end()  # type: ignore[union-attr]
    for name_start, name_end in english_names.find(passage):
        if name_start == start and (gap := _BEFORE_NUMBER.match(text, name_end)):
            return gap.end()
    return start


def _words(text: str, place: int) -> list[re.Match[str]]:
    """The words from there to the end of the sentence, or to one that no address has."""
    words: list[re.Match[str]] = []
    while len(words) < _MOST_WORDS and (word := _WORD.match(text, place)):
        lower, place = word[1].lower(), word.end()
        if word[0].startswith(".") and not _ends_in_abbreviation(text, word.start()):
            break
        if lower in _STOP or ("'" in lower and lower.partition("'")[0] in _STOP):
            following = _WORD.match(text, place)
            is_state = lower in _STATES and following and _ZIP.fullmatch(following[1])
            if not (is_state or (words and lower in _JOINERS and following and _is_place(following[1]))):
                break
        words.append(word)
    while words and words[-1][1].lower() in ("a", "no", "of", "one", "off", "last") and not words[-1][1].isupper():
        words.pop()
    return words


def _is_place(word: str) -> bool:
    word = word.lower()
    return word in _PLACES or (word.isalpha() and len(word) > 4 and not english_frequency(word))


def _ends_in_abbreviation(text: str, place: int) -> bool:
    return bool(re.search(r"\b(?:st|rd|ave|dr|ln|apt|ste|no|ct)$", text[max(0, place - 4) : place], re.IGNORECASE))


def _is_address(words: list[str], explicit: bool, passage: Passage) -> bool:
    numbers = [word for word in words if any(map(str.isdigit, word))]
    if len(words) > 1 and not (_STREETS.isdisjoint(words[1:]) and _UNITS.isdisjoint(words[:-1] if numbers else [])):
        return True
    if numbers and not _WEAK_STREETS.isdisjoint(words[1:]):
        return True
    if not explicit or not words:
        return False
    if len(numbers) == len(words):
        return bool(_ZIP.fullmatch(words[-1]) and re.search("(?i)(?:post|zip) ?code", passage.question + passage.text))
    rare = [word for word in words if word in _PLACES or (len(word) > 3 and english_frequency(word) < _RARE)]
    rare = [word for word in rare if word.isalpha()]
    if numbers:
        return not _MEASURE.match(f"{words[1]} " if len(words) > 1 else "") and (bool(rare) or words[0] in numbers)
    ends_turn = passage.text.lower().rstrip(" .!").endswith(words[-1])
    return ends_turn and 2 * len(rare) >= len(words) and not _NO_PLACE.fullmatch(" ".join(words))


def _is_street(match: re.Match[str], tail: list[re.Match[str]]) -> bool:
    words = match["name"].lower().split()
    if not _STOP.isdisjoint(words) or words[0] in ("a", "of") or (_MEASURE.match(f"{words[0]} ") and len(words) == 1):
        return False
    if match["type"].lower() in _STREETS:
        return True
    named = match["name"].istitle() and match["type"].istitle()
    return (
        named
        or any(_ZIP.fullmatch(word[1]) for word in tail[:6])
        or (
            len(match[0].split()[0]) > 2
            and not _MEASURE.match(f"{words[0]} ")
            and words[-1] not in ("hard", "flash", "usb", "ssd")
        )
    )


def _tail_end(words: list[re.Match[str]], end: int) -> int:
    """After the street come a flat, a town and a postcode. In lower case, only a postcode shows how far they go."""
    for index, word in enumerate(words[:9]):
        if _ZIP.fullmatch(word[1]) and index:
            end, words = word.end(), words[index + 1 :]
            break
    for word in words:
        lower = word[1].lower()
        listed = any(lower in known for known in (_UNITS, _STREETS, _STATES, _PLACES))
        if not (listed or not word[1].islower() or english_frequency(lower) < _RARE) or (
            word[0][0] in ".\n" and not listed
        ):
            break
        end = word.end()
    return end
