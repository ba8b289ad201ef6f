"""The personal details that records still hold: for the warning of `build`, and the hint of `clean`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from qads.dataset.cleaning.accounts import Accounts
from qads.dataset.cleaning.fields import clean_fields, parts_with_meta
from qads.dataset.cleaning.lexicon import data
from qads.dataset.cleaning.pii.kinds import ALL_KINDS, DEFAULT_KINDS, Detail
from qads.dataset.cleaning.pii.masking import Masker, find_details, passage_at
from qads.dataset.cleaning.screening import Keywords
from qads.dataset.cleaning.settings import CleanSettings
from qads.dataset.cleaning.text_rules import TextRules
from qads.schemas.parsing import parse_record
from qads.schemas.records import Labelling, Record, Session, Turn


def _telltales(*sections: str) -> list[str]:
    return [word for section in sections for word in data("announcements")[section]["telltales"].split("|")]


# Names and addresses take long to find, so the search for a hint reads only turns with these words, and the replies.
_TELLTALES: dict[Detail, list[str]] = {
    "name": _telltales("chinese_names", "english_names"),
    "address": _telltales("chinese_addresses", "english_addresses"),
}
_MOST_RECORDS_READ = 200
_ONLY_MASKING = CleanSettings(pseudonyms=False, markup=False)


def personal_details(record: Record) -> dict[str, set[Detail]]:
    """What `clean` would mask by default, by where it stands: `text`, `speaker`, or a field, as in `meta.phone`."""
    found: dict[str, set[Detail]] = {}

    def note(place: str, counts: Counter[str]) -> None:
        if kinds := {kind for kind in ALL_KINDS if counts[kind]}:
            found.setdefault(place, set()).update(kinds)

    def search(place: str, texts: list[str], roles: list[str] | None = None) -> None:
        masker.mask([text.replace("\0", " ") for text in texts], counts := Counter[str](), roles)
        note(place, counts)

    masker, accounts = Masker(DEFAULT_KINDS), Accounts(record, (), _ONLY_MASKING)
    if isinstance(record, Session):
        search("text", record.texts, record.roles)
    else:
        search("text", [record.title, record.description])
        search("text", record.texts)
        search("text", [segment.text for segment in record.segments or ()])
    search("speaker", list(accounts.pseudonyms))
    for part in parts_with_meta(record):
        owner = "turns." if isinstance(part, Turn) else "labellings." if isinstance(part, Labelling) else ""
        for key, value in (part.meta or {}).items():
            rules = TextRules(_ONLY_MASKING, accounts, masker, Counter())
            clean_fields([part.model_copy(update={"meta": {key: value}})], rules)
            note(f"{owner}meta.{key}", rules.counts)
    return found


def first_with_names_or_addresses(lines: Iterable[bytes], kinds: Collection[Detail]) -> dict[Detail, str]:
    """For each of those two kinds that a quick look at these lines of JSON finds, the id of a record that has it."""
    found: dict[Detail, str] = {}
    allowance = dict.fromkeys(kinds, _MOST_RECORDS_READ)
    telltales = {kind: [word.encode() for word in _TELLTALES[kind]] for kind in kinds}
    for line in lines:
        if not any(allowance.values()):
            break
        holds: Callable[[bytes], bool] = line.lower().__contains__
        for kind in kinds:
            if allowance[kind] and any(map(holds, telltales[kind])):
                allowance[kind] -= 1
                if _has(record := parse_record(line.decode()), kind):
                    found[kind], allowance[kind] = record.id, 0
    return found


def _has(record: Record, kind: Detail) -> bool:
    texts, roles = (
        (record.texts, record.roles) if isinstance(record, Session) else ([record.title, record.description], None)
    )
    telling = Keywords(_TELLTALES[kind]).texts_with(texts)
    indices = sorted(telling.union(index + 1 for index in telling) - {len(texts)})
    return any(span.kind == kind for index in indices for span in find_details(passage_at(texts, index, roles), [kind]))
