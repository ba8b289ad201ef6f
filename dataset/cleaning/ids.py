"""A record's id is often made of a file's name or a customer's number, which must not outlast the masking."""

import re

from qads.dataset.cleaning.accounts import pseudonym
from qads.dataset.cleaning.pii.kinds import Passage, narrowed
from qads.dataset.cleaning.pii.masking import find_details
from qads.dataset.cleaning.text_rules import TextRules
from qads.schemas import meta
from qads.schemas.records import Record


def clean_ids(record: Record, taken_out: list[Record], rules: TextRules) -> None:
    """Change, in place, the record's id, that of the thread it was cut from, and those of the parts that it lost."""
    if (thread := meta.CUT_FROM.get(record)) and (private := _private_id(thread, rules)) != thread:
        record.meta = meta.CUT_FROM.set_in(record.meta, private)
    if (private := _private_id(record.id, rules)) != record.id:
        for part in taken_out:
            part.id = private + part.id.removeprefix(record.id)
            part.meta[meta.REJECTED.name]["record"] = private
        record.id = private
        rules.counts["record_id"] += 1


def may_hold_detail(id: str) -> bool:
    """By its form alone."""
    return "@" in id or "wxid_" in id


def _private_id(id: str, rules: TextRules) -> str:
    """With pseudonyms, so that ids stay distinct. A number goes only if the record shows it to be personal."""
    spans = [span[:2] for span in rules.masker.known_in(id)] if rules.masker.known else []
    if may_hold_detail(id):
        found = find_details(Passage(narrowed(id)), ())
        spans += [(start, end) for start, end, kind in found if kind in {"email", "wechat"} & {*rules.masker.kinds}]
    for name in rules.accounts.distinctive_in(id) if rules.accounts.pseudonyms else ():
        spans += [match.span() for match in re.finditer(rf"(?i)(?<![a-z\d]){re.escape(name)}(?![a-z\d])", narrowed(id))]
    pieces, place = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= place:
            pieces += [id[place:start], pseudonym(id[start:end], rules.settings.salt)]
            place = end
    return "".join([*pieces, id[place:]])
