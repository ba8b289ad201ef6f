"""The steps that need only one record: text rules, pseudonyms, thread cutting and filters."""

from collections import Counter
from functools import cache, partial

from qads.dataset.cleaning.accounts import Accounts, keeps_its_name
from qads.dataset.cleaning.fields import Part, account_names, clean_fields, parts_with_meta
from qads.dataset.cleaning.ids import clean_ids, may_hold_detail
from qads.dataset.cleaning.notices import Notices
from qads.dataset.cleaning.pii.masking import Masker
from qads.dataset.cleaning.records import clean_post, clean_session
from qads.dataset.cleaning.settings import CleanSettings
from qads.dataset.cleaning.text_rules import TextRules, is_plain
from qads.dataset.cleaning.threads import count_parties, cut_thread, people_of
from qads.schemas import meta
from qads.schemas.limits import MAX_CHARACTERS
from qads.schemas.records import Record, Session


class Cleaner:
    """Changes the records that it is given, and sorts them into `kept` and `rejects`, which say why in `meta`."""

    def __init__(self, settings: CleanSettings) -> None:
        self._settings, self._notices = settings, Notices(settings)
        self._is_side = cache(partial(keeps_its_name, settings=settings))
        self.kept: list[Record] = []
        self.rejects: list[Record] = []
        self.counts: Counter[str] = Counter()
        self.renamed_roles: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        settings, parts = self._settings, parts_with_meta(record)
        accounts = Accounts(record, account_names(parts, settings.keep_fields), settings)
        rules = TextRules(settings, accounts, Masker(settings.mask), Counter())
        removed = self._clean_everywhere(record, parts, rules)
        if accounts.pseudonyms:
            rules.counts["account"] += len(accounts.pseudonyms)
            if isinstance(record, Session):
                self.renamed_roles.update(accounts.pseudonyms.keys() & record.roles)
                accounts.rename(record)
        self.rejects += removed or []
        if removed is None:
            self._mark(record, Counter())
            self._keep_or_reject(record, "empty")
        elif self._settings.two_party and isinstance(record, Session) and len(set(people_of(record))) > 2:
            dialogues = cut_thread(record, rules.counts)
            self._mark(dialogues[0], rules.counts)
            for dialogue in dialogues:
                self.add(dialogue)
        else:
            self._mark(record, rules.counts)
            self._keep_or_reject(record, self._reason_to_drop(record))

    def leaves_alone(self, id: str, roles: list[str], texts: list[str]) -> bool:
        """Whether `add` would surely keep, unchanged, a session that has no speakers and no fields."""
        settings, sides = self._settings, frozenset(roles)
        if self._outside_limits(len(roles), len(sides)) or (settings.two_party and len(sides) > 2):
            return False
        if may_hold_detail(id) or not all(map(self._is_side, sides)) or not all(texts) or not is_plain(texts):
            return False
        if any(self._notices.sift(texts[index], roles[index])[1] for index in self._notices.suspects(texts, roles)):
            return False
        masker = Masker(settings.mask)  # Names take too long to find for a trial run to pay.
        return not masker.reads_every_turn and masker.mask(texts, Counter(), roles) == texts

    def _clean_everywhere(self, record: Record, parts: list[Part], rules: TextRules) -> list[Record] | None:
        """What was taken out, or None if nothing is left. A detail found in one field is masked in all."""
        clean_fields(parts, rules)
        taken: list[Record] = []
        while True:
            known = len(rules.masker.known)
            if isinstance(record, Session):
                removed = clean_session(record, rules, self._notices)
            else:
                removed = clean_post(record, rules, self._notices)
            taken += removed or []
            learned, known = len(rules.masker.known) > known, len(rules.masker.known)
            if known:
                clean_fields(parts_with_meta(record), rules)
            # A post's clauses and segments may reveal a detail in its description.
            if removed is None or (len(rules.masker.known) == known and (isinstance(record, Session) or not learned)):
                break
        clean_ids(record, taken, rules)
        return None if removed is None else taken

    def _mark(self, record: Record, counts: Counter[str]) -> None:
        """Add to what earlier cleanings did. Even empty counts show that the record has been cleaned."""
        total = dict(meta.CLEANING.get(record) or {})
        for reason, count in sorted(counts.items()):
            if count:
                self.counts[reason] += count
                total[reason] = count + total.get(reason, 0)
        record.meta = meta.CLEANING.set_in(record.meta, total)

    def _keep_or_reject(self, record: Record, reason: str | None) -> None:
        if reason:
            record.meta = meta.REJECTED.set_in(record.meta, {"reason": reason})
            self.counts[reason] += 1
        (self.rejects if reason else self.kept).append(record)

    def _reason_to_drop(self, record: Record) -> str | None:
        if meta.CLEANING.get(record):  # A placeholder can be longer than what it hides.
            texts = record.texts if isinstance(record, Session) else [record.title, record.description, *record.texts]
            if max(map(len, texts)) > MAX_CHARACTERS:
                return "too_long"
        return self._outside_limits(len(record.turns), count_parties(record)) if isinstance(record, Session) else None

    def _outside_limits(self, turns: int, parties: int) -> str | None:
        settings = self._settings
        for unit, count, least, most in (
            ("turns", turns, settings.min_turns, settings.max_turns),
            ("parties", parties, settings.min_parties, settings.max_parties),
        ):
            if not least <= count <= (most or count):
                return f"too_few_{unit}" if count < least else f"too_many_{unit}"
        return None
