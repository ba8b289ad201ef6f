"""A task as the page shows it, and what the page sends back as a Label Studio annotation."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from django.utils.crypto import salted_hmac
from pydantic import BaseModel, ConfigDict, Field
from tasks.models import Annotation, Task
from users.models import User

from qads.annotate.form.page_tasks import SUGGESTIONS, shown
from qads.annotate.form.tasks import prefill_result
from qads.dataset.readers.label_studio import page_results as stored
from qads.dataset.readers.label_studio.choices import STOCK_FORM, to_rows
from qads.dataset.readers.label_studio.tasks import rows_in, suggesting_model, suggestion_id
from qads.schemas.errors import DataError
from qads.schemas.parsing import parse_record
from qads.schemas.records import Labelling, Record, Session, kind_of


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid")

    skip: bool = False
    labelling: Labelling | None = None
    ratings: list[list[int]] = []  # For each version, in the order shown.
    notes: dict[int, Annotated[str, Field(max_length=1000)]] = {}
    seconds: float = Field(0, ge=0, le=1e6)
    saw_suggestion: bool = False
    revision: str | None = None  # Of the task as it was opened. With none, whatever is saved is replaced.


class ConflictError(Exception):
    """The person has submitted something else since they opened the task, in another tab or browser."""


@dataclass(frozen=True)
class Assignment:
    """One task in one person's hands."""

    task: Task
    user: User

    @property
    def about(self) -> dict[str, Any]:
        return (self.task.meta or {}).get("qads") or {}

    @cached_property
    def record(self) -> Record:
        return parse_record(self.task.data["record"], f"task {self.task.pk}")

    @property
    def window(self) -> range:
        """The whole record, unless the project was made for the stock form."""
        return range(self.about["start"], self.about["end"])

    @property
    def is_practice(self) -> bool:
        return self.about.get("check") == "practice"

    def annotation(self) -> Annotation | None:
        return self.task.annotations.filter(completed_by=self.user).order_by("was_cancelled", "-updated_at").first()

    def to_json(self) -> dict[str, Any]:
        """Only what the person may see: no `meta`, no one else's labels outside a review, no gold, no model's name."""
        record, own, suggestion = self.record, self.annotation(), self._suggestion()
        results = (own.result or []) if own else []
        submitted = bool(own and not own.was_cancelled)
        turns = record.turns if isinstance(record, Session) else []
        ratings = stored.read_ratings(results)
        return {
            "id": record.id,
            "kind": kind_of(record),
            "texts": record.texts,
            "roles": [turn.role for turn in turns],
            "speakers": [turn.speaker for turn in turns],
            "window": [self.window.start, self.window.stop],
            "review": bool(self.about.get("review")),
            "practice": self.is_practice,
            "submitted": submitted,
            "skipped": bool(own and own.was_cancelled),
            "revision": _revision(results) if submitted else "",
            "own": _rows_json(rows_in(results, self.window)) if submitted else None,
            "suggestion": _rows_json(rows_in(suggestion, self.window)) or None,
            "doubted": [row for result in suggestion for row in (result.get("meta") or {}).get("doubted", [])],
            "opinions": self._opinions(),
            "answer": _rows_json(to_rows(record, record.gold))
            if self.is_practice and submitted and record.gold
            else None,
            "notes": stored.read_notes(results),
            "seconds": (own.lead_time or 0) if own else 0,
            "versions": [list(segments) for segments in self._versions()],
            "ratings": [ratings.get(places[0]) for places in self._versions().values()],
        }

    def save(self, submission: Submission) -> tuple[Annotation, bool]:
        """The annotation, and whether it is new. Sending the same twice changes nothing."""
        own = self.annotation()
        if own and not own.was_cancelled and (submission.skip or self.is_practice):
            return own, False  # A skip never withdraws work, and practice counts at the first attempt.
        if not submission.notes.keys() <= set(self.window):
            raise DataError("a note is on a row that is not there")
        notes = stored.notes_result({row: shown(note) for row, note in submission.notes.items()})
        annotation = own or Annotation(task=self.task, project=self.task.project, completed_by=self.user)
        if submission.skip:
            results = []
        elif self._versions():
            results = self._rating_results(submission.ratings)
        else:
            results = self._labelling_results(submission, annotation)
        if own and not own.was_cancelled and submission.revision is not None:
            saved = _revision(own.result or [])
            if saved not in (submission.revision, _revision(results + notes)):
                raise ConflictError("you have submitted other labels for this task since you opened it")
        annotation.result, annotation.was_cancelled = results + notes, submission.skip
        annotation.lead_time = round(submission.seconds, 1)
        annotation.save()
        self.task.locks.filter(user=self.user).delete()
        return annotation, own is None

    def _labelling_results(self, submission: Submission, annotation: Annotation) -> stored.Results:
        if not (labelling := submission.labelling):
            raise DataError("send a labelling, or skip")
        if fault := next(self.record.faults(labelling), None):
            raise DataError(fault)
        rows = to_rows(self.record, labelling)
        if list(rows) != list(self.window):
            raise DataError(f"tag each row from {self.window.start} to {self.window.stop - 1}, and no other")
        results, suggestion = stored.rows_result(rows), self._suggestion()
        if self.about["form"] == STOCK_FORM:  # So that the stock form can show it too.
            results += [
                button | {"id": button["from_name"]} for button in prefill_result(self.record, self.window, labelling)
            ]
        if submission.saw_suggestion and suggestion and not annotation.prediction:
            annotation.prediction = {"model_version": SUGGESTIONS, "result": suggestion}
        if seen := (annotation.prediction or {}).get("result"):
            origin = "prediction" if rows == rows_in(seen, self.window) else "prediction-changed"
            model = suggesting_model(seen) or SUGGESTIONS
            results = [
                result | {"id": suggestion_id(model, result["from_name"]), "origin": origin} for result in results
            ]
        return results

    def _rating_results(self, ratings: list[list[int]]) -> stored.Results:
        versions = self._versions().values()
        if len(ratings) != len(versions) or not all(map(stored.is_rating, ratings)):
            raise DataError("give each version its four scores: 0 to 1, 0 to 1, 0 to 2 and 0 to 2")
        by_model = {place: stored.Rating(*scores) for places, scores in zip(versions, ratings) for place in places}
        return stored.ratings_result(by_model)

    def _suggestion(self) -> stored.Results:
        prediction = self.task.predictions.filter(model_version=SUGGESTIONS).last()
        return prediction.result if prediction else []

    def _opinions(self) -> list[dict[str, Any]]:
        if self.about["form"] != STOCK_FORM:
            return self.task.data.get("opinions", [])
        # The stock form has them only as the line that it displays.
        lines = zip(self.window, self.task.data["rows"])
        return [{"row": row, "by": line["opinions"], "said": None} for row, line in lines if line["opinions"]]

    def _versions(self) -> dict[tuple[str, ...], list[int]]:
        """Each distinct list of segments, with the models that gave it, in an order of this rater's own."""
        models: dict[tuple[str, ...], list[int]] = {}
        for place, version in enumerate(self.task.data.get("versions", [])):
            models.setdefault(tuple(version["segments"]), []).append(place)
        secret = f"{self.user.pk} {self.task.pk}"
        return dict(sorted(models.items(), key=lambda item: salted_hmac("qads order", f"{secret} {item[1]}").digest()))


def _revision(results: stored.Results) -> str:
    return hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()[:16]


def _rows_json(rows: dict[int, Any]) -> dict[int, str]:
    return {number: str(row) for number, row in rows.items()}
