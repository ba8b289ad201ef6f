"""Quick searches for the few turns that the slow rules need to read. Texts, which hold no NUL, are searched as one."""

import re
from collections.abc import Iterable
from functools import lru_cache


class Keywords:
    """Words that are found whatever the spaces and letter case. Case counts in a word that is not all ASCII."""

    def __init__(self, words: Iterable[str]) -> None:
        squeezed = [word.replace(" ", "") for word in words]
        self._ascii = [word.lower() for word in squeezed if word.isascii()]
        self._wide = re.compile("|".join(re.escape(word) for word in squeezed if not word.isascii()) or "(?!)")

    def texts_with(self, texts: list[str]) -> set[int]:
        """The indices of the texts that hold one. Chinese between the letters of an ASCII word is ignored too."""
        in_ascii, wide = _squeezed("\0".join(texts))
        found = set(texts_matching(self._wide, wide)) if wide else set()
        for word in filter(in_ascii.__contains__, self._ascii):
            index = start = 0
            while start >= 0 and (place := in_ascii.find(word, start)) >= 0:
                found.add(index := index + in_ascii.count("\0", start, place))
                start = in_ascii.find("\0", place)
        return found


def texts_matching(pattern: re.Pattern[str], whole: str) -> list[int]:
    """The indices of the texts, joined by NUL, in which the pattern is found."""
    found, index, start = [], 0, 0
    while match := pattern.search(whole, start):
        index += whole.count("\0", start, match.start())
        found.append(index)
        if (start := whole.find("\0", match.start())) < 0:
            break
    return found


@lru_cache(1)
def _squeezed(whole: str) -> tuple[str, str]:
    """Without spaces: its ASCII in lower case, and all of it unless that is all. Bytes are the quickest to change."""
    if whole.isascii():
        return whole.encode().translate(None, b" ").lower().decode(), ""
    wide = whole.replace(" ", "")
    return wide.encode("ascii", "ignore").lower().decode(), wide
