"""Label Studio's JSON export. `qads annotate pull` reads what the server sends through the same code."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.json_files import Item
from qads.dataset.readers.label_studio.choices import REPEATS, Row, from_rows, targets_in, to_rows
from qads.dataset.readers.label_studio.tasks import Task, Work, read_task
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import context_fault, is_candidate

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
    """The tasks of each record. They share one copy of it, except in a review, where it holds the draft."""
    groups: dict[str, list[list[Task]]] = defaultdict(list)
    for task in tasks:
        same_id = groups[task.record.id]
        if group := next((group for group in same_id if group[0].record.texts == task.record.texts), None):
            group.append(task if task.about.get("review") else replace(task, record=group[0].record))
        else:
            same_id.append([task])
    return [group for same_id in groups.values() for group in same_id]


def join_windows(tasks: Sequence[Task]) -> Record:
    """The record with one labelling for each annotator, null outside their windows; or with a reviewer's gold."""
    record = tasks[0].record
    done: dict[str, list[Work]] = defaultdict(list)
    for work in (work for task in tasks for work in task.works):
        if work.unsent:
            log.warning(
                "%s: %s has changed the labelling without pressing Update; took the saved one", record.id, work.by
            )
        if work.rows:
            done[work.by].append(work)
        elif work.skipped:
            log.warning("%s: skipped by %s", record.id, work.by)
        elif not work.ratings:
            log.warning("%s: left out an empty annotation by %s", record.id, work.by)
    if tasks[0].about.get("review"):
        return record.model_copy(update={"gold": _reviewed(record, tasks)})
    annotations = [_labelling(record, {}, works, tasks[0].project) for _, works in sorted(done.items())]
    return record.model_copy(update={"annotations": annotations})


def _reviewed(record: Record, tasks: Sequence[Task]) -> Labelling | None:
    """The latest review that is finished. A task's gold is its draft, which stands in windows that held no dispute."""
    attempts = defaultdict(list)
    for task in tasks:
        attempts[task.about.get("attempt", 1)].append(task)
    for _, sent in sorted(attempts.items(), reverse=True):
        last = {task.window: work for task in sent for work in task.works if work.rows}
        if len(last) >= sent[0].about["windows"]:
            return _review(record, sent[0], list(last.values()))
        if last:
            log.warning("%s: reviewed only in part, so it is not gold yet", record.id)
    return None


def _review(record: Record, task: Task, works: Sequence[Work]) -> Labelling:
    """The links of the draft that the form could not show are kept, as far as they are still valid."""
    draft = task.record.gold or Labelling(tags=[None] * len(record.texts))
    rows = to_rows(record, draft)
    if isinstance(record, Session):
        works = [work if work.on_page else _with_also_answers(work, rows) for work in works]
    gold = _labelling(record, rows, works, task.project, review=True)
    dropped = {clause for clause, _ in set(draft.duplicates or []) & set(gold.duplicates or [])}
    if hidden := [link for link in draft.links if link[0] in dropped and not context_fault(gold.tags, *link)]:
        gold.links = sorted({*gold.links, *hidden})
    return gold


def _with_also_answers(work: Work, draft: dict[int, Row]) -> Work:
    still_asking = [turn for turn, row in work.rows.items() if turn in draft and row.tag == draft[turn].tag == "Q"]
    return replace(work, rows=work.rows | {turn: draft[turn] for turn in still_asking})


def _labelling(
    record: Record, rows: dict[int, Row], works: Sequence[Work], project: int | None, review: bool = False
) -> Labelling:
    for work in works:
        rows = rows | work.rows
    by = ", ".join(sorted({work.by for work in works}))
    for target in _asked_from_other_windows(record, works):
        if (row := rows.get(target)) and row.tag != "Q":
            log.warning("%s: %s linked to row %d from another window, so it is a Q", record.id, by, target)
            rows[target] = Row("Q", frozenset({row.tag}) if row.tag.startswith("A") else row.links)
    for turn in _orphaned_answers(record, rows):
        log.warning("%s: %s linked turn %d to a turn that is not a Q, so it is O", record.id, by, turn)
        rows[turn] = Row("O")
    labelling = from_rows(record, rows, by, instead="O" if review else None)  # Gold must be complete.
    noted = {
        meta.SECONDS.name: round(sum(work.seconds or 0 for work in works), 1),
        meta.SUGGESTION.name: None if review else next((work.suggestion for work in works if work.suggestion), None),
        meta.REVIEW.name: review,
        meta.OVERWRITTEN.name: any(work.overwritten for work in works),
        meta.PROJECT.name: project,
        meta.NOTES.name: [{"turn": turn, "text": text} for work in works for turn, text in work.notes.items()],
    }
    labelling.meta = {key: value for key, value in noted.items() if value}
    if meta.OVERWRITTEN.get(labelling):
        log.warning("%s: someone else has overwritten the labelling by %s", record.id, by)
    return labelling


def _asked_from_other_windows(record: Record, works: Sequence[Work]) -> list[int]:
    """A window cannot know the tags outside it, so it shows any link that leaves it as valid."""
    roles = record.roles if isinstance(record, Session) else None
    return [
        target
        for work in works
        for source, row in work.rows.items()
        if REPEATS not in row.links and row.tag != "O"
        for target in row.targets
        if target not in work.window and (roles is None or is_candidate(roles, source, target))
    ]


def _orphaned_answers(record: Record, rows: dict[int, Row]) -> list[int]:
    """The stock form keeps an answer's button pressed when its Q is taken away."""
    if not isinstance(record, Session):
        return []
    roles, not_asking = record.roles, {turn for turn, row in rows.items() if row.tag != "Q"}
    answers = [(turn, question) for turn, row in rows.items() for question in targets_in([row.tag])]
    return [turn for turn, question in answers if question in not_asking and is_candidate(roles, turn, question)]
