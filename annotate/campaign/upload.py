"""Put tasks and suggestions on the server, in steps that are each safe to run again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from qads.annotate.campaign.rounds import Pushed, Rounds
from qads.annotate.form.config import Form
from qads.annotate.form.page_tasks import SUGGESTIONS, page_prefill, page_task
from qads.annotate.form.reviews import review_of
from qads.annotate.form.tasks import make_task, prefill_result, windows
from qads.annotate.studio.client import Project, Studio
from qads.annotate.studio.connection import retried
from qads.dataset.io.progress import progress
from qads.dataset.language import Language
from qads.dataset.readers.label_studio.choices import STOCK_FORM
from qads.schemas.records import Labelling, Record

Task = dict[str, Any]

_BATCH_TASKS = 200
_BATCH_CHARACTERS = 4_000_000


class Planned(NamedTuple):
    record: Record
    overlap: int
    suggestion: Labelling | None = None
    versions: Mapping[str, Sequence[str]] | None = None  # For a blind rating: each model's segments.
    check: Mapping[str, Any] | None = None  # For a practice or gold record: what the queue needs to know.


def upload(
    studio: Studio, project: Project, plan: Sequence[Planned], rounds: Rounds, number: int, language: Language
) -> int:
    """Add the tasks that are missing from the round, and return how many they were."""
    count = 0
    _set_overlaps(studio, rounds)
    with progress("Pushing tasks") as advance:
        for batch in _batches(_missing(project, plan, rounds, number, language)):
            _send(studio, project, batch)
            count += len(batch)
            advance(len(batch))
    return count


def raise_overlap(
    studio: Studio, project: Project, tasks: Sequence[Pushed], overlap: int, keep_suggestions: bool
) -> None:
    if tasks and not keep_suggestions:
        numbers = {task.id for task in tasks}
        for prediction in studio.predictions(project):
            if prediction["task"] in numbers and prediction["model_version"] == SUGGESTIONS:
                studio.delete_prediction(prediction["id"])
    for task in tasks:
        studio.change_task(task.id, overlap=overlap, is_labeled=task.annotations >= overlap)


def refresh_suggestions(
    studio: Studio, project: Project, waiting: Sequence[tuple[Record, Labelling, list[Pushed]]]
) -> int:
    """Give each task the suggestion for its record, and return how many did not have it already."""
    if not waiting:
        return 0
    stored = {old["task"]: old for old in studio.predictions(project) if old["model_version"] == SUGGESTIONS}
    count = 0
    with progress("Refreshing suggestions") as advance:
        for record, suggestion, tasks in waiting:
            for task in tasks:
                if task.about["form"] == STOCK_FORM:
                    result = prefill_result(record, range(task.about["start"], task.about["end"]), suggestion)
                else:
                    result = page_prefill(record, suggestion)
                old = stored.get(task.id, {})
                if old.get("result") != result:
                    studio.save_prediction(task.id, old.get("id"), result=result, model_version=SUGGESTIONS)
                    count += 1
                advance(1)
    studio.show_predictions(project, SUGGESTIONS)
    return count


def _missing(
    project: Project, plan: Sequence[Planned], rounds: Rounds, number: int, language: Language
) -> Iterator[Task]:
    assert project.form
    for planned in plan:
        name, tasks = planned.record.id, _tasks(planned, project.form, language)
        there = {task.about["start"] for task in rounds.tasks.get(name, [])}
        for task in tasks:
            about = task["meta"]["qads"]
            about |= {"round": number, "windows": len(tasks), "review": project.form.purpose == "review"}
            about |= {"last": planned is plan[-1] and task is tasks[-1], **(planned.check or {})}
            if (attempt := rounds.attempts.get(name, 1)) > 1:
                about["attempt"] = attempt
            if planned.overlap != project.overlap:
                about["overlap"] = planned.overlap
            if about["start"] not in there:
                yield task


def _tasks(planned: Planned, form: Form, language: Language) -> list[Task]:
    record, prefill, opinions, gold = planned.record, planned.suggestion, None, None
    if form.purpose == "review":
        prefill, opinions = review_of(record)
        gold = prefill
    elif form.purpose == "checks":
        gold = record.complete_gold
    # Without roles annotators can open a task's data, so earlier labels stay out of it.
    bare: dict[str, Any] = {"annotations": [], "gold": gold, "prediction": None, "segments": None}
    record = record.model_copy(update={key: bare[key] for key in bare if hasattr(record, key)})
    if form.on_page:
        return [page_task(record, prefill=prefill, opinions=opinions, versions=planned.versions)]
    spans = [span for span in windows(record) if not opinions or opinions.keys() & span]
    return [make_task(record, span, language, prefill=prefill, opinions=opinions) for span in spans]


def _batches(tasks: Iterator[Task]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size = 0
    for task in tasks:
        batch.append(task)
        size += 2 * len(task["data"]["record"]) + len(task["data"].get("style", ""))
        if len(batch) == _BATCH_TASKS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(studio: Studio, project: Project, batch: list[Task]) -> None:
    tried = False

    def attempt() -> None:
        nonlocal tried
        again, tried = tried, True
        # A batch is stored whole or not at all, and may have been though its answer was lost.
        if again:
            rounds = Rounds(studio.tasks(project, Rounds.FIELDS))
            first = batch[0]["meta"]["qads"]
            if any(_same_task(task.about, first) for task in rounds.tasks.get(first["id"], [])):
                _set_overlaps(studio, rounds)
                return
        if len(numbers := studio.import_tasks(project, batch)) != len(batch):  # Not every edition gives them.
            _set_overlaps(studio, Rounds(studio.tasks(project, Rounds.FIELDS)))
            return
        for number, task in zip(numbers, batch):
            _set_overlap(studio, number, task["meta"]["qads"])

    retried(attempt)


def _same_task(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in ("start", "attempt"))


def _set_overlaps(studio: Studio, rounds: Rounds) -> None:
    for tasks in rounds.tasks.values():
        for task in tasks:
            _set_overlap(studio, task.id, task.about, task.annotations)


def _set_overlap(studio: Studio, task: int, about: dict[str, Any], annotations: int = 0) -> None:
    """An import gives every task the project's overlap. One that needs another says so until it has been given it."""
    if overlap := about.get("overlap"):
        meta = {"qads": {key: value for key, value in about.items() if key != "overlap"}}
        studio.change_task(task, overlap=overlap, is_labeled=annotations >= overlap, meta=meta)
