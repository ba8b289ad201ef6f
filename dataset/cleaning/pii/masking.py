"""Placeholders in place of personal details, wherever in a record a detail stands once it has been found."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from qads.dataset.cleaning.links import find_links, is_whole_value, link_at
from qads.dataset.cleaning.markup import BORDER
from qads.dataset.cleaning.pii.kinds import MASKED, Detail, Passage, Span, narrowed
from qads.dataset.cleaning.pii.patterns import SUSPECT, SUSPECT_WORDS, WECHAT_WORDS, find_by_pattern
from qads.dataset.cleaning.screening import texts_matching

_CONTEXT_CHARACTERS = 200
_CONTEXT_TURNS = 3
_SEPARATORS = re.compile(rf"[\s().{BORDER}-]+")


class Masker:
    """Masks the texts of one record. It remembers what it found, since a value is often repeated without its cue."""

    def __init__(self, kinds: tuple[Detail, ...]) -> None:
        self.kinds = kinds
        self.reads_every_turn = "name" in kinds or "address" in kinds
        self.known: dict[str, Detail] = {}

    def mask(self, texts: list[str], counts: Counter[str], roles: Sequence[str] | None = None) -> list[str]:
        """Texts that follow one another, by these roles or else by one writer. Run it until nothing changes."""
        if not self.kinds:
            return texts
        texts = self.mask_known(texts, counts)
        masked = texts.copy()
        suspects = _suspects(texts)
        for index in range(len(texts)) if self.reads_every_turn else sorted(suspects):
            passage = passage_at(texts, index, roles)
            masked[index] = self.mask_passage(texts[index], passage, counts, suspect=index in suspects)
        return masked

    def mask_passage(self, text: str, passage: Passage, counts: Counter[str], *, suspect: bool = True) -> str:
        spans = [span for span in find_details(passage, self.kinds, suspect=suspect) if span.kind in self.kinds]
        for start, end, kind in spans:
            self.remember(passage.text[start:end], kind)
        return _replaced(text, spans, counts)

    def remember(self, value: str, kind: Detail) -> None:
        values = [value]
        if kind == "name":
            from qads.dataset.cleaning.pii.people import distinctive_parts

            values = distinctive_parts(value)
        for key in map(_squeezed, values):
            if kind == "name" or len(key) > 4:
                self.known.setdefault(key, kind)

    def mask_known(self, texts: list[str], counts: Counter[str]) -> list[str]:
        """A value may run over BORDERs, which stay."""
        if not self.known:
            return texts
        return [_replaced(text, list(self.known_in(text)), counts) for text in texts]

    def known_in(self, text: str) -> Iterator[Span]:
        squeezed = _squeezed(text := narrowed(text))
        present = sorted((value for value in self.known if value in squeezed), key=len, reverse=True)
        links = find_links(text) if present else []
        for value in present:
            for match in re.finditer(_spellings(value, self.known[value]), text, re.IGNORECASE):
                link = link_at(links, match.start())
                if link is None or is_whole_value(text, link, *match.span()):
                    text = text[: match.start()] + MASKED * len(match[0]) + text[match.end() :]
                    yield Span(*match.span(), self.known[value])


def find_details(passage: Passage, kinds: Collection[Detail], *, suspect: bool = True) -> list[Span]:
    """Those with a fixed form, unless screening has cleared it, and names and addresses if `kinds` has them."""
    links = find_links(passage.text)
    spans = list(find_by_pattern(passage, links)) if suspect else []
    if "name" in kinds or "address" in kinds:
        from qads.dataset.cleaning.pii.people import find_names_and_addresses

        spans += find_names_and_addresses(passage, spans, links)
    return spans


def holds_detail(text: str, cue: str, kinds: tuple[Detail, ...]) -> bool:
    """For a text that stands alone. Short ones, such as names and the values of a column, repeat."""
    return (_holds_detail if len(text) <= _CONTEXT_CHARACTERS else _holds_detail.__wrapped__)(text, cue, kinds)


@lru_cache(2**14)
def _holds_detail(text: str, cue: str, kinds: tuple[Detail, ...]) -> bool:
    by_form_only = "name" not in kinds and "address" not in kinds
    if by_form_only and 1 not in _suspects([cue.replace("\0", " "), text.replace("\0", " ")]):
        return False
    return any(span.kind in kinds for span in find_details(Passage(narrowed(text), cue), kinds))


def passage_at(texts: Sequence[str], index: int, roles: Sequence[str] | None) -> Passage:
    """A value often answers a request for it, and people split both over several messages."""
    start = index
    while start and index - start < _CONTEXT_TURNS and (not roles or roles[start - 1] == roles[index]):
        start -= 1
    asked = start
    while roles and asked and start - asked < _CONTEXT_TURNS and roles[asked - 1] != roles[index]:
        asked -= 1
    lead, question = ("\n".join(texts[a:b])[-_CONTEXT_CHARACTERS:] for a, b in ((start, index), (asked, start)))
    return Passage(narrowed(texts[index]), narrowed(lead), narrowed(question))


def _suspects(texts: list[str]) -> set[int]:
    suspects = SUSPECT_WORDS.texts_with(texts)
    for index in suspects and WECHAT_WORDS.texts_with(texts):
        suspects.update(range(index, min(index + _CONTEXT_TURNS, len(texts))))
    return suspects.union(texts_matching(SUSPECT, "\0".join(texts)))


def _replaced(text: str, spans: Iterable[Span], counts: Counter[str]) -> str:
    for start, end, kind in sorted(spans, reverse=True):
        text = f"{text[:start]}[{kind.upper()}]{BORDER * text.count(BORDER, start, end)}{text[end:]}"
        counts[kind] += 1
    return text


def _squeezed(text: str) -> str:
    return _SEPARATORS.sub("", text).lower()


def _spellings(value: str, kind: Detail) -> str:
    """The pattern of a value with any separators, where it is not part of a longer word or number."""
    if kind == "name" and value.isascii():
        return rf"(?<![\w@.]){re.escape(value)}(?![\w@])"
    inner = rf"[\s().{BORDER}-]{{0,4}}".join(map(re.escape, value))
    before, after = (
        r"\d" if edge.isdigit() else "[a-z0-9]" if edge.isascii() else "(?!)" for edge in (value[0], value[-1])
    )
    return f"(?<!{before}){inner}(?!{after})"
