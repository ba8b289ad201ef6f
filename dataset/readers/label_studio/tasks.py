"""One Label Studio task, of whatever form, as a window of a record and the work that people did on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from qads.dataset.readers.ids import id_from_text
from qads.dataset.readers.label_studio.choices import PAGE_FORM, Row
from qads.dataset.readers.label_studio.page_results import NOTES, Rating, Results, read_notes, read_ratings, read_rows
from qads.dataset.readers.label_studio.paragraphs import paragraph_rows, paragraph_turns
from qads.schemas.errors import DataError
from qads.schemas.meta import with_user_fields
from qads.schemas.parsing import parse_record
from qads.schemas.records import Post, Record

_CHOICES = re.compile(r"(tag|c|links)_([0-9]{1,6})")
_LINE = re.compile(r"\d+ (.+?): (.*)", re.DOTALL)
_SUGGESTION = re.compile(r"by-((?:[0-9a-f]{2})+)-")


@dataclass(frozen=True)
class Work:
    """One person's last word on one task. `rows` is empty if they skipped it or submitted nothing."""

    by: str
    rows: dict[int, Row]
    skipped: bool
    seconds: float | None
    suggestion: str | None
    accepted: bool  # The suggestion was submitted untouched.
    overwritten: bool
    window: range
    on_page: bool  # Saved by the page at /qads/, which shows every link.
    notes: dict[int, str]
    ratings: dict[int, Rating]  # In a blind rating, by the model's place in the task's `versions`.
    unsent: bool  # The stock form holds a later draft of it.

    @property
    def done(self) -> bool:
        return bool(self.rows or self.ratings)


@dataclass(frozen=True)
class Task:
    record: Record
    window: range
    works: list[Work]
    project: int | None
    overlap: int
    about: Mapping[str, Any]  # What `push` noted.
    models: list[str]  # Those compared in a blind rating.


def suggestion_id(model: str, name: str) -> str:
    """An annotation keeps the ids of the results that pre-filled it, and so tells which model was seen."""
    return f"by-{model.encode().hex()}-{name}"


def suggesting_model(results: Results) -> str | None:
    models = (_SUGGESTION.match(str(result.get("id"))) for result in results)
    return next((bytes.fromhex(match[1]).decode() for match in models if match), None)


def rows_in(results: Results, window: range) -> dict[int, Row]:
    """The rows of an annotation or a prediction, whether the page or the stock form made it."""
    return read_rows(results, window) or _button_rows(window, results)


def account_name(account: object) -> str:
    """What an annotator is called where only the number of their account is known, as in an export file."""
    return f"user-{account}"


def read_task(item: Mapping[str, Any], where: str, names: Mapping[int, str] | None = None) -> Task:
    data, about = item["data"], (item.get("meta") or {}).get("qads") or {}
    one_click = True
    if about:
        if about["form"] > PAGE_FORM:
            raise DataError(f"{where}: made with form {about['form']}, which is newer than this qads; upgrade qads")
        record = parse_record(data["record"], where)
        window = range(len(record.texts))[about["start"] : about["end"]]
    else:
        record, one_click = _foreign_record(data, where)
        window = range(len(record.texts))
    works: dict[str, Work] = {}
    drafted = {draft.get("annotation") for draft in item.get("drafts") or [] if isinstance(draft, dict)} - {None}
    for annotation in sorted(item.get("annotations") or [], key=lambda saved: saved.get("updated_at") or ""):
        by = _annotator(annotation.get("completed_by"), names or {})
        results = [] if annotation.get("was_cancelled") else annotation.get("result") or []
        if one_click or isinstance(record, Post):
            rows = rows_in(results, window)
        else:
            rows = paragraph_rows(record.roles, results, f"{where}, labelled by {by}")
        work = _work(annotation, by, rows, window, unsent=annotation.get("id") in drafted)
        if work.done or by not in works or not works[by].done:  # One person can annotate a task twice.
            works[by] = work
    models = [version["model"] for version in data.get("versions", [])] if about else []
    return Task(record, window, list(works.values()), item.get("project"), item.get("overlap") or 1, about, models)


def _work(annotation: Mapping[str, Any], by: str, rows: dict[int, Row], window: range, unsent: bool) -> Work:
    results, skipped = annotation.get("result") or [], bool(annotation.get("was_cancelled"))
    origins = {
        str(result.get("origin"))
        for result in results
        if result.get("type") != "relation" and result.get("id") != NOTES
    }
    prediction = annotation["prediction"] if isinstance(annotation.get("prediction"), dict) else {}
    suggestion = suggesting_model(results)
    if not suggestion and (annotation.get("parent_prediction") or any(o.startswith("prediction") for o in origins)):
        suggestion = prediction.get("model_version") or "unknown"
    author, editor = (_account(annotation.get(key)) for key in ("completed_by", "updated_by"))
    return Work(
        by=by,
        rows=rows,
        skipped=skipped,
        seconds=annotation.get("lead_time"),
        suggestion=suggestion,
        # A link that was only taken away leaves no result behind to say so.
        accepted=origins == {"prediction"} and rows_in(prediction.get("result") or [], window) in ({}, rows),
        overwritten=editor not in (None, author),
        window=window,
        on_page=bool(read_rows(results, window)),
        notes=read_notes(results),
        ratings={} if skipped else read_ratings(results),
        unsent=unsent,
    )


def _account(user: Any) -> Any:
    return user.get("id") if isinstance(user, dict) else user


def _annotator(user: Any, names: Mapping[int, str]) -> str:
    return (isinstance(user, dict) and user.get("email")) or names.get(_account(user)) or account_name(_account(user))


def _button_rows(window: range, results: Results) -> dict[int, Row]:
    tags, links = {}, {}
    for result in results:  # In the order of the clicks, so only the name says which row one is.
        match = _CHOICES.fullmatch(str(result.get("from_name")))
        if match and int(match[2]) < len(window) and (choices := (result.get("value") or {}).get("choices")):
            if match[1] == "links":
                links[window[int(match[2])]] = frozenset(map(str, choices))
            else:
                tags[window[int(match[2])]] = " and ".join(map(str, choices))
    return {row: Row(tag, links.get(row, frozenset())) for row, tag in tags.items()}


def _id_in(data: Mapping[str, Any]) -> str | None:
    keys = "dialogue_id", "session_id", "conversation_id", "id"
    return next((str(data[key]) for key in keys if data.get(key) not in (None, "")), None)


def _foreign_record(data: Mapping[str, Any], where: str) -> tuple[Record, bool]:
    """The session of a task that `push` did not make, and whether its form is the one-click one or Paragraphs."""
    for key, value in data.items():
        if isinstance(value, list) and value and all(isinstance(line, dict) for line in value):
            lines = [_LINE.fullmatch(str(line.get("line"))) for line in value]
            turns = [{"role": line[1], "text": line[2]} for line in lines if line]
            one_click = len(turns) == len(value)
            if turns := turns if one_click else paragraph_turns(value):
                fields = {name: field for name, field in data.items() if name != key and str(field) != _id_in(data)}
                name = _id_in(data) or id_from_text({"turns": turns})
                return parse_record({"id": name, "turns": turns, "meta": with_user_fields(fields)}, where), one_click
    advice = "qads reads projects made by `qads annotate push`, and those that use Paragraphs with Relations"
    raise DataError(f"{where}: this Label Studio task holds no list of turns, each with an author and a text; {advice}")
