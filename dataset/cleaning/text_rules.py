"""The rules that change text, in order, for one record."""

from collections import Counter
from typing import NamedTuple

from qads.dataset.cleaning.accounts import Accounts
from qads.dataset.cleaning.markup import SUSPECT, strip_controls, strip_markup
from qads.dataset.cleaning.pii.masking import Masker
from qads.dataset.cleaning.settings import CleanSettings

# Markup nested deeper than any real text's is not peeled further, which would take quadratic time, but disarmed.
_LAYERS = 30
_DISARMED = str.maketrans("<&[", "＜＆［")


def is_plain(texts: list[str]) -> bool:
    """Whether they surely have no markup, no control characters and no spaces to strip."""
    whole = "".join(texts)
    if len(whole) != sum(map(len, map(str.strip, texts))):
        return False
    counts = Counter[str]()
    suspects = filter(SUSPECT.search, texts) if SUSPECT.search(whole) else ()
    return all(strip_markup(strip_controls(text, counts), counts) == text for text in suspects)


class TextRules(NamedTuple):
    """Each method takes texts that follow one another, and adds what it did to `counts`."""

    settings: CleanSettings
    accounts: Accounts
    masker: Masker
    counts: Counter[str]

    def uncounted(self) -> "TextRules":
        return self._replace(counts=Counter())

    def plain(self, texts: list[str]) -> list[str]:
        if SUSPECT.search("".join(texts)):
            texts = [self._plain_text(text) if SUSPECT.search(text) else text for text in texts]
        return list(map(str.strip, texts))

    def private(self, texts: list[str], roles: list[str] | None = None) -> list[str]:
        return self.accounts.replace_mentions(self.masker.mask(texts, self.counts, roles), self.counts)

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
