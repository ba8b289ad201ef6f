"""One search of a whole record tells which few of its texts a slow rule needs to read."""

import re


def texts_matching(pattern: re.Pattern[str], joined: str) -> list[int]:
    """The indices of the texts, joined by NUL, in which the pattern is found."""
    found, index, start = [], 0, 0
    while match := pattern.search(joined, start):
        index += joined.count("\0", start, match.start())
        found.append(index)
        if (start := joined.find("\0", match.start())) < 0:
            break
    return found
