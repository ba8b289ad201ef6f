"""`qads faq`: label, trim, score, group and rank."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any, cast

from qads.baselines.llm.client import LlmClient
from qads.baselines.model import Model
from qads.baselines.predictions import predict_batch
from qads.baselines.registry import load_model
from qads.dataset.io.output import PathLike
from qads.dataset.io.progress import tracked
from qads.dataset.io.spool import Spool, spooling
from qads.dataset.labels.choice import LabelSources
from qads.dataset.parallel.batches import no_collection
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.dataset.readers.corpus import as_records
from qads.exports.faq import grouping
from qads.exports.faq.entries import Entry, entry_of, gap_of
from qads.exports.faq.faq import Faq
from qads.exports.faq.questions import Question, questions_in, split_questions
from qads.exports.faq.rewriting import Rewriter
from qads.exports.faq.sides import Sides
from qads.exports.faq.stock_phrases import learn_trimmer
from qads.exports.faq.usability import Usability
from qads.exports.faq.vectors import SentenceEncoder, answer_vectors, term_vectors
from qads.exports.faq.words import wording
from qads.schemas import meta
from qads.schemas.errors import DataError, UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Labelling, Record, Session

log = logging.getLogger(__name__)

MIN_USABILITY = 0.35
_MIN_GENERALITY = 0.3
_MIN_GAP_COUNT = 2
_SAMPLE_SESSIONS = 3000
_BATCH_SESSIONS = 500
_ENDLESS_TURNS = 200


def build_faq(
    records: Iterable[Record],
    *,
    asker: str | Collection[str] = (),
    by: str | None = None,
    keep_all: bool = False,
    encoder: PathLike | None = None,
    threshold: float | None = None,
    model: str | None = None,
    client: LlmClient | None = None,
    workers: Workers | None = None,
) -> Faq:
    """The distinct questions of some sessions, best first, by their gold, else their prediction, else `fast`.

    `asker` names the customers' roles, and `by` a `meta` field whose values are kept apart. With `keep_all` no pair is
    dropped as unusable. Questions are grouped by their words, or by the sentence `encoder` of that name, down to a
    similarity of `threshold`. The language `model`, as `llm:NAME`, rewrites each entry through `client`.
    """
    if threshold is None:
        threshold = grouping.ENCODER_THRESHOLD if encoder else grouping.THRESHOLD
    if not 0 < threshold <= 1:
        raise UsageError(f"--threshold is a similarity above 0 and up to 1, not {threshold}")
    builder = Builder(
        usability=Usability.bundled(),
        askers=[asker] if isinstance(asker, str) else asker,
        by=by.removeprefix("meta.") if by else None,
        keep_all=keep_all,
        encoder=SentenceEncoder(str(encoder)) if encoder else None,
        threshold=threshold,
        rewriter=Rewriter(model, client) if model else None,
    )
    return builder.build(as_records(records), workers)


@dataclass(kw_only=True)
class Builder:
    usability: Usability
    askers: Collection[str] = ()
    by: str | None = None
    keep_all: bool = False
    encoder: SentenceEncoder | None = None
    threshold: float = grouping.THRESHOLD
    rewriter: Rewriter | None = None
    _lines: dict[str, int] = field(default_factory=dict)  # Where each session is in the spool.

    def build(self, records: Iterable[Record], workers: Workers | None = None) -> Faq:
        with spooling() as spool:
            for lines in map_batches(partial(_labelled_lines, load_model("fast")), records, workers, "Matching"):
                spool.extend(lines)
            with no_collection():
                faq = self._ranked(list(self._questions(spool)), len(spool))
            faq.dialogues = {id: self._session(spool, id) for id in faq.sessions_to_show()}
            if self.rewriter:
                for start in range(0, len(faq.entries), _BATCH_SESSIONS):
                    entries = faq.entries[start : start + _BATCH_SESSIONS]
                    self.rewriter.rewrite(
                        entries, [self._session(spool, entry.sources[0].session) for entry in entries]
                    )
        return faq

    def _session(self, spool: Spool, id: str) -> Session:
        return cast(Session, spool.record(self._lines[id]))

    @property
    def _min_usability(self) -> float:
        return 0 if self.keep_all else MIN_USABILITY

    def _sessions(self, spool: Spool, numbers: Iterable[int]) -> Iterator[tuple[Session, Labelling]]:
        for number in numbers:
            session = cast(Session, spool.record(number))
            labelling = cast(Labelling, LabelSources().choose(session))
            self._lines[session.id] = number
            yield session, labelling

    def _questions(self, spool: Spool) -> Iterator[Question]:
        sample = partial(self._sessions, spool, range(0, len(spool), len(spool) // _SAMPLE_SESSIONS + 1))
        sides = Sides(self.askers, sample())
        trimmer = learn_trimmer((*labelled, sides.askers(*labelled)) for labelled in sample())
        segmenter = load_model("segmenter")
        sessions = self._sessions(spool, tracked(range(len(spool)), "Trimming", len(spool)))
        spellings: dict[str, str] = {}
        without_field, cleaned, turns, endless_turns = 0, False, 0, 0
        while batch := list(islice(sessions, _BATCH_SESSIONS)):
            questions = []
            for session, labelling in batch:
                group = _group_of(session, self.by) if self.by else ""
                without_field += bool(self.by and not group)
                turns += len(session.turns)
                endless_turns += len(session.turns) * _is_endless(session)
                cleaned |= meta.CLEANING.get(session) is not None
                for question in questions_in(
                    session, labelling, sides.askers(session, labelling), trimmer, self.keep_all
                ):
                    question.group = spellings.setdefault(group.casefold(), group)
                    questions.append(question)
            questions = list(split_questions(questions, segmenter))
            self.usability.score(questions)
            yield from questions
        sides.check()
        if without_field and without_field == len(spool):
            fields = ", ".join(spool.record(0).meta) or "none"
            raise DataError(f"no record has meta.{self.by} to keep apart by; the first record's meta fields: {fields}")
        if len(spool) and not cleaned:
            log.warning("these chats were never cleaned, so the FAQ may hold personal details; run `qads clean` first")
        if without_field:
            log.warning("meta.%s is missing in %d of the records, which are taken together", self.by, without_field)
        if 2 * endless_turns > turns:
            log.warning(
                "most turns are in sessions of %d turns or more, and a question counts once a session; "
                "give --gap 6 when you import or clean the export, to cut it at pauses of 6 hours",
                _ENDLESS_TURNS,
            )

    def _ranked(self, questions: list[Question], sessions: int) -> Faq:
        entries: list[Entry] = []
        gaps: list[Entry] = []
        dropped: Counter[str] = Counter()
        for askings in self._groups(questions):
            if entry := entry_of(askings, self._min_usability):
                entries.append(entry)
                continue
            dropped.update("of no use to others" if asking.answers else "unanswered" for asking in askings)
            is_frequent = len({asking.session for asking in askings}) >= _MIN_GAP_COUNT
            if is_frequent and fmean(asking.generality for asking in askings) >= _MIN_GENERALITY:
                gaps.append(gap_of(askings))
        entries.sort(key=lambda entry: (-entry.score, entry.id))
        gaps.sort(key=lambda gap: (-gap.count, gap.id))
        return Faq(entries=entries, gaps=gaps, sessions=sessions, questions=len(questions), dropped=dropped, by=self.by)

    def _groups(self, questions: Sequence[Question]) -> Iterator[list[Question]]:
        """The askings of each distinct question. Those with the same wording are clustered as one row."""
        wordings: dict[str, dict[str, list[Question]]] = defaultdict(dict)
        for question in questions:
            wordings[question.group].setdefault(wording(question.text), []).append(question)
        for rows in (list(by_wording.values()) for by_wording in wordings.values()):
            best = [max(askings, key=lambda asking: asking.usability) for askings in rows]
            vectors = (self.encoder or term_vectors)([asking.text for asking in best])
            groups: dict[int, list[Question]] = defaultdict(list)
            answers = answer_vectors(
                asking.answer if asking.usability >= self._min_usability else "" for asking in best
            )
            for number, askings in zip(grouping.cluster(vectors, answers, self.threshold).tolist(), rows):
                groups[number] += askings
            yield from groups.values()


def _group_of(session: Session, field: str) -> str:
    """The text of a `meta` field, whose name may be in any letter case."""
    alike = (value for name, value in session.meta.items() if name.casefold() == field.casefold())
    return _as_text(session.meta.get(field, next(alike, None)))


def _as_text(value: Any) -> str:
    if isinstance(value, list):  # Tags, in any order.
        return ", ".join(sorted(map(_as_text, value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if value is None or isinstance(value, str):
        return " ".join((value or "").split())
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _is_endless(session: Session) -> bool:
    return len(session.turns) >= _ENDLESS_TURNS and not session.gold and meta.TIME.name in (session.turns[0].meta or ())


def _as_session(record: Record) -> Session:
    if isinstance(record, Session):
        return record
    columns = ", ".join(name for name in record.meta if name != meta.CLEANING.name)
    raise DataError(
        f"record {record.id} is a post, and a FAQ needs answers. If a column of its table has them, give "
        f"--column answer=NAME when you import or clean it{f'; its other columns: {columns}' if columns else ''}"
    )


def _labelled_lines(matcher: Model[Any], batch: Sequence[Record]) -> list[bytes]:
    sessions = list(map(_as_session, batch))
    bare = [session for session in sessions if LabelSources().choose(session) is None]
    matched = iter(predict_batch(matcher, False, bare) if bare else ())
    return [dump_record(session if LabelSources().choose(session) else next(matched)) for session in sessions]
