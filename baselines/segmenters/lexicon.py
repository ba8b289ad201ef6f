"""The word lists and patterns of each language, and its words with their parts of speech."""

import math
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qads.dataset.language import chinese_tokenizer

PARTS_OF_SPEECH = ("pronoun", "number", "place", "time", "verb")

_TOPICAL = ("n", "v", "a", "m", "t", "s", "i", "j", "l", "b", "z", "eng")
_ENGLISH_WORD = re.compile(r"[^\W_]+(?:['.][^\W_]+)*")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|(?<!s)s)$")
_RAREST = 14.0


class Word(NamedTuple):
    text: str  # Of a group of synonyms, the first.
    part: str  # One of PARTS_OF_SPEECH, or empty.
    weight: float  # How rare it is, up to 1; 0 for a word that carries no topic.
    noun: bool


class Lexicon:
    def __init__(self, name: str) -> None:
        lists = tomllib.loads((Path(__file__).with_name("data") / f"{name}.toml").read_text(encoding="utf-8"))
        self.name = name
        self.spelling = str.maketrans(lists["spelling"][::2], lists["spelling"][1::2])
        self.not_asking, self.filler = re.compile(lists["not_asking"]), re.compile(lists["filler"])
        self.cues = {cue: re.compile(pattern) for cue, pattern in lists["cues"].items()}
        self.learned_cues = {cue: re.compile(pattern) for cue, pattern in lists["learned_cues"].items()}
        self.conjunctions = [(re.compile(first), re.compile(second)) for first, second in lists["conjunctions"]]
        self._stop = frozenset(lists["stop"].split())
        self._synonyms = {word: group.split()[0] for group in lists["synonyms"] for word in group.split()}
        self._parts = lists["parts_of_speech"]

    def words(self, text: str, synonyms: bool = True) -> list[Word]:
        table = self._synonyms if synonyms else {}
        if self.name == "english":
            return [self._english(table.get(word, word)) for word in _ENGLISH_WORD.findall(text)]
        cut = chinese_tokenizer().cut(text, HMM=False)
        return [self._chinese(table.get(word, word)) for word in cut if word[0].isalnum()]

    def _english(self, word: str) -> Word:
        part = next((part for part in PARTS_OF_SPEECH if re.fullmatch(self._parts[part], word)), "")
        if word in self._stop:
            return Word(word, part, 0.0, False)
        return Word(_ENDING.sub("", word), part, min(1.0, 0.5 + len(word) / 20), part != "verb")

    def _chinese(self, word: str) -> Word:
        tokenizer = chinese_tokenizer()
        tag = _jieba_tags().get(word) or ("m" if word[0].isdigit() else "eng")
        part = next((part for part in PARTS_OF_SPEECH if tag.startswith(tuple(self._parts[part]))), "")
        if word in self._stop or not tag.startswith(_TOPICAL):
            return Word(word, part, 0.0, False)
        rarity = math.log(tokenizer.total / (tokenizer.FREQ.get(word) or 500))
        return Word(word, part, min(1.0, rarity / _RAREST), tag.startswith(("n", "m", "t", "j", "eng")))


@cache
def lexicon(name: str) -> Lexicon:
    return Lexicon(name)


@cache
def _jieba_tags() -> dict[str, str]:
    """Each word's part of speech, as `jieba.posseg` gives it without its HMM, which is nine tenths of its time."""
    with chinese_tokenizer().get_dict_file() as file:
        fields = file.read().decode().split()
    return dict(zip(fields[::3], fields[2::3], strict=True))
