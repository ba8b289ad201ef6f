"""Names in Latin letters: after a cue, a title or a greeting, in answer to a request, or from a list of given names."""

import re
from collections.abc import Iterator

from qads.dataset.cleaning.lexicon import announcements, english_frequency, word_list
from qads.dataset.cleaning.pii.kinds import MASKED, Passage

_GIVEN, _AMBIGUOUS, _FAMILY, _STOP = (word_list("names", key) for key in ("given", "ambiguous", "family", "stop"))
_BRANDS = word_list("names", "brands")
_NOT_NAMES = _STOP | _BRANDS | word_list("names", "sides")
# Names are counted low in the dictionary, so a word that is rarer than this may well be one.
_RARE, _VERY_RARE = 3_000, 100
_MOST_WORDS = 4

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_WORD = re.compile(
    rf"(?<![{_LETTER}\d_@#/\\=-])(?<!\w\.)[{_LETTER}]++(?:(?:-|'(?!s\b|ll\b|d\b))[{_LETTER}]++)?(?![\d_@/=(]|\.\w\w)"
)
_SAID = announcements("english_names")
_CUE = re.compile(rf"{_SAID['explicit']}[ :=-]*", re.IGNORECASE)
_WEAK_CUE, _REQUEST, _OPENING, _PLACE_BEFORE, _PLACE_AFTER = (
    re.compile(_SAID[key], re.IGNORECASE) for key in ("weak", "request", "opening", "place_before", "place_after")
)
# As in `BritishAirways`, and not in `McCoy` or `JoAnn`.
_HANDLE = re.compile("[A-Z](?:[a-z]{3,}|sk|[A-Z]+|[a-z]+[A-Z][a-z]+)[A-Z][a-z]")
_PHRASE_END = re.compile(rf" *(?:$|[,.;!\n\d{MASKED}]|and\b|here\b|speaking\b)", re.IGNORECASE)
_INFLECTED = re.compile(r"\w{3}(?:ed|ing|ly|tion|ment|able|less)$")


def find(passage: Passage) -> Iterator[tuple[int, int]]:
    text = passage.text
    starts = [cue.end() for cue in _CUE.finditer(text)]
    if _REQUEST.search(passage.question) or passage.lead.lower().rstrip(": ").endswith(("name is", "my name")):
        starts.append(_OPENING.match(text, after_addressee(text)).end())  # type: ignore[union-attr]
    for start in starts:
        if (word := _WORD.match(text, start)) and _may_be_name(word, text) and not _is_brand(word[0], passage):
            yield start, _name_end(text, word, announced=True)
    greeted = {cue.end() for cue in _WEAK_CUE.finditer(text)}
    for word in _WORD.finditer(text):
        if _is_unannounced_name(text, word, word.start() in greeted) and not _is_brand(word[0], passage):
            yield word.start(), _name_end(text, word, announced=False)


def after_addressee(text: str) -> int:
    """Where a message starts that opens with a firm's name or handle, as those on social media do."""
    word = _WORD.match(text)
    return word.end() if word and (_HANDLE.match(word[0]) or word[0].lower() in _BRANDS) else 0


def is_person(name: str) -> bool:
    first, *others = name.lower().split() or [""]
    return first in _GIVEN or (bool(others) and (first in _AMBIGUOUS or others[-1] in _FAMILY))


def is_ordinary(word: str) -> bool:
    word = word.lower()
    if word in _GIVEN or word in _NOT_NAMES or word in _AMBIGUOUS:
        return word not in _GIVEN
    return english_frequency(word) > (_RARE if word in _FAMILY else 0)


def _is_brand(word: str, passage: Passage) -> bool:
    """A handle, or a word that the dialogue uses as `@CoxHelp` and `Cox support` do."""
    if word.lower() in _GIVEN:
        return False
    firm = rf"(?i)(?<![a-z]){re.escape(word)}[ _]?(?:support|help|cares?|team)\b|@ask_?{re.escape(word)}\b"
    return bool(_HANDLE.match(word) or re.search(firm, "\n".join(passage)))


def _is_unannounced_name(text: str, word: re.Match[str], greeted: bool) -> bool:
    lower, (start, end) = word[0].lower(), word.span()
    if lower in _GIVEN:
        # Where the writer uses capitals, `ben` is a slip for `been`.
        slip = word[0].islower() and len(lower) <= 3 and not greeted and not text.islower()
        return not (slip or _PLACE_BEFORE.search(text, max(0, start - 8), start) or _PLACE_AFTER.match(text, end))
    if lower in _NOT_NAMES:
        return False
    if greeted and word[0].istitle() and (lower in _AMBIGUOUS or lower in _FAMILY or not english_frequency(lower)):
        return lower not in ("will", "may") or bool(_PHRASE_END.match(text, end))
    following = _WORD.match(text, end + 1) if text.startswith(" ", end) else None
    if not following or (surname := following[0].lower()) not in _FAMILY:
        return False
    if lower in _AMBIGUOUS and word[0].istitle() and following[0].istitle():
        return True
    return not is_ordinary(surname) and (lower in _AMBIGUOUS or not english_frequency(lower))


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
    capital = word[0].istitle() and word.start() > after_addressee(text) + 1 and text[word.start() - 2] not in ".!?"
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
        elif lower in _NOT_NAMES or (word[0].islower() and first[0].istitle() and is_ordinary(lower) and not last):
            break
        elif _is_surname(word[0], first[0], second=end == first.end()) or (
            announced and (_may_be_name(word, text) or (last and end == first.end()))
        ):
            end = place
        else:
            break
    return end


def _is_surname(word: str, given: str, *, second: bool) -> bool:
    lower = word.lower()
    if word.istitle() and given.istitle():
        return lower in _FAMILY or lower in _AMBIGUOUS or english_frequency(lower) < (20 * _RARE if second else 1)
    return word.islower() == given.islower() and (lower in _FAMILY or english_frequency(lower) < _VERY_RARE)
