"""A post's clauses as the segmenters see them: words, parts of speech, cues and place in the post."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from qads.baselines.segmenters.lexicon import Lexicon, Word, lexicon
from qads.dataset.labels.clauses import sentence_numbers, title_length
from qads.dataset.language import TOKEN, takes_english_rules
from qads.schemas.records import Post

# Of a longer clause only the two ends are read, which bounds the time that any post can take.
_READ_CHARACTERS = 240
QUESTION_TYPES = frozenset({"why", "how", "when", "where", "who", "how_much"})
_QUESTION_WORDS = QUESTION_TYPES | {"question_word", "yes_or_no", "what_to_do"}


@dataclass(frozen=True)
class Clause:
    text: str  # After NFKC and case folding.
    lexicon: Lexicon
    cues: frozenset[str]
    sentence: int
    in_title: bool
    synonyms: bool = True

    @cached_property
    def words(self) -> list[Word]:
        return self.lexicon.words(self.text, self.synonyms)

    @cached_property
    def units(self) -> list[str]:
        """Han characters, and whole words of other scripts."""
        return TOKEN.findall(self.text)

    @cached_property
    def topic(self) -> dict[str, float]:
        """The words that say what the clause is about, with their weights."""
        return {word.text: word.weight for word in self.words if word.weight}

    @cached_property
    def topic_units(self) -> dict[str, float]:
        return {unit: weight for word, weight in self.topic.items() for unit in TOKEN.findall(word)}

    @cached_property
    def length(self) -> float:
        """In Han characters; a word of another script says about as much as one and a half."""
        return max(1.0, sum(1.0 if len(unit) == 1 else 1.5 for unit in self.units))

    @cached_property
    def content_length(self) -> int:
        """How many units are left without the words of greetings, thanks and pleas."""
        return len(TOKEN.findall(self.lexicon.filler.sub(" ", self.text)))


def read_clauses(post: Post, synonyms: bool = True) -> list[Clause]:
    english, title = takes_english_rules(" ".join(post.texts)), title_length(post)
    clauses = []
    for index, (text, sentence) in enumerate(zip(post.texts, sentence_numbers(post))):
        if len(text) > _READ_CHARACTERS:
            text = f"{text[: _READ_CHARACTERS // 2]} {text[-_READ_CHARACTERS // 2 :]}"
        in_english = takes_english_rules(text) and (english or len(text.split()) > 2)
        language = lexicon("english" if in_english else "chinese")
        text = " ".join(unicodedata.normalize("NFKC", text).casefold().translate(language.spelling).split())
        clauses.append(Clause(text, language, _cues(text, language), sentence, index < title, synonyms))
    return clauses


def joined(clauses: Sequence[Clause]) -> Clause:
    """Several clauses read as one."""
    if len(clauses) == 1:
        return clauses[0]
    cues = frozenset[str]().union(*(clause.cues for clause in clauses))
    return replace(clauses[0], text=" ".join(clause.text for clause in clauses), cues=cues)


def _cues(text: str, language: Lexicon) -> frozenset[str]:
    asking = language.not_asking.sub("_", text)
    return frozenset(
        cue for cue, pattern in language.cues.items() if pattern.search(asking if cue in _QUESTION_WORDS else text)
    )
