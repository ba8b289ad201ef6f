"""A whole record as a task for the page at /qads/, and what every task of ours has in common."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from qads.annotate.form.reviews import Opinions
from qads.dataset.readers.label_studio.choices import PAGE_FORM, to_rows
from qads.dataset.readers.label_studio.page_results import LABELLING, Results, rows_result
from qads.dataset.readers.label_studio.tasks import suggestion_id
from qads.schemas.parsing import dump_record
from qads.schemas.records import Labelling, Record, Session

# Label Studio pre-fills from one "model version" a project. Which model it was is in the id of each result.
SUGGESTIONS = "qads"
DOUBTED_BELOW = 0.8  # The page marks the rows in which a model has less confidence.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")


def page_task(
    record: Record,
    *,
    prefill: Labelling | None = None,
    opinions: Opinions | None = None,
    versions: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, Any]:
    """`opinions` make a review, and `versions`, each model's segments, a blind rating."""
    data: dict[str, Any] = {"heading": shown(record.id)}
    if opinions is not None:
        data["opinions"] = [
            {"row": row, "by": shown(name), "said": str(said)}
            for row in opinions
            for name, said in opinions[row].items()
        ]
    if versions:
        data["versions"] = [{"model": model, "segments": list(map(shown, texts))} for model, texts in versions.items()]
    task = base_task(record, PAGE_FORM, range(len(record.texts)), data)
    if prefill:
        task["predictions"] = [{"model_version": SUGGESTIONS, "result": page_prefill(record, prefill)}]
    return task


def page_prefill(record: Record, labelling: Labelling) -> Results:
    doubted = [row for row, score in enumerate(labelling.scores or []) if score < DOUBTED_BELOW]
    about = {"id": suggestion_id(labelling.by, LABELLING), "meta": {"doubted": doubted}}
    return [result | about for result in rows_result(to_rows(record, labelling))]


def base_task(record: Record, form: int, window: range, data: Mapping[str, Any]) -> dict[str, Any]:
    """The task carries the whole record, so that any one task of an export gives it back."""
    about = {"form": form, "id": record.id, "text": digest(record), "start": window.start, "end": window.stop}
    return {"data": {**data, "record": dump_record(record).decode().rstrip("\n")}, "meta": {"qads": about}}


def digest(record: Record) -> str:
    """Tells whether an id still stands for the text that was pushed under it."""
    text = json.dumps([record.texts, record.roles if isinstance(record, Session) else None])
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def shown(text: str) -> str:
    return _CONTROL.sub(" ", text)  # PostgreSQL, which a team's server may use, refuses a NUL.
