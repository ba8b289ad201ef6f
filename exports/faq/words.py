"""The word lists and patterns in `data/words.toml`, and the terms by which two texts are compared."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from importlib.resources import files
from itertools import pairwise

from qads.dataset.language import TOKEN

WORDS = tomllib.loads(files(__package__).joinpath("data/words.toml").read_text(encoding="utf-8"))
FUNCTION_WORDS = frozenset(WORDS["function_words"].split())

_NOISE = re.compile(r"https?://\S+|\[\w{1,8}\]|<link>|['’]")
_STEM_LETTERS = 5
_SUFFIX = re.compile(r"(?<=...)(ing|ed|es|s|e)$")


def any_of(patterns: Iterable[str], template: str = "{}") -> re.Pattern[str]:
    return re.compile(template.format("|".join(f"(?:{pattern})" for pattern in patterns)), re.IGNORECASE)


def tokens(text: str) -> list[str]:
    """Words in lower case and Chinese characters, without punctuation, links or placeholders."""
    return TOKEN.findall(_NOISE.sub("", unicodedata.normalize("NFKC", text).casefold()))


def wording(text: str) -> str:
    """The same for two texts that differ only in case, spacing or punctuation."""
    return "".join(tokens(text)) or text


def stem(token: str) -> str:
    return _SUFFIX.sub("", token)[:_STEM_LETTERS] if token.isalpha() else token


def terms(text: str) -> list[str]:
    """What a text is about: its stemmed content words or characters, and each two neighbours among them."""
    stems = [stem(token) for token in tokens(text) if token not in FUNCTION_WORDS]
    return stems + [f"{first} {second}" for first, second in pairwise(stems)]
