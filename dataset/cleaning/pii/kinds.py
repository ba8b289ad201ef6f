"""The kinds of personal detail, and the text in which they are looked for."""

import re
from typing import Literal, NamedTuple, get_args

Detail = Literal["phone", "id_number", "bank_card", "email", "qq", "wechat", "ip", "name", "address"]
ALL_KINDS: tuple[Detail, ...] = get_args(Detail)
# These have no fixed form, so finding them is less sure, and they are masked only on request.
OPTIONAL_KINDS: tuple[Detail, ...] = ("name", "address")
DEFAULT_KINDS = tuple(kind for kind in ALL_KINDS if kind not in OPTIONAL_KINDS)

PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(ALL_KINDS).upper()})\]")
# Letters only, so that no pseudonym looks like a number to be masked.
PSEUDONYM = re.compile("user_[a-z]{9}")
# Fills the place of what is masked already, or `[WECHAT]` would be both a cue and an id.
MASKED = "\1"

MADE_BY_CLEAN = re.compile(f"{PLACEHOLDER.pattern}|{PSEUDONYM.pattern}")
_WIDE = re.compile("[\uff01-\uff5e\u3000\u2011\u2013\u2014\u2019]")
_NARROW = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | dict(
    zip("\u3000\u2011\u2013\u2014\u2019", " ---'")
)
_SPACE_BESIDE_CHINESE = re.compile(" +(?=[一-鿿])|(?<=[一-鿿]) +")


class Span(NamedTuple):
    start: int
    end: int
    kind: Detail


class Passage(NamedTuple):
    """A text, the end of what its own side wrote just before it, and the end of what the other side did."""

    text: str
    lead: str = ""
    question: str = ""


def narrowed(text: str) -> str:
    """With half-width characters, and MASKED for placeholders and pseudonyms. Every character keeps its place."""
    if "[" in text or "user_" in text:
        text = MADE_BY_CLEAN.sub(lambda match: MASKED * len(match[0]), text)
    return text if text.isascii() else _WIDE.sub(lambda match: _NARROW[match[0]], text)


def unspaced(text: str) -> str:
    """Without the spaces that a word segmenter leaves in Chinese."""
    return text if text.isascii() else _SPACE_BESIDE_CHINESE.sub("", text)
