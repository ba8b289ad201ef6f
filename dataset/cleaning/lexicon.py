"""The word lists in `data/`, and the dictionaries that tell an ordinary word from a name."""

import gzip
import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((files("qads.dataset.cleaning") / f"data/{name}.toml").read_text("utf-8"))


def word_list(name: str, key: str) -> frozenset[str]:
    return frozenset(data(name)[key].split())


@cache
def announcements(section: str) -> dict[str, str]:
    """The patterns of that section of `announcements.toml`, each as one group."""
    patterns: dict[str, str] = {}
    for key, choices in data("announcements")[section].items():
        pattern = choices if isinstance(choices, str) else "|".join(choices)
        patterns[key] = "(?:" + re.sub(r"<<(\w+)>>", lambda other: patterns[other[1]], pattern) + ")"
    return patterns


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words that matches."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"


def english_frequency(word: str) -> int:
    """How often the word occurs in pyspellchecker's corpus of subtitles, where names count little. 0 if never."""
    return _english().get(word.lower().replace("’", "'"), 0)


@lru_cache(2**16)
def chinese_entry(word: str) -> tuple[int, str]:
    """The word's frequency and part of speech in jieba's dictionary, where `nr` is a person and `ns` a place."""
    lines, key = _chinese(), f"{word} ".encode(errors="replace")
    index = bisect_left(lines, key)
    if index == len(lines) or not lines[index].startswith(key):
        return 0, ""
    _, frequency, tag = lines[index].split()
    return int(frequency), tag.decode()


@cache
def _english() -> dict[str, int]:
    return dict(orjson.loads(gzip.decompress(_package_file("spellchecker", "resources/en.json.gz"))))


@cache
def _chinese() -> list[bytes]:
    return sorted(_package_file("jieba", "dict.txt").splitlines())


def _package_file(package: str, name: str) -> bytes:
    """Read without importing the package, whose own loading takes ten times as long."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return (Path(spec.origin).parent / name).read_bytes()
