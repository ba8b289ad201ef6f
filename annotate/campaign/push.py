"""Send records to Label Studio, to be labelled or reviewed."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from math import ceil
from typing import Literal

from qads.annotate.campaign.selection import at_random, most_uncertain
from qads.annotate.campaign.upload import Planned, Rounds, raise_overlap, refresh_suggestions, upload
from qads.annotate.form.config import Form
from qads.annotate.form.reviews import doubted_turns
from qads.annotate.form.tasks import digest
from qads.annotate.studio.client import Studio
from qads.annotate.studio.projects import project_for
from qads.dataset.labels.clauses import as_post
from qads.dataset.language import Language, language_of
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Kind, Post, Record, kind_of

log = logging.getLogger(__name__)

Predict = Callable[[Iterable[Record]], Iterable[Record]]


@dataclass(frozen=True, kw_only=True)
class PushResult:
    project: str
    link: str | None  # The project's page. None if there was nothing to make a project for.
    kind: Kind
    added: int = 0
    tasks: int = 0
    already_there: int = 0
    overlapping: int = 0
    suggested: int = 0
    refreshed: int = 0
    raised: int = 0  # Tasks that were there, and now go to more annotators.


def push(
    records: Iterable[Record],
    *,
    project: str | None = None,
    overlap: int = 1,
    overlap_share: float = 1.0,
    sample: int | None = None,
    select: Literal["random", "uncertain"] = "random",
    seed: int = 0,
    suggest: bool = False,
    suggest_overlapping: bool = False,
    predict: Predict | None = None,
    review: bool = False,
    language: Language | None = None,
    studio: Studio | None = None,
) -> PushResult:
    """Add the records that the project lacks, or `sample` of them; with `review`, only those in doubt.

    `suggest` and `select="uncertain"` read each record's `prediction`. `predict`, if given, is called to set it, on
    just the records that need one.
    """
    _check(overlap, overlap_share, sample, select, suggest, suggest_overlapping, review)
    studio, predict = studio or Studio(), predict or (lambda records: records)
    projects = studio.projects()
    kind, records = _of_one_kind(records)
    target = project_for(projects, project, form := Form(kind, review))
    rounds = Rounds([] if isinstance(target, str) else studio.tasks(target, Rounds.FIELDS))
    number, begun = rounds.next_round(sample)

    there: dict[str, Record] = {}
    fresh = _not_pushed(filter(doubted_turns, records) if review else records, rounds, there)
    count = None if sample is None else max(0, sample - len(begun))
    if review:
        chosen = sorted(fresh, key=lambda record: (-len(doubted_turns(record)), record.id))[:count]
    elif count is None:
        chosen = list(fresh)
    else:
        chosen = at_random(fresh, count, seed) if select == "random" else most_uncertain(predict(fresh), count)
    for _ in fresh:  # A sample of none reads nothing, and `there` must be filled.
        pass
    unfinished = dict.fromkeys([*begun, *(name for name in there if not rounds.whole(name))])
    if begun:
        log.warning("finishing the push that stopped after %d %s", len(begun), kind)
    chosen = [there[name] for name in unfinished if name in there] + chosen

    plan = _plan(chosen, overlap, overlap_share, predict if suggest else None, suggest_overlapping)
    language = language or language_of(" ".join(text for record in chosen[:200] for text in record.texts))
    if isinstance(target, str):
        if not plan:
            return PushResult(project=target, link=None, kind=kind)
        target = studio.create_project(target, form, language, overlap if overlap_share == 1 else 1)
    tasks = upload(studio, target, plan, rounds, number, language)

    earlier = {name: rounds.tasks[name] for name in there if name not in unfinished}
    low = [t for each in earlier.values() for t in each if t.overlap < overlap and not sample and overlap_share == 1]
    raise_overlap(studio, target, low, overlap, suggest_overlapping)
    refreshed = 0
    if suggest:
        waiting = {
            name: [t for t in each if not t.annotations and (suggest_overlapping or (t.overlap == 1 and not low))]
            for name, each in earlier.items()
        }
        stale = _predicted([there[name] for name in waiting if waiting[name]], predict)
        refreshed = refresh_suggestions(studio, target, [(record, waiting[record.id]) for record in stale])
    return PushResult(
        project=target.title,
        link=studio.project_link(target),
        kind=kind,
        added=len(chosen),
        tasks=tasks,
        already_there=len(earlier),
        overlapping=sum(each.overlap > 1 for each in plan),
        suggested=sum(bool(each.suggestion) for each in plan),
        refreshed=refreshed,
        raised=len(low),
    )


def _plan(
    records: list[Record], overlap: int, share: float, suggest: Predict | None, overlapping: bool
) -> list[Planned]:
    # Overlap is spread evenly through the round, so that agreement can be measured from its first day.
    exact = Fraction(share).limit_denominator(1_000_000)
    overlaps = [overlap if ceil((i + 1) * exact) > ceil(i * exact) else 1 for i in range(len(records))]
    suggestions = {}
    if suggest:
        prefilled = [record for record, n in zip(records, overlaps) if n == 1 or overlapping]
        if blank := len(records) - len(prefilled):
            advice = "since they inflate agreement; --suggest-overlapping adds them"
            log.warning("no suggestions on the %d records that overlap, %s", blank, advice)
        suggestions = {record.id: record.prediction for record in _predicted(prefilled, suggest)}
    return [Planned(record, n, suggestions.get(record.id)) for record, n in zip(records, overlaps)]


def _check(
    overlap: int, share: float, sample: int | None, select: str, suggest: bool, overlapping: bool, review: bool
) -> None:
    faults = {
        "--overlap and --sample are at least 1": overlap < 1 or (sample is not None and sample < 1),
        "--overlap-share is above 0 and at most 1": not 0 < share <= 1,
        "--overlap-share needs --overlap 2 or more": share < 1 and overlap == 1,
        "--select is random or uncertain": select not in ("random", "uncertain"),
        "--select uncertain needs --sample N": select == "uncertain" and sample is None,
        "--suggest-overlapping needs --suggest MODEL": overlapping and not suggest,
        "--review sends the most disputed first, pre-filled, to one person: leave out --overlap, --suggest, --select": (
            review and (overlap > 1 or suggest or select != "random")
        ),
    }
    for message, found in faults.items():
        if found:
            raise UsageError(message)


def _of_one_kind(records: Iterable[Record]) -> tuple[Kind, Iterator[Record]]:
    rest = iter(records)
    if (first := next(rest, None)) is None:
        raise DataError("the input holds no record to push")
    kind = kind_of(first)

    def checked() -> Iterator[Record]:
        for record in chain([first], rest):
            if kind_of(record) != kind:
                raise DataError(f"record {record.id}: sessions and posts have different forms; push them apart")
            record = as_post(record) if isinstance(record, Post) else record
            if record.texts:
                yield record
            else:
                log.warning("left out post %s, which has no clause", record.id)

    return kind, checked()


def _not_pushed(records: Iterable[Record], rounds: Rounds, there: dict[str, Record]) -> Iterator[Record]:
    """Those that are pushed already are put in `there`."""
    for record in records:
        if record.id not in rounds.tasks:
            yield record
        elif rounds.tasks[record.id][0].about["text"] == digest(record):
            there[record.id] = record
        else:
            log.warning("left out %s: the project has other text under that id; use a new id or --project", record.id)


def _predicted(records: list[Record], predict: Predict) -> Iterator[Record]:
    for record in predict(records) if records else []:
        if not record.prediction:
            raise DataError(f"record {record.id} has no prediction to suggest; run `qads match` or `qads segment`")
        yield record
