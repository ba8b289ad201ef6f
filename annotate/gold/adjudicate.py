"""From annotations to gold."""

from collections import Counter
from collections.abc import Iterable, Iterator

from qads.annotate.disputes import by_model, opinions
from qads.annotate.gold.dawid_skene import Reliability
from qads.annotate.gold.voting import Method, join_labellings, shares
from qads.annotate.ratings import RatingsBuilder, answering_ratings, link_ratings, tag_ratings
from qads.dataset.io.spool import spooling
from qads.dataset.readers.corpus import as_records
from qads.schemas import meta
from qads.schemas.errors import UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Labelling, Post, Record, Session

METHODS = ("vote", "weighted")
_VOTE = Method("vote")
# Weights break nearly every tie, however narrowly, so a bare majority of the probability would leave nothing to review.
_ENOUGH_PROBABILITY = 0.75

OUTCOMES = {
    "vote": "decided by vote",
    "weighted": "decided by weighted vote",
    "single": "taken from their only annotator",
    "review": "kept as reviewed",
    "given": "kept with the gold that they came with",
    "unlabelled": "not labelled",
}


def adjudicate(records: Iterable[Record], *, method: str = "vote") -> Iterator[Record]:
    """Copies of the records with `gold` made from their annotations. Imported or reviewed gold is kept.

    Models vote only on records that no person labelled, and such gold is marked as model-labelled.

    `method` is "vote", or "weighted", which believes each annotator as far as the whole corpus shows them reliable.
    """
    if method not in METHODS:
        raise UsageError(f"unknown method {method}; choose from {', '.join(METHODS)}")
    records = as_records(records)
    return _weighted(records) if method == "weighted" else (_with_gold(record, _VOTE) for record in records)


def vote(record: Record) -> Labelling | None:
    """The majority's labelling, whatever gold the record has."""
    return _joined(record, _VOTE)


def outcome(record: Record) -> str:
    """How the record's gold came to be: a key of OUTCOMES."""
    if record.gold is None:
        return "unlabelled"
    return "review" if meta.REVIEW.get(record.gold) else meta.METHOD.get(record.gold) or "given"


class Outcomes:
    """Counts what adjudication came to, as the records pass."""

    def __init__(self) -> None:
        self.records: Counter[str] = Counter()
        self.incomplete = self.undecided_turns = self.undecided_records = self.model_labelled = 0

    def count(self, record: Record) -> Record:
        self.records[kind := outcome(record)] += 1
        if record.gold:
            self.model_labelled += by_model(record.gold)
            self.incomplete += not record.gold.complete
            if kind in METHODS and (undecided := meta.UNDECIDED.get(record.gold)):
                self.undecided_turns += len(undecided)
                self.undecided_records += 1
        return record

    def __str__(self) -> str:
        return ", ".join(f"{self.records[kind]:,} {words}" for kind, words in OUTCOMES.items() if self.records[kind])


def _with_gold(record: Record, method: Method) -> Record:
    if outcome(record) in ("review", "given"):
        return record
    reviews = [labelling for labelling in record.annotations if meta.REVIEW.get(labelling)]
    gold = reviews[-1] if reviews else _joined(record, method)
    return record.model_copy(update={"gold": gold or record.gold})


def _joined(record: Record, method: Method) -> Labelling | None:
    labellings = opinions(record)
    if len(labellings) == 1:
        gold = meta.UNDECIDED.added_to(meta.METHOD.added_to(labellings[0], "single"), [])
        return meta.MODEL_LABELLED.added_to(gold, True) if by_model(gold) else gold
    return join_labellings(record, labellings, method) if labellings else None


def _weighted(records: Iterable[Record]) -> Iterator[Record]:
    tags, links = RatingsBuilder(), {Session: RatingsBuilder(), Post: RatingsBuilder()}
    answering, has_also_answers = RatingsBuilder(), False
    annotators: dict[str, int] = {}
    # The weights need every record before the first can be decided, and standard input can be read only once.
    with spooling() as spool:
        for number, record in enumerate(records):
            spool.extend([dump_record(record)])
            labellings = opinions(record)
            asked = [turn for turn, given in enumerate(zip(*(one.tags for one in labellings))) if "Q" in given]
            for labelling in labellings:
                annotator = annotators.setdefault(labelling.by, len(annotators))
                tags.add(number, annotator, *tag_ratings(labelling))
                links[type(record)].add(number, annotator, *link_ratings(record, labelling))
                if isinstance(record, Session):
                    answering.add(number, annotator, *answering_ratings(labelling, asked))
                    has_also_answers |= bool(labelling.also_answers)
        on_tags = Reliability(tags.build(), annotators).support
        on_links = {kind: Reliability(ratings.build(), annotators).support for kind, ratings in links.items()}
        on_answering = Reliability(answering.build(), annotators).support if has_also_answers else shares
        methods = {
            kind: Method("weighted", on_tags, on_links[kind], on_answering, _ENOUGH_PROBABILITY) for kind in links
        }
        for record in map(spool.record, range(len(spool))):
            yield _with_gold(record, methods[type(record)])
