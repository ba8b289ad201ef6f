"""Names and street addresses, in both languages."""

import re
from collections.abc import Callable, Iterable

from qads.dataset.cleaning.links import Link
from qads.dataset.cleaning.pii import chinese_addresses, chinese_names, english_addresses, english_names
from qads.dataset.cleaning.pii.kinds import MASKED, Detail, Passage, Span, unspaced

# A turn of two or three phrases has spaces too, but not so many.
_SEGMENTED_WORD_LENGTH = 2.2
_LATIN_WORD = re.compile("[A-Za-z]{2}")


def find_names_and_addresses(passage: Passage, found: Iterable[Span], links: list[Link]) -> list[Span]:
    """Those that lie outside the links and the details found so far. Streets bear names, so addresses come first."""
    text = passage.text
    for start, _, end in links:
        text = _covered(text, start, end, "\0")
    for start, end, _ in found:
        text = _covered(text, start, end, MASKED)
    places = _places_without_word_spaces(text)
    text = "".join(text[place] for place in places) if len(places) < len(text) else text
    lead, question = unspaced(passage.lead), unspaced(passage.question)
    spans = []
    finders: list[tuple[Callable[[Passage], Iterable[tuple[int, int]]], Detail]] = []
    if not text.isascii() or not question.isascii():
        finders += [(chinese_addresses.find, "address"), (chinese_names.find, "name")]
    if text.isascii() or _LATIN_WORD.search(text):
        finders += [(english_addresses.find, "address"), (english_names.find, "name")]
    for find, kind in finders:
        for start, end in list(find(Passage(text, lead, question))):
            if start < end and MASKED not in text[start:end]:
                text = _covered(text, start, end, MASKED)
                spans.append(Span(places[start], places[end - 1] + 1, kind))
    return spans


def is_person(name: str) -> bool:
    """Whether a name, with nothing around it, is plainly a person's."""
    return english_names.is_person(name) if name.isascii() else chinese_names.is_person(name)


def distinctive_parts(name: str) -> list[str]:
    """The parts of a name that mean that person wherever they stand."""
    if name.isascii() or (" " in name.strip() and unspaced(name) == name):
        return [word for word in name.split() if len(word) > 2 and not english_names.is_ordinary(word)]
    name = unspaced(name)
    return [name] if len(name) > 1 and not chinese_names.is_ordinary(name) else []


def _covered(text: str, start: int, end: int, filling: str) -> str:
    return text[:start] + filling * (end - start) + text[end:]


def _places_without_word_spaces(text: str) -> range | list[int]:
    """The places of the characters to read: all, unless a segmenter has cut the text into Chinese words."""
    words = [] if text.isascii() else [word for word in text.split(" ") if not word.isascii()]
    if len(words) < 3 or sum(map(len, words)) > _SEGMENTED_WORD_LENGTH * len(words):
        return range(len(text))
    return [i for i, character in enumerate(text) if character != " " or text[max(0, i - 1) : i + 2].isascii()]
