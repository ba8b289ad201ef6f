"""The rules that change text, in order, for one record."""

from collections import Counter
from typing import NamedTuple

from qads.dataset.cleaning.accounts import Accounts
from qads.dataset.cleaning.markup import SUSPECT, strip_controls, strip_markup
from qads.dataset.cleaning.pii import mask_details
from qads.dataset.cleaning.settings import CleanSettings
from qads.schemas.records import Record, Session

# Markup nested deeper than any real text's is not peeled further, which would take quadratic time, but disarmed.
_LAYERS = 30
_DISARMED = str.maketrans("<&[", "＜＆［")


class TextRules(NamedTuple):
    """Each method takes texts that follow one another, and adds what it did to `counts`."""

    settings: CleanSettings
    accounts: Accounts
    counts: Counter[str]

    def uncounted(self) -> "TextRules":
        return self._replace(counts=Counter())

    def plain(self, texts: list[str]) -> list[str]:
        if SUSPECT.search("".join(texts)):
            texts = [self._plain_text(text) if SUSPECT.search(text) else text for text in texts]
        return list(map(str.strip, texts))

    def private(self, texts: list[str]) -> list[str]:
        return self.accounts.replace_mentions(mask_details(texts, self.settings.mask, self.counts), self.counts)

    def settled(self, texts: list[str]) -> list[str]:
        """Plain and private. One rule can uncover work for another, so they run until nothing changes."""
        while (cleaned := self.private(self.plain(texts))) != texts:
            texts = cleaned
        return texts

    def _plain_text(self, text: str) -> str:
        for _ in range(_LAYERS):
            before, text = text, strip_controls(text, self.counts)
            if self.settings.markup:
                text = strip_markup(text, self.counts)
            if text == before:
                return text
        return strip_controls(text, self.counts).translate(_DISARMED)


# Readers fill these in, and the long numbers in them are those of pages and files.
_OURS = frozenset({"source", "source_id", "url", "file", "time", "cut_from"})


def clean_meta(record: Record, rules: TextRules) -> set[str]:
    """Clean the fields in place, and return the names of others that seem to hold a personal detail."""
    named = rules.settings.meta_fields
    # A table's extra column is on every turn, so for the warning the first turn will do.
    turns = record.turns[: None if named else 1] if isinstance(record, Session) else []
    exposed = set()
    for meta in filter(None, [record.meta, *[turn.meta for turn in turns]]):
        for name, value in meta.items():
            if not isinstance(value, str):
                continue
            # A thread's title is the poster's words as much as the turns are.
            if name == "title" or name in named:
                [meta[name]] = rules.settled([value])
            elif name not in _OURS and _holds_detail(value.replace("\0", ""), rules):
                exposed.add(name)
    return exposed


def _holds_detail(text: str, rules: TextRules) -> bool:
    return mask_details([text], rules.settings.mask, Counter()) != [text]
