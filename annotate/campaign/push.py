"""Send records to Label Studio, to be labelled, reviewed or rated."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from qads.annotate.campaign.plan import (
    GOLD_EVERY,
    Predict,
    Request,
    call_models,
    make_plan,
    suggestions_for,
    to_suggest,
)
from qads.annotate.campaign.rounds import Pushed, Rounds
from qads.annotate.campaign.selection import at_random, most_uncertain
from qads.annotate.campaign.upload import raise_overlap, refresh_suggestions, upload
from qads.annotate.form.config import Form
from qads.annotate.form.page_tasks import digest
from qads.annotate.form.reviews import doubted_turns, draft_of
from qads.annotate.studio.client import Project, Studio
from qads.annotate.studio.projects import checks_of, project_for
from qads.dataset.labels.clauses import as_post
from qads.dataset.language import Language, language_of
from qads.dataset.readers.corpus import as_records
from qads.dataset.readers.label_studio.choices import PAGE_FORM, STOCK_FORM
from qads.schemas import meta
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Kind, Post, Record, kind_of

log = logging.getLogger(__name__)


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
    reoffered: int = 0  # Reviews that had been skipped.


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
    again: bool = False,
    practice: bool = False,
    gold: bool = False,
    gold_every: int = GOLD_EVERY,
    compare: Mapping[str, Predict] | None = None,
    dry_run: bool = False,
    language: Language | None = None,
    studio: Studio | None = None,
) -> PushResult:
    """Add the records that the project lacks, or `sample` of them; with `review`, only those in doubt.

    `suggest` and `select="uncertain"` read each record's `prediction`. `predict`, if given, is called to set it, on
    just the records that need one. `practice` and `gold` send labelled records to check the annotators with.
    `compare` starts a blind rating of posts: it maps each model's name to a function that sets `segments`.
    `dry_run` calls those functions and changes nothing on the server, which lets a language model count its tokens.
    """
    request = Request(
        overlap=overlap,
        overlap_share=overlap_share,
        sample=sample,
        select=select,
        seed=seed,
        suggest=suggest,
        suggest_overlapping=suggest_overlapping,
        predict=predict or (lambda records: records),
        review=review,
        again=again,
        practice=practice,
        gold=gold,
        gold_every=gold_every,
        compare=compare,
    )
    records, studio = as_records(records), studio or Studio()
    projects = studio.projects()
    kind, records = _of_one_kind(records)
    form = _form(studio, kind, request)
    target = project_for(projects, project, form)
    rounds = Rounds([] if isinstance(target, str) else studio.tasks(target, Rounds.FIELDS))
    if again:
        rounds.reopen_finished()
    number, begun = rounds.next_round(sample)

    there: dict[str, Record] = {}
    fresh = _not_pushed(_suitable(records, request), rounds, there)
    chosen = _choose(fresh, None if sample is None else max(0, sample - len(begun)), request)
    for _ in fresh:  # A sample of none reads nothing, and `there` must be filled.
        pass
    unfinished = dict.fromkeys([*begun, *(name for name in there if not rounds.whole(name))])
    if begun:
        log.warning("finishing the push that stopped after %d %s", len(begun), kind)
    chosen = [there[name] for name in unfinished if name in there] + chosen
    earlier = [(record, rounds.tasks[name]) for name, record in there.items() if name not in unfinished]

    low, waiting = _to_update(earlier, request)
    prefilled = to_suggest(chosen, request) + [record for record, _ in earlier if waiting.get(record.id)]
    if dry_run:
        call_models(chosen, prefilled, request)
        return PushResult(project=target if isinstance(target, str) else target.title, link=None, kind=kind)

    # A model may fail or run out of tokens, so it does all its work before the server is changed.
    suggestions = suggestions_for(prefilled, request.predict)
    plan = make_plan(chosen, suggestions, request)
    language = language or language_of(" ".join(text for record in chosen[:200] for text in record.texts))
    if isinstance(target, str):
        if not plan:
            return PushResult(project=target, link=None, kind=kind)
        target = studio.create_project(target, form, language, overlap if overlap_share == 1 else 1)
    tasks = upload(studio, target, plan, rounds, number, language)
    if form.on_page and target.form and not target.form.on_page and tasks > len(plan):
        log.warning(
            "%s was made for the stock form, in windows; a new --project takes long records whole", target.title
        )
    raise_overlap(studio, target, low, overlap, suggest_overlapping)
    stale = [(there[name], suggestions[name], pushed) for name, pushed in waiting.items() if name in suggestions]
    refreshed = refresh_suggestions(studio, target, stale)
    skipped = [task for _, pushed in earlier for task in pushed if review and task.skips and not task.annotations]
    for task in skipped:
        studio.forget_skips(task.id)
    return PushResult(
        project=target.title,
        link=_link(studio, projects, target),
        kind=kind,
        added=len(chosen),
        tasks=tasks,
        already_there=len(earlier),
        overlapping=sum(planned.overlap > 1 for planned in plan),
        suggested=sum(bool(planned.suggestion) for planned in plan),
        refreshed=refreshed,
        raised=len(low),
        reoffered=len(skipped),
    )


def _form(studio: Studio, kind: Kind, request: Request) -> Form:
    if request.compare and kind != "posts":
        raise UsageError("--compare rates the segments of posts, and these are sessions")
    if studio.has_roles:
        return Form(kind, request.purpose, PAGE_FORM)
    if request.purpose in ("checks", "rating"):
        raise UsageError(
            "--practice, --gold and --compare need the page of `qads annotate serve`, without --stock-form"
        )
    studio.warn_if_untested()
    return Form(kind, request.purpose, STOCK_FORM)


def _link(studio: Studio, projects: Sequence[Project], target: Project) -> str:
    if not target.form or target.form.purpose != "checks":
        return studio.project_link(target)
    served = next((project for project in projects if checks_of([target], project)), None)
    if not served:
        log.warning("nobody sees %s until records are pushed to the project that it is named after", target.title)
    return studio.page_link(served)


def _suitable(records: Iterable[Record], request: Request) -> Iterator[Record]:
    for record in records:
        if request.purpose == "checks" and not record.complete_gold:
            log.warning("left out %s, which has no complete gold to check against", record.id)
        elif not request.review:
            yield record
        elif request.again if meta.REVIEW.get(record.gold) else doubted_turns(record):
            if unlabelled := draft_of(record).tags.count(None):
                log.warning("left out %s: nobody has labelled %d of its rows yet", record.id, unlabelled)
            else:
                yield record


def _choose(records: Iterator[Record], count: int | None, request: Request) -> list[Record]:
    if request.review:
        return sorted(records, key=lambda record: (-len(doubted_turns(record)), record.id))[:count]
    if count is None:
        return list(records)
    if request.select == "random":
        return at_random(records, count, request.seed)
    return most_uncertain(request.predict(records), count)


def _to_update(
    earlier: Sequence[tuple[Record, list[Pushed]]], request: Request
) -> tuple[list[Pushed], dict[str, list[Pushed]]]:
    """Of the tasks of earlier pushes: those that go to too few annotators, and by record those to suggest for."""
    raising = not request.sample and request.overlap_share == 1
    low = [task for _, pushed in earlier for task in pushed if raising and task.overlap < request.overlap]

    def takes_suggestion(task: Pushed) -> bool:
        if task.annotations or task.about.get("check") != request.check:  # Practice and gold share a project.
            return False
        return request.suggest_overlapping or (task.overlap == 1 and not low)

    return low, {record.id: list(filter(takes_suggestion, pushed)) for record, pushed in earlier if request.suggest}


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
