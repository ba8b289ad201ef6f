"""The rules, in order, on one record."""

from collections import Counter
from dataclasses import dataclass, field

from qads.dataset.clauses import is_english
from qads.dataset.cleaning.accounts import Accounts
from qads.dataset.cleaning.details import mask_details
from qads.dataset.cleaning.markup import BORDER, SUSPECT, strip_controls, strip_markup
from qads.dataset.cleaning.notices import Notices
from qads.dataset.cleaning.reindexing import keep_only
from qads.dataset.cleaning.settings import CleanSettings
from qads.dataset.cleaning.threads import cut_thread
from qads.schemas.limits import MAX_CHARACTERS
from qads.schemas.records import Post, Record, Session, Turn


@dataclass
class Outcome:
    """What became of some records. Each of `rejects` says why in `meta.rejected`."""

    kept: list[Record] = field(default_factory=list)
    rejects: list[Record] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)


class Cleaner:
    """Changes the records that it is given, and gathers them in `outcome`."""

    def __init__(self, settings: CleanSettings) -> None:
        self._settings, self._notices = settings, Notices(settings)
        self.outcome = Outcome()

    def add(self, record: Record) -> None:
        counts: Counter[str] = Counter()
        accounts = Accounts(record, self._settings)
        emptied = not (
            self._clean_session(record, accounts, counts)
            if isinstance(record, Session)
            else self._clean_post(record, accounts, counts)
        )
        if accounts.pseudonyms:
            accounts.rename(record, counts)
        dialogues = []
        if isinstance(record, Session) and self._settings.two_party and not emptied and len(set(record.roles)) > 2:
            counts["thread"] += 1
            dialogues = cut_thread(record, counts)
        if counts := +counts:
            self.outcome.counts.update(counts)
            for each in dialogues or [record]:
                _note(each, counts)
        for dialogue in dialogues:
            self.add(dialogue)
        if not dialogues:
            self._file(record, "empty" if emptied else self._reason_to_drop(record))

    def _file(self, record: Record, reason: str | None) -> None:
        if reason:
            record.meta = record.meta | {"rejected": {"reason": reason}}
            self.outcome.dropped[reason] += 1
        (self.outcome.rejects if reason else self.outcome.kept).append(record)

    def _clean_session(self, session: Session, accounts: Accounts, counts: Counter[str]) -> bool:
        """False if no turn would be left; the session then keeps them all, to be seen among the rejects."""
        numbers = list(range(len(session.turns)))
        silenced, notices = self._settings.notice_roles, []
        # One rule can uncover work for another, so they all run until nothing changes.
        while True:
            before = texts = session.texts
            texts = self._plain(texts, counts)
            if (sifted := self._notices.may_be_in("\n".join(texts))) or not set(silenced).isdisjoint(session.roles):
                for index, turn in enumerate(session.turns):
                    if turn.role in silenced:
                        texts[index], found = "", [texts[index]]
                    else:
                        texts[index], found = self._notices.sift(texts[index]) if sifted else (texts[index], [])
                    if found:
                        notices.append((numbers[index], turn, "notice", "\n".join(found)))
                        counts["notice"] += len(found)
            texts = self._private(texts, accounts, counts)
            if texts == before and all(texts):
                break
            if not any(texts):
                for turn, text in zip(
                    session.turns, self._private(self._plain(before, Counter()), accounts, Counter())
                ):
                    turn.text = text
                return False
            noticed = {number for number, *_ in notices}
            for number, turn, text in zip(numbers, session.turns, texts):
                turn.text = text
                if not text and number not in noticed:
                    notices.append((number, turn, "empty_turn", ""))
                    counts["empty_turn"] += 1
            if not all(texts):
                kept = [index for index, text in enumerate(texts) if text]
                keep_only(session, kept, counts)
                numbers = [numbers[index] for index in kept]
        for serial, (number, turn, reason, text) in enumerate(notices, 1):
            role = accounts.pseudonyms.get(turn.role, turn.role)
            turns = [Turn(role=role, text=self._private([text], accounts, Counter())[0][:MAX_CHARACTERS])]
            meta = {"rejected": {"reason": reason, "record": session.id, "turn": number}}
            self.outcome.rejects.append(Session(id=f"{session.id}#removed-{serial}", turns=turns, meta=meta))
        return True

    def _clean_post(self, post: Post, accounts: Accounts, counts: Counter[str]) -> bool:
        # The clauses repeat the title and description, so they are counted only where they are all there is.
        clause_counts = Counter[str]() if post.title or post.description else counts
        notices: list[str] = []
        texts, before = [post.title, post.description], None
        while texts != before:
            before, texts = texts, self._plain(texts, counts)
            for index in range(len(texts)):
                texts[index], found = self._notices.sift(texts[index])
                notices += found
            texts = self._private(texts, accounts, counts)
        post.title, post.description = texts
        counts["notice"] += len(notices)
        if post.clauses:
            self._clean_clauses(post, notices, accounts, clause_counts, counts)
        if notices:
            text = self._private(["\n".join(notices)], accounts, Counter())[0][:MAX_CHARACTERS]
            meta = {"rejected": {"reason": "notice", "record": post.id}}
            self.outcome.rejects.append(Post(id=f"{post.id}#removed", description=text, meta=meta))
        return bool(post.title or post.description or post.clauses)

    def _clean_clauses(
        self, post: Post, notices: list[str], accounts: Accounts, text_counts: Counter[str], counts: Counter[str]
    ) -> None:
        gone, left = "\n".join(notices), f"{post.title}\n{post.description}"
        old, before = post.texts, None
        while post.texts != before:
            before = post.texts
            # As one text, since a tag may have been cut at a `?` or a `;` within it.
            clauses = [each.strip() for each in self._plain([BORDER.join(before)], text_counts)[0].split(BORDER)]
            clauses = ["" if clause in gone and clause not in left else clause for clause in clauses]
            post.clauses = self._private(clauses, accounts, text_counts)
            if not all(post.clauses):
                counts["clause"] += post.clauses.count("")
                keep_only(post, [index for index, clause in enumerate(post.clauses) if clause], counts)
        if post.segments and post.texts != old:
            space = " " if is_english(" ".join(post.texts)) else ""
            for segment in post.segments:
                segment.text = space.join(post.texts[index] for index in sorted({segment.question, *segment.context}))

    def _plain(self, texts: list[str], counts: Counter[str]) -> list[str]:
        if SUSPECT.search("".join(texts)):
            texts = [self._plain_text(text, counts) if SUSPECT.search(text) else text for text in texts]
        return [text.strip() for text in texts]

    def _plain_text(self, text: str, counts: Counter[str]) -> str:
        before = None
        while text != before:
            before, text = text, strip_controls(text, counts)
            if self._settings.markup:
                text = strip_markup(text, counts)
        return text

    def _private(self, texts: list[str], accounts: Accounts, counts: Counter[str]) -> list[str]:
        """The texts are searched as one, since a number is often the whole answer to a request for it."""
        joined = BORDER.join(texts)
        masked = accounts.replace_mentions(mask_details(joined, self._settings.mask, counts), counts)
        return texts if masked is joined else masked.split(BORDER)

    def _reason_to_drop(self, record: Record) -> str | None:
        texts = record.texts if isinstance(record, Session) else [record.title, record.description, *record.texts]
        if max(map(len, texts)) > MAX_CHARACTERS:  # A placeholder can be longer than what it hides.
            return "too_long"
        if isinstance(record, Session):
            settings = self._settings
            for unit, count, least, most in (
                ("turns", len(texts), settings.min_turns, settings.max_turns),
                ("parties", len(set(record.roles)), settings.min_parties, settings.max_parties),
            ):
                if not least <= count <= (most or count):
                    return f"too_few_{unit}" if count < least else f"too_many_{unit}"
        return None


def _note(record: Record, counts: Counter[str]) -> None:
    """Add to what earlier cleanings did."""
    earlier = record.meta.get("cleaning")
    total = dict(earlier) if isinstance(earlier, dict) else {}
    for reason, count in sorted(counts.items()):
        total[reason] = count + (total[reason] if isinstance(total.get(reason), int) else 0)
    record.meta = record.meta | {"cleaning": total}
