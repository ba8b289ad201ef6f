"""Text as the neural matchers read it, the same however it was spaced and punctuated."""

import logging
import re
import unicodedata

_HAN = "\u3001-\u303f\u3400-\u9fff"
_SPACE_BESIDE_HAN = re.compile(f"(?<=[{_HAN}]) | (?=[{_HAN}])")


def tidy(text: str) -> str:
    """Half-width punctuation, single spaces, and none of those that split Chinese into words."""
    return _SPACE_BESIDE_HAN.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def words_of(text: str) -> list[str]:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    return [word for word in jieba.cut(tidy(text).lower()) if word != " "]
