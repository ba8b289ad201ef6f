"""The `meta` of a record, its turns and its labellings, at any depth. A field's name is the cue for its value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from qads.dataset.cleaning.accounts import pseudonym
from qads.dataset.cleaning.lexicon import data
from qads.dataset.cleaning.pii.kinds import PLACEHOLDER, Passage, narrowed
from qads.dataset.cleaning.pii.masking import holds_detail
from qads.dataset.cleaning.text_rules import TextRules
from qads.schemas import meta
from qads.schemas.records import Labelling, Record, Session, Turn

Part = Record | Turn | Labelling

_PATTERNS = {name: re.compile(pattern) for name, pattern in data("fields").items()}
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]{5,15}(?:Z|[+-][\d:]{4,5})?)?|[\d:]{4,8}(?:\.\d{3})?")
_TIME_AND_REPLY = {meta.TIME.name, meta.REPLY_TO.name}
# These hold counts, ids, and the names of annotators and models, which later steps go by.
_OURS = meta.CLEANING, meta.REJECTED, meta.CUT_FROM, meta.SELECTED_BY, meta.SUGGESTION


class _Field(NamedTuple):
    """What its name says of its value."""

    cue: str
    account: bool
    maybe_account: bool
    address: bool


def parts_with_meta(record: Record) -> list[Part]:
    """The record, and its labellings and turns, where they have fields that could hold anything personal."""
    parts: list[Part | None] = [record, record.gold, record.prediction, *record.annotations]
    if isinstance(record, Session):
        parts += [turn for turn in record.turns if turn.meta and not is_only_time(turn.meta)]
    return [part for part in parts if part and part.meta]


def account_names(parts: list[Part], kept: tuple[str, ...]) -> Iterator[str]:
    for part in parts:
        if not isinstance(part, Labelling):
            yield from _account_names(part.meta, "", "", kept)


def clean_fields(parts: list[Part], rules: TextRules) -> None:
    for part in parts:
        fields = part.meta or {}
        kept = {key.name for key in _OURS if key.name in fields and key.get(part) is not None}
        kept.update(rules.settings.keep_fields, ["by"] if isinstance(part, Labelling) else [])
        if (cleaned := _cleaned(fields, "", "", kept, rules)) != fields:
            part.meta = cleaned


def is_only_time(fields: dict[Any, Any]) -> bool:
    time = fields.get(meta.TIME.name, "00:00")
    return fields.keys() <= _TIME_AND_REPLY and type(time) is str and bool(_TIME.fullmatch(time))


@lru_cache(4096)
def _field(parent: str, key: str) -> _Field:
    name = _WORD_BREAK.sub(" ", f"{parent} {key}").lower().strip()
    account, maybe, address, thing = (
        bool(_PATTERNS[kind].search(name)) for kind in ("accounts", "maybe_accounts", "addresses", "things")
    )
    return _Field("id:" if thing else f"{name}:", account, maybe, address)


def _as_text(value: Any) -> str | None:
    """A spreadsheet turns a phone number into an integer, and pandas turns that into a float."""
    if isinstance(value, str):
        return value
    whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return str(int(value)) if whole and 1e4 <= value < 1e20 else None


def _account_names(value: Any, parent: str, key: str, kept: tuple[str, ...], nicknamed: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        nicknamed = any(_PATTERNS["nicknames"].search(str(name).lower()) for name in value)
        for name, item in value.items():
            if name not in kept:
                yield from _account_names(item, key, str(name), kept, nicknamed)
    elif isinstance(value, list):
        for item in value:
            yield from _account_names(item, parent, key, kept)
    elif (field := _field(parent, key)).account or field.maybe_account:
        text = _as_text(value)
        if text and (field.account or (len(text) <= 40 and (nicknamed or _is_someone(text)))):
            yield text


@lru_cache(4096)
def _is_someone(text: str) -> bool:
    from qads.dataset.cleaning.pii.people import is_person

    return is_person(text) or bool(re.fullmatch(r"(?i)[a-z]{2,}[._]?[a-z]*_\d{2,}", text))


def _cleaned(value: Any, parent: str, key: str, kept: set[str], rules: TextRules) -> Any:
    if isinstance(value, dict):
        fields = {}
        for name, item in value.items():
            if name in kept:
                fields[name] = item
            else:
                fields[_cleaned_key(name, bool(key), rules)] = _cleaned(item, key, str(name), kept, rules)
        return fields
    if isinstance(value, list):
        return [_cleaned(item, parent, key, kept, rules) for item in value]
    if not (text := _as_text(value)) or (_TIME.fullmatch(text) and ":" in text):
        return value
    cleaned = _cleaned_text(text, key, _field(parent, key), rules)
    return value if cleaned == text else cleaned


def _cleaned_key(key: Any, nested: bool, rules: TextRules) -> Any:
    """A pseudonym and not a placeholder, so that two keys stay two."""
    if not isinstance(key, str):
        return key
    named = nested and key in rules.accounts.pseudonyms and rules.accounts.distinctive_in(key)
    if named or holds_detail(key, "", rules.settings.fixed_kinds):
        rules.counts["mention"] += 1
        return pseudonym(key, rules.settings.salt)
    return key


def _cleaned_text(text: str, key: str, field: _Field, rules: TextRules) -> str:
    if (field.account or field.maybe_account) and text in rules.accounts.pseudonyms:
        return rules.accounts.pseudonyms[text]
    # A thread's title is the poster's words as much as the turns are.
    if key == "title" or key in rules.settings.meta_fields:
        [text] = rules.settled([text])
    masker = rules.masker
    is_address = field.address and "address" in masker.kinds and not PLACEHOLDER.fullmatch(text)
    if is_address and "://" not in text and not holds_detail(text, "", ("email", "ip")):
        masker.remember(narrowed(text), "address")
        rules.counts["address"] += 1
        return "[ADDRESS]"
    before = None
    while text != before:
        before, [text] = text, masker.mask_known([text], rules.counts)
        if holds_detail(text, field.cue, masker.kinds):
            text = masker.mask_passage(text, Passage(narrowed(text), field.cue), rules.counts)
        [text] = rules.accounts.replace_mentions([text], rules.counts)
    return text
