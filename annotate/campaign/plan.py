"""What a push was asked to do, and from that each record's overlap, suggestion or versions to rate."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from qads.annotate.campaign.upload import Planned
from qads.annotate.form.config import Purpose
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Labelling, Post, Record

log = logging.getLogger(__name__)

Predict = Callable[[Iterable[Record]], Iterable[Record]]

GOLD_EVERY = 10
_MOST_COMPARED = 6


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `push`, checked against each other."""

    overlap: int
    overlap_share: float
    sample: int | None
    select: str
    seed: int
    suggest: bool
    suggest_overlapping: bool
    predict: Predict
    review: bool
    again: bool
    practice: bool
    gold: bool
    gold_every: int
    compare: Mapping[str, Predict] | None

    @property
    def purpose(self) -> Purpose:
        if self.check:
            return "checks"
        return "review" if self.review else "rating" if self.compare else "labelling"

    @property
    def check(self) -> str | None:
        return "gold" if self.gold else "practice" if self.practice else None

    def __post_init__(self) -> None:
        modes = self.review, self.practice, self.gold, self.compare is not None
        assisted = self.suggest or self.select != "random"
        faults = {
            "--overlap, --sample and --gold-every are at least 1": (
                min(self.overlap, self.gold_every) < 1 or (self.sample is not None and self.sample < 1)
            ),
            "--overlap-share is above 0 and at most 1": not 0 < self.overlap_share <= 1,
            "--overlap-share needs --overlap 2 or more": self.overlap_share < 1 and self.overlap == 1,
            "--select is random or uncertain": self.select not in ("random", "uncertain"),
            "--select uncertain needs --sample N": self.select == "uncertain" and self.sample is None,
            "--suggest-overlapping needs --suggest MODEL": self.suggest_overlapping and not self.suggest,
            "give only one of --review, --practice, --gold and --compare": sum(modes) > 1,
            "--review sends the most disputed first, pre-filled, to one person: leave out --overlap, --suggest, "
            "--select": self.review and (self.overlap > 1 or assisted),
            "--again goes with --review": self.again and not self.review,
            "--gold-every goes with --gold": self.gold_every != GOLD_EVERY and not self.gold,
            "--practice and --gold go to everyone: leave out --overlap": self.purpose == "checks" and self.overlap > 1,
            f"--compare takes 2 to {_MOST_COMPARED} different segmenters, as in segmenter,cps,nss": (
                self.compare is not None and not 2 <= len(self.compare) <= _MOST_COMPARED
            ),
            "--compare shows the models' own segments: leave out --suggest and --select": self.compare and assisted,
        }
        for message, found in faults.items():
            if found:
                raise UsageError(message)


def to_suggest(records: list[Record], request: Request) -> list[Record]:
    """Those of a round that are pre-filled."""
    overlaps = _overlaps(len(records), request)
    wanted = [record for record, overlap in zip(records, overlaps) if overlap == 1 or request.suggest_overlapping]
    if request.suggest and (blank := len(records) - len(wanted)):
        advice = "since they inflate agreement; --suggest-overlapping adds them"
        log.warning("no suggestions on the %d records that overlap, %s", blank, advice)
    return wanted if request.suggest else []


def suggestions_for(records: list[Record], predict: Predict) -> dict[str, Labelling]:
    """By id. A language model may fail on a few records, which then go blank."""
    found = {record.id: record.prediction for record in predict(records) if record.prediction} if records else {}
    if bare := [record.id for record in records if record.id not in found]:
        if not found:
            raise DataError(f"record {bare[0]} has no prediction to suggest; run `qads match` or `qads segment`")
        log.warning("%d records have no prediction to suggest, such as %s", len(bare), bare[0])
    return found


def make_plan(records: list[Record], suggestions: Mapping[str, Labelling], request: Request) -> list[Planned]:
    overlaps = _overlaps(len(records), request)
    if request.compare:
        segments = {model: _segments(records, model, predict) for model, predict in request.compare.items()}
        return [
            Planned(record, overlap, versions={model: segments[model][record.id] for model in segments})
            for record, overlap in zip(records, overlaps)
            if all(record.id in by_record for by_record in segments.values())
        ]
    check: dict[str, object] | None = None
    if request.purpose == "checks":
        check = {"check": "gold", "every": request.gold_every} if request.gold else {"check": "practice"}
    return [Planned(record, n, suggestions.get(record.id), check=check) for record, n in zip(records, overlaps)]


def call_models(records: list[Record], prefilled: list[Record], request: Request) -> None:
    """Call each model on what a push would, and drop the results."""
    compared = [(predict, records) for predict in (request.compare or {}).values()]
    for predict, asked in [(request.predict, prefilled), *compared]:
        deque(predict(asked), maxlen=0)


def _overlaps(count: int, request: Request) -> list[int]:
    """Overlap is spread evenly through the round, so that agreement can be measured from its first day."""
    share = Fraction(request.overlap_share).limit_denominator(1_000_000)
    return [request.overlap if ceil((i + 1) * share) > ceil(i * share) else 1 for i in range(count)]


def _segments(records: list[Record], model: str, predict: Predict) -> dict[str, list[str]]:
    def texts() -> Iterator[tuple[str, list[str]]]:
        for post in predict([record.model_copy(update={"segments": None}) for record in records]) if records else []:
            if isinstance(post, Post) and post.segments is not None:
                yield post.id, [segment.text for segment in post.segments]
            else:
                log.warning("left out %s, which %s did not segment", post.id, model)

    return dict(texts())
