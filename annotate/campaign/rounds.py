"""What earlier pushes have put in a project, read from the `meta` of its tasks."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple


class Pushed(NamedTuple):
    """A task on the server, without its data."""

    id: int
    about: dict[str, Any]
    overlap: int
    annotations: int
    skips: int

    @property
    def attempt(self) -> int:
        """Above 1 in a review that was asked for again."""
        return self.about.get("attempt", 1)


class Rounds:
    FIELDS = "id,meta,overlap,total_annotations,cancelled_annotations"

    def __init__(self, tasks: Iterable[dict[str, Any]]) -> None:
        by_record = defaultdict(list)
        for task in sorted(tasks, key=lambda task: task["id"]):
            if about := (task["meta"] or {}).get("qads"):
                counts = task["overlap"], task["total_annotations"], task["cancelled_annotations"]
                by_record[about["id"]].append(Pushed(task["id"], about, *counts))
        self.attempts = {name: pushed[-1].attempt for name, pushed in by_record.items()}
        self.tasks = {
            name: [t for t in pushed if t.attempt == self.attempts[name]] for name, pushed in by_record.items()
        }
        self._latest = max((task.about["round"] for pushed in by_record.values() for task in pushed), default=0)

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

    def reopen_finished(self) -> None:
        """Count the records whose tasks are all done as not pushed, so that they can go again as a new attempt."""
        for name in [
            name for name, tasks in self.tasks.items() if self.whole(name) and all(t.annotations for t in tasks)
        ]:
            del self.tasks[name]
            self.attempts[name] += 1
