"""Put tasks and suggestions on the server, in steps that are each safe to run again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from qads.annotate.form.reviews import review_of
from qads.annotate.form.tasks import SUGGESTIONS, make_task, prefill_result, windows
from qads.annotate.studio.client import Project, Studio, retried
from qads.dataset.io.progress import progress
from qads.dataset.language import Language
from qads.schemas.records import Labelling, Record


class Pushed(NamedTuple):
    """A task on the server, without its data."""

    id: int
    about: dict[str, Any]
    overlap: int
    annotations: int


class Rounds:
    FIELDS = "id,meta,overlap,total_annotations"

    def __init__(self, tasks: Iterable[dict[str, Any]]) -> None:
        by_record = defaultdict(list)
        for task in sorted(tasks, key=lambda task: task["id"]):
            if about := (task["meta"] or {}).get("qads"):
                by_record[about["id"]].append(Pushed(task["id"], about, task["overlap"], task["total_annotations"]))
        self.tasks: dict[str, list[Pushed]] = dict(by_record)
        self._latest = max((task.about["round"] for each in by_record.values() for task in each), default=0)

    def next_round(self, sample: int | None) -> tuple[int, list[str]]:
        """The number of the round to push, and the records that an interrupted push has begun it with."""
        begun = [name for name, tasks in self.tasks.items() if any(t.about["round"] == self._latest for t in tasks)]
        tasks = [task.about for name in begun for task in self.tasks[name]]
        closed = any(about["last"] for about in tasks) and not any("overlap" in about for about in tasks)
        full = sample is not None and len(begun) >= sample and all(map(self.whole, begun))
        return (self._latest + 1, []) if closed or full or not begun else (self._latest, begun)

    def whole(self, name: str) -> bool:
        """Whether each window of the record is there, and has been given its overlap."""
        tasks = self.tasks[name]
        return len(tasks) >= tasks[0].about["windows"] and not any("overlap" in task.about for task in tasks)


Task = dict[str, Any]

_BATCH_TASKS = 200
_BATCH_CHARACTERS = 4_000_000


class Planned(NamedTuple):
    record: Record
    overlap: int
    suggestion: Labelling | None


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


def refresh_suggestions(studio: Studio, project: Project, waiting: Sequence[tuple[Record, list[Pushed]]]) -> int:
    """Give each task its record's prediction, and return how many did not have it already."""
    if not waiting:
        return 0
    stored = {each["task"]: each for each in studio.predictions(project) if each["model_version"] == SUGGESTIONS}
    count = 0
    with progress("Refreshing suggestions") as advance:
        for record, tasks in waiting:
            assert record.prediction
            for task in tasks:
                result = prefill_result(record, range(task.about["start"], task.about["end"]), record.prediction)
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
    reviewing = bool(project.form and project.form.review)
    for planned in plan:
        record, prefill, opinions, spans = planned.record, planned.suggestion, None, windows(planned.record)
        if reviewing:
            prefill, opinions = review_of(record)
            spans = [span for span in spans if opinions.keys() & span]
        # Annotators can open a task's data, so earlier labels stay out of it. A review needs its draft.
        bare: dict[str, Any] = {
            "annotations": [],
            "gold": prefill if reviewing else None,
            "prediction": None,
            "segments": None,
        }
        record = record.model_copy(update={key: bare[key] for key in bare if hasattr(record, key)})
        there = {task.about["start"] for task in rounds.tasks.get(record.id, [])}
        for span in (span for span in spans if span.start not in there):
            task = make_task(record, span, language, prefill=prefill, opinions=opinions)
            about = task["meta"]["qads"]
            about |= {"round": number, "windows": len(spans), "review": reviewing}
            about["last"] = planned is plan[-1] and span == spans[-1]
            if planned.overlap != project.overlap:
                about["overlap"] = planned.overlap
            yield task


def _batches(tasks: Iterator[Task]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size = 0
    for task in tasks:
        batch.append(task)
        size += 2 * len(task["data"]["record"]) + len(task["data"]["style"])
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
            if any(task.about["start"] == first["start"] for task in rounds.tasks.get(first["id"], [])):
                _set_overlaps(studio, rounds)
                return
        for number, task in zip(studio.import_tasks(project, batch), batch):
            _set_overlap(studio, number, task["meta"]["qads"])

    retried(attempt)


def _set_overlaps(studio: Studio, rounds: Rounds) -> None:
    for tasks in rounds.tasks.values():
        for task in tasks:
            _set_overlap(studio, task.id, task.about, task.annotations)


def _set_overlap(studio: Studio, task: int, about: dict[str, Any], annotations: int = 0) -> None:
    """An import gives every task the project's overlap. One that needs another says so until it has been given it."""
    if overlap := about.get("overlap"):
        meta = {"qads": {key: value for key, value in about.items() if key != "overlap"}}
        studio.change_task(task, overlap=overlap, is_labeled=annotations >= overlap, meta=meta)
