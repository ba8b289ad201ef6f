"""How far a project has come, and the signs that someone's work needs a look."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from statistics import median
from typing import Any

from qads.annotate.campaign.checks import Accuracy, accuracies
from qads.annotate.campaign.pull import read_tasks
from qads.annotate.studio.client import Studio
from qads.annotate.studio.projects import checks_of, projects_of
from qads.dataset.io.reports import Table
from qads.dataset.readers.label_studio.export_file import by_record
from qads.dataset.readers.label_studio.tasks import Task, Work

_FASTEST = 0.5  # Seconds a turn, below which nobody has read it.
_ENOUGH_SUGGESTIONS = 3


@dataclass(frozen=True)
class Annotator:
    name: str
    tasks: int
    turns: int
    skipped: int
    empty: int
    hours: float
    seconds_a_turn: float | None  # The median, since a task left open over lunch is timed too.
    all_o: int
    too_fast: int
    suggested: int
    accepted: int
    overwritten: int
    practice: Accuracy | None
    gold: Accuracy | None

    @property
    def flags(self) -> list[str]:
        found = {
            f"{self.all_o} all-O": self.all_o,
            f"{self.too_fast} too fast": self.too_fast,
            f"accepted all {self.suggested} suggestions": self.accepted == self.suggested >= _ENOUGH_SUGGESTIONS,
            f"{self.overwritten} overwritten by someone else": self.overwritten,
            f"{self.empty} empty": self.empty,
        }
        return [flag for flag, raised in found.items() if raised]


@dataclass(frozen=True)
class Note:
    by: str
    record: str
    turn: int
    said: str  # The text of the turn.
    text: str


@dataclass(frozen=True)
class Progress:
    project: str
    records: int
    records_done: int
    tasks: int
    tasks_done: int
    labellings_wanted: int
    labellings_done: int
    hours_left: float | None
    annotators: list[Annotator]
    notes: list[Note]


@dataclass(frozen=True)
class Status:
    """The project, followed by that of its reviews if there is one."""

    projects: list[Progress]
    time: datetime = field(default_factory=lambda: datetime.now().astimezone())

    def to_json(self) -> dict[str, Any]:
        main, *reviews = (
            asdict(progress) | {"annotators": [asdict(one) | {"flags": one.flags} for one in progress.annotators]}
            for progress in self.projects
        )
        return main | {"review": reviews[0] if reviews else None, "time": self.time.isoformat(timespec="seconds")}

    def tables(self) -> list[Table]:
        return [table for progress in self.projects for table in _tables(progress, self.time)]


def status(*, project: str | None = None, studio: Studio | None = None) -> Status:
    """Progress, and each annotator's pace, accuracy, flags and notes."""
    studio = studio or Studio()
    projects, names, reports = studio.projects(), studio.names(), []
    for shown in projects_of(projects, project):
        checks = list(read_tasks(studio, found, names)) if (found := checks_of(projects, shown)) else []
        reports.append(progress_of(shown.title, read_tasks(studio, shown, names), checks))
    return Status(reports)


def progress_of(title: str, tasks: Iterable[Task], checks: Sequence[Task] = ()) -> Progress:
    groups = by_record(tasks)
    every = [task for group in groups for task in group]
    works = defaultdict(list)
    for task in every:
        for work in task.works:
            works[work.by].append((work, bool(task.about.get("review"))))
    checked = accuracies(checks)
    names = sorted({*works, *(name for name, _ in checked)})
    pace = _pace(work for task in every for work in task.works)
    return Progress(
        project=title,
        records=len(groups),
        records_done=sum(not any(map(_lacking, group)) for group in groups),
        tasks=len(every),
        tasks_done=sum(not _lacking(task) for task in every),
        labellings_wanted=sum(task.overlap for task in every),
        labellings_done=sum(task.overlap - _lacking(task) for task in every),
        hours_left=pace and round(pace * sum(_lacking(task) * len(task.window) for task in every) / 3600, 2),
        annotators=[_annotator(name, works[name], checked) for name in names],
        notes=[
            Note(work.by, task.record.id, turn, "".join(task.record.texts[turn : turn + 1]), text)
            for task in [*every, *checks]
            for work in task.works
            for turn, text in work.notes.items()
        ],
    )


