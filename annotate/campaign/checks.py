"""Each annotator's accuracy on the practice and gold records."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from qads.dataset.readers.label_studio.choices import to_rows
from qads.dataset.readers.label_studio.tasks import Task


@dataclass(frozen=True)
class Accuracy:
    """A turn is right if its tag and its links are those of the gold."""

    tasks: int
    turns: int
    right: int
    accuracy: float

    def __str__(self) -> str:
        return f"{self.accuracy:.0%} on {self.tasks:,}"


def accuracies(tasks: Iterable[Task]) -> dict[tuple[str, str], Accuracy]:
    """By annotator and kind of check: "practice" or "gold"."""
    marks = defaultdict(list)
    for task in tasks:
        if task.record.gold and (check := task.about.get("check")):
            gold = to_rows(task.record, task.record.gold)
            for work in task.works:
                if work.rows:
                    marks[work.by, check].append([work.rows.get(turn) == row for turn, row in gold.items()])
    return {key: _accuracy(marked) for key, marked in marks.items()}


def _accuracy(marks: list[list[bool]]) -> Accuracy:
    turns, right = sum(map(len, marks)), sum(map(sum, marks))
    return Accuracy(len(marks), turns, right, round(right / turns, 4))
