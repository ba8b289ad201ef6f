"""Names in Latin letters: after a cue, a title or a greeting, in answer to a request, or from a list of given names."""

import re
from collections.abc import Iterator

from qads.dataset.cleaning.lexicon import announcements, english_frequency, word_list
from qads.dataset.cleaning.pii.kinds import MASKED, Passage

_GIVEN, _AMBIGUOUS, _FAMILY, _STOP = (word_list("names", key) for key in ("given", "ambiguous", "family", "stop"))
_NOT_NAMES = _STOP | word_list("names", "brands") | word_list("names", "sides")
# Names are counted low in the dictionary, so a word that is rarer than this may well be one.
_RARE = 3_000
_MOST_WORDS = 4

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_WORD = re.compile(
    rf"(?<![{_LETTER}\d_@#/\\=-])(?<!\w\.)[{_LETTER}]++(?:(?:-|'(?!s\b|ll\b|d\b))[{_LETTER}]++)?(?![\d_@/=(]|\.\w\w)"
)
_SAID = announcements("english_names")
_CUE = re.compile(rf"{_SAID['explicit']}[ :=-]*", re.IGNORECASE)
_WEAK_CUE, _REQUEST, _OPENING = (re.compile(_SAID[key], re.IGNORECASE) for key in ("weak", "request", "opening"))
_PHRASE_END = re.compile(rf" *(?:$|[,.;!\n\d{MASKED}]|and\b|here\b|speaking\b)", re.IGNORECASE)
_INFLECTED = re.compile(r"\w{3}(?:ed|ing|ly|tion|ment|able|less)$")


def find(passage: Passage) -> Iterator[tuple[int, int]]:
    text = passage.text
    starts = [cue.end() for cue in _CUE.finditer(text)]
    if _REQUEST.search(passage.question) or passage.lead.lower().rstrip(": ").endswith(("name is", "my name")):
        starts.append(_OPENING.match(text).end())  # type: ignore[union-attr]
    for start in starts:
        if (word := _WORD.match(text, start)) and _may_be_name(word, text):
            yield start, _name_end(text, word, announced=True)
    greeted = {cue.end() for cue in _WEAK_CUE.finditer(text)}
    for word in _WORD.finditer(text):
        if word[0].lower() in _GIVEN or _is_name_by_capitals(text, word, word.start() in greeted):
            yield word.start(), _name_end(text, word, announced=False)


def is_person(name: str) -> bool:
    first, *others = name.lower().split() or [""]
    return first in _GIVEN or (bool(others) and (first in _AMBIGUOUS or others[-1] in _FAMILY))


def is_ordinary(word: str) -> bool:
    word = word.lower()
    if word in _GIVEN or word in _NOT_NAMES or word in _AMBIGUOUS:
        return word not in _GIVEN
    return english_frequency(word) > (_RARE if word in _FAMILY else 0)


def _is_name_by_capitals(text: str, word: re.Match[str], greeted: bool) -> bool:
    lower = word[0].lower()
    if not word[0].istitle() or lower in _NOT_NAMES:
        return False
    if greeted and (lower in _AMBIGUOUS or lower in _FAMILY or not english_frequency(lower)):
        return lower not in ("will", "may") or bool(_PHRASE_END.match(text, word.end()))
    following = _WORD.match(text, word.end() + 1) if lower in _AMBIGUOUS else None
    return bool(following and following[0].istitle() and following[0].lower() in _FAMILY)


def _may_be_name(word: re.Match[str], text: str) -> bool:
    """Whether it can be one where a name is expected, unlike `wrong` in `my name is wrong`."""
    lower = word[0].lower()
    if lower in _GIVEN or lower in _FAMILY:
        return True
    if lower in _NOT_NAMES or (
        lower in ("will", "may") and text[word.end() + 1 :].lower().startswith(("i ", "be ", "you "))
    ):
        return False
    frequency = english_frequency(lower)
    if lower in _AMBIGUOUS or (not frequency and len(lower) > 1):
        return True
    capital = word[0].istitle() and word.start() > 0 and text[word.start() - 2] not in ".!?"
    return capital or (frequency < _RARE and len(lower) > 1 and not _INFLECTED.search(lower))


def _name_end(text: str, first: re.Match[str], announced: bool) -> int:
    end = place = first.end()
    for _ in range(_MOST_WORDS - 1):
        if text[place : place + 1] != " " or not (word := _WORD.match(text, place + 1)):
            break
        lower, place = word[0].lower(), word.end()
        last = bool(_PHRASE_END.match(text, place))
        if len(lower) == 1:  # An initial, which belongs to the name if the name goes on or the phrase ends.
            end = place if last and lower not in "aiu" else end
            place += text.startswith(". ", place)
        elif lower in _NOT_NAMES:
            break
        elif _is_surname(word[0], first[0]) or (
            announced and (_may_be_name(word, text) or (last and end == first.end()))
        ):
            end = place
        else:
            break
    return end


def _is_surname(word: str, given: str) -> bool:
    lower = word.lower()
    if word.istitle() and given.istitle():
        return lower in _FAMILY or lower in _AMBIGUOUS or english_frequency(lower) < 20 * _RARE
    return word.islower() == given.islower() and (lower in _FAMILY or not english_frequency(lower))