def _lacking(task: Task) -> int:
    return max(0, task.overlap - sum(work.done for work in task.works))


def _pace(works: Iterable[Work]) -> float | None:
    paces = [work.seconds / len(work.rows) for work in works if work.rows and work.seconds is not None]
    return round(median(paces), 2) if paces else None


def _annotator(name: str, works: list[tuple[Work, bool]], checked: dict[tuple[str, str], Accuracy]) -> Annotator:
    done = [work for work, _ in works if work.done]
    # A reviewer reads only what is in dispute, and often finds the draft right.
    judged = [work for work, review in works if work.rows and not review]
    return Annotator(
        name=name,
        tasks=len(done),
        turns=sum(len(work.rows) for work in done),
        skipped=sum(work.skipped for work, _ in works),
        empty=sum(not work.done and not work.skipped for work, _ in works),
        hours=round(sum(work.seconds or 0 for work, _ in works) / 3600, 2),
        seconds_a_turn=_pace(done),
        all_o=sum(all(row.tag in ("O", "C") for row in work.rows.values()) for work in judged),
        too_fast=sum(work.seconds is not None and work.seconds < _FASTEST * len(work.rows) for work in judged),
        suggested=sum(bool(work.suggestion) for work in judged),
        accepted=sum(work.accepted for work in judged),
        overwritten=sum(work.overwritten for work in done),
        practice=checked.get((name, "practice")),
        gold=checked.get((name, "gold")),
    )


def _tables(progress: Progress, time: datetime) -> list[Table]:
    counts = [
        ("Records", progress.records_done, progress.records),
        ("Tasks", progress.tasks_done, progress.tasks),
        ("Labellings", progress.labellings_done, progress.labellings_wanted),
    ]
    hours = progress.hours_left or 0
    span = f"{hours:.1f} hours" if hours >= 1 else f"{60 * hours:.0f} min"
    left = f"As of {time:%Y-%m-%d %H:%M %Z}." + (f" Work left at this pace: about {span}." if hours else "")
    rows = [
        [
            one.name,
            *(f"{count:,}" for count in (one.tasks, one.turns, one.skipped)),
            f"{one.hours:.1f}",
            "-" if one.seconds_a_turn is None else f"{one.seconds_a_turn:.1f}",
            f"{one.accepted} of {one.suggested}" if one.suggested else "-",
            "; ".join(one.flags),
        ]
        for one in progress.annotators
    ]
    columns = ["Annotator", "Tasks", "Turns", "Skipped", "Hours", "s/turn", "Accepted", "Flags"]
    note = f"All-O: no question or answer marked. Too fast: under {_FASTEST} s a turn. Accepted: suggestions untouched."
    tables = [
        Table(f"Project {progress.project}", ["", "Done", "Of"], [[n, f"{a:,}", f"{b:,}"] for n, a, b in counts], left),
        Table("Annotators", columns, rows, note if rows else "Nobody has submitted a task yet."),
    ]
    if checked := [one for one in progress.annotators if one.practice or one.gold]:
        rows = [[one.name, str(one.practice or "-"), str(one.gold or "-")] for one in checked]
        note = "The share of turns with the right tag and links, and the number of records that it is measured on."
        tables.append(Table("Accuracy", ["Annotator", "Practice", "Gold"], rows, note))
    if progress.notes:
        rows = [[n.by, n.record, str(n.turn), n.said[:60] + "…" * (len(n.said) > 60), n.text] for n in progress.notes]
        tables.append(Table("Notes", ["From", "Record", "Turn", "Text", "Note"], rows))
    return tables
