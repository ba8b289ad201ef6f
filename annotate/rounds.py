"""What a project holds already. Each task notes its round, so a push that was cut short can be told and finished."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple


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
