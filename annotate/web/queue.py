"""Which task a person gets next, from Label Studio's own tasks, locks and annotations.

Practice comes first. After it, one gold task is mixed into each run of ordinary ones.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import accumulate

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, QuerySet
from django.utils.crypto import salted_hmac
from django.utils.timezone import now
from projects.models import Project
from tasks.models import Annotation, Task, TaskLock
from users.models import User

from qads.annotate.form.config import Form

_WRITING = threading.Lock()


@contextmanager
def exclusively() -> Iterator[None]:
    """One hand-out or save at a time. The server is one process, so this holds on any database."""
    with _WRITING, transaction.atomic():
        yield


@dataclass(frozen=True)
class Queue:
    """One person's work in one project."""

    user: User
    project: Project
    form: Form
    checks: Project | None  # Its practice and gold tasks.

    def take_next(self) -> Task | None:
        with exclusively():
            task = self._practice().first() or self._gold_due() or self._held() or self._open().first()
            if task:
                self._lock(task)
            return task

    def hold(self, task: Task) -> None:
        """Renew the lock, unless it has lapsed and the task has gone to others."""
        with exclusively():
            if self._open().filter(pk=task.pk).exists():
                self._lock(task)

    def own_work(self) -> QuerySet:
        """Newest first."""
        projects = [self.project, self.checks] if self.checks else [self.project]
        return Annotation.objects.filter(project__in=projects, completed_by=self.user).order_by("-pk")

    def progress(self) -> dict[str, int]:
        """`left` includes the gold tasks to come. It falls by one with every task, and so does not give them away."""
        ordinary = self._open().count()
        left = self._practice().count() + ordinary + self._gold_among(ordinary)
        return {"done": self.own_work().filter(was_cancelled=False).count(), "left": left}

    def _unseen(self, project: Project | None) -> QuerySet:
        if project is None:
            return Task.objects.none()
        # A task that someone added by hand has nothing that the page could show.
        seen = Annotation.objects.filter(project=project, completed_by=self.user).values("task")
        return Task.objects.filter(project=project, meta__has_key="qads").exclude(pk__in=seen).order_by("pk")

    def _open(self) -> QuerySet:
        """The tasks that have room for one more, counting those whom others hold."""
        locks = TaskLock.objects.filter(task__project=self.project, expire_at__gt=now()).exclude(user=self.user)
        held = locks.values("task").annotate(holders=Count("user", distinct=True))
        full = held.filter(holders__gte=F("task__overlap") - F("task__total_annotations")).values_list(
            "task", flat=True
        )
        return self._unseen(self.project).filter(is_labeled=False).exclude(pk__in=list(full))

    def _held(self) -> Task | None:
        return self._open().filter(pk__in=self.user.task_locks.values("task")).first()

    def _practice(self) -> QuerySet:
        return self._unseen(self.checks).filter(meta__qads__check="practice")

    @cached_property
    def _gold(self) -> list[tuple[int, int]]:
        """The number and usual gap of each gold task that this person has not met, here or as an ordinary task."""
        if not (waiting := list(self._unseen(self.checks).filter(meta__qads__check="gold").values_list("pk", "meta"))):
            return []
        met = {meta["qads"]["id"] for meta in self.own_work().values_list("task__meta", flat=True) if "qads" in meta}
        return [(number, meta["qads"]["every"]) for number, meta in waiting if meta["qads"]["id"] not in met]

    def _gold_due(self) -> Task | None:
        if not self._gold or self._held():
            return None
        since, had = self._since_gold()
        number, every = self._gold[0]
        # When the work runs out before any gold was due, one is given, so that everyone has been measured.
        is_due = since >= self._gap(every, had) if self._open().exists() else since and not had
        return Task.objects.get(pk=number) if is_due else None

    def _gold_among(self, ordinary: int) -> int:
        """How many gold tasks this person will get, if they do all the ordinary ones that are open."""
        if not self._gold:
            return 0
        since, had = self._since_gold()
        gaps = [self._gap(every, had + place) for place, (_, every) in enumerate(self._gold)]
        gaps[0] = max(0, gaps[0] - since)
        count = sum(before < ordinary for before in accumulate(gaps))
        return count or int(not had and since + ordinary > 0)

    def _gap(self, every: int, had: int) -> int:
        """From half to one and a half times the usual gap, by a draw that the annotator cannot work out."""
        draw = salted_hmac("qads gold", f"{self.user.pk} {self.project.pk} {had}").digest()[0] / 256
        return max(1, round(every * (0.5 + draw)))

    def _since_gold(self) -> tuple[int, int]:
        """The ordinary tasks done since the last gold one, and the number of gold ones."""
        gold = self.own_work().filter(project=self.checks, task__meta__qads__check="gold") if self.checks else None
        numbers = [] if gold is None else list(gold.values_list("pk", flat=True))
        return self.own_work().filter(project=self.project, pk__gt=max(numbers, default=0)).count(), len(numbers)

    def _lock(self, task: Task) -> None:
        if task.project_id == self.project.pk:  # Everyone gets the checks.
            expiry = {"expire_at": now() + timedelta(seconds=settings.TASK_LOCK_TTL)}
            if not task.locks.filter(user=self.user).update(**expiry):
                self.user.task_locks.filter(task__project=self.project).delete()
                TaskLock.objects.create(task=task, user=self.user, **expiry)
