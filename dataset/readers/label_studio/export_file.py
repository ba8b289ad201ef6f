"""Label Studio's JSON export. `qads annotate pull` reads what the server sends through the same code."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.json_files import Item
from qads.dataset.readers.label_studio.choices import Row, from_rows, to_rows
from qads.dataset.readers.label_studio.tasks import Task, Work, read_task
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record

log = logging.getLogger(__name__)


def read_items(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    tasks = []
    for where, item in items:
        task = item if isinstance(item, DataError) else task_or_error(item, where)
        if isinstance(task, DataError):
            yield Entry(where, task)
        else:
            tasks.append(task)
    for windows in by_record(tasks):
        yield Entry(str(source), join_windows(windows).model_dump(exclude_none=True))


def refuse_json_min(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    raise DataError(
        f"{source} is a JSON-MIN export of Label Studio, which leaves out relations, and with them the links between "
        "questions and answers; export the project again, as JSON"
    )


def task_or_error(item: Any, where: str, names: dict[int, str] | None = None) -> Task | DataError:
    try:
        return read_task(item, where, names)
    except DataError as error:
        return error
    except (AttributeError, LookupError, TypeError, ValueError):
        return DataError(f"{where}: expected a Label Studio task, with `data` and `annotations` as it exports them")


def by_record(tasks: Iterable[Task]) -> list[list[Task]]:
    """The tasks of each record. They share one copy of it, where each came with its own."""
    groups: dict[str, list[list[Task]]] = defaultdict(list)
    for task in tasks:
        same_id = groups[task.record.id]
        if group := next((each for each in same_id if each[0].record.texts == task.record.texts), None):
            group.append(replace(task, record=group[0].record))
        else:
            same_id.append([task])
    return [group for same_id in groups.values() for group in same_id]


def join_windows(tasks: Sequence[Task]) -> Record:
    """The record with one labelling for each annotator, null outside their windows; or with a reviewer's gold."""
    record = tasks[0].record
    done: dict[str, list[Work]] = defaultdict(list)
    for work in (work for task in tasks for work in task.works):
        if work.rows:
            done[work.by].append(work)
        elif work.skipped:
            log.warning("%s: skipped by %s", record.id, work.by)
        else:
            log.warning("%s: left out an empty annotation by %s", record.id, work.by)
    if tasks[0].about.get("review"):
        return record.model_copy(update={"gold": _reviewed(record, tasks)})
    annotations = [_labelling(record, {}, works, tasks[0].project) for _, works in sorted(done.items())]
    return record.model_copy(update={"annotations": annotations})


def _reviewed(record: Record, tasks: Sequence[Task]) -> Labelling | None:
    """The task's gold is the draft that pre-filled it. It stands in the windows that held no dispute."""
    last = {task.window: work for task in tasks for work in task.works if work.rows}
    if len(last) < tasks[0].about["windows"]:
        if last:
            log.warning("%s: reviewed only in part, so it is not gold yet", record.id)
        return None
    draft = to_rows(record, record.gold) if record.gold else {}
    return _labelling(record, draft, list(last.values()), tasks[0].project, review=True)


def _labelling(
    record: Record, rows: dict[int, Row], works: Sequence[Work], project: int | None, review: bool = False
) -> Labelling:
    for work in works:
        rows = rows | work.rows
    by = ", ".join(sorted({work.by for work in works}))
    # Gold must be complete. If the reviewer removes a Q, its answers become O.
    labelling = from_rows(record, rows, by, instead="O" if review else None)
    noted = {
        meta.SECONDS: round(sum(work.seconds or 0 for work in works), 1),
        meta.SUGGESTION: None if review else next((work.suggestion for work in works if work.suggestion), None),
        meta.REVIEW: review,
        meta.OVERWRITTEN: any(work.overwritten for work in works),
        meta.PROJECT: project,
    }
    labelling.meta = {key.name: value for key, value in noted.items() if value}
    if meta.OVERWRITTEN.get(labelling):
        log.warning("%s: someone else has overwritten the labelling by %s", record.id, by)
    return labelling
