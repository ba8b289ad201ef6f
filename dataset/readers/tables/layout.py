"""Records as the rows of a spreadsheet, and back again unchanged.

People read and edit the ordinary columns. The last, `qads`, holds as JSON whatever has no column of its own, and
tells the reader that the cells are exact: it strips no spaces from them and guesses nothing.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from qads.dataset.labels.numbered_tags import numbered_tags, read_numbered_tags
from qads.schemas.parsing import load_json
from qads.schemas.records import Labelling, Post, Record, Session

DETAILS = "qads"
ANNOTATOR = "annotator:"

_COLUMNS = {
    *["session", "id", "turn", "role", "speaker", "text", "gold", "prediction", "score", "title", "description"],
    DETAILS,
}
_NEEDS_APOSTROPHE = re.compile(r"[=+\-@'\s＝＋－＠]")


@dataclass(frozen=True)
class TableLayout:
    """The columns that some records need. A session has a row for each turn, and a post has one row."""

    columns: list[str]

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        annotators: dict[str, None] = {}
        posts = sessions = predicted = False
        for record in records:
            if isinstance(record, Post):
                posts = True
            else:
                sessions, predicted = True, predicted or record.prediction is not None
                annotators |= {_column_of(labelling.by): None for labelling in record.annotations}
        turns = ["turn", "role", "speaker", "text", "gold", *annotators, *["prediction", "score"] * predicted]
        first = ["session", *turns] if sessions or not posts else ["id"]
        return cls([*first, *["title", "description"] * posts, DETAILS])

    def rows(self, record: Record) -> Iterator[list[str]]:
        rows = _session_rows(record) if isinstance(record, Session) else [_post_row(record)]
        for row in rows:
            row |= {"session": record.id, "id": record.id}
            row[DETAILS] = json.dumps(row[DETAILS], ensure_ascii=False) if row[DETAILS] else ""
            yield [row.get(column, "") for column in self.columns]


def is_own_column(name: str) -> bool:
    return name in _COLUMNS or name.startswith(ANNOTATOR)


def escape_cell(text: str) -> str:
    """For CSV: an apostrophe goes before what a spreadsheet could run as a formula. A workbook needs none."""
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _NEEDS_APOSTROPHE.match(text, 1) else text


def record_of(rows: Sequence[Mapping[str, str]], where: str) -> dict[str, Any]:
    """The record, less its id, whose rows these are. Its labels are those of the cells, which may have been edited."""
    details: list[Any] = [
        load_json(row[DETAILS], f"{where}, column {DETAILS}") if row[DETAILS].strip() else {} for row in rows
    ]
    if "post" in details[0]:
        return {**details[0]["post"], "title": rows[0]["title"], "description": rows[0]["description"]}
    session: dict[str, Any] = next((detail["session"] for detail in details if "session" in detail), {})
    turns = [
        {"role": row["role"], "text": row["text"], "speaker": row.get("speaker") or None, **detail.get("turn", {})}
        for row, detail in zip(rows, details)
    ]

    def labelling(column: str, stored: dict[str, Any] | None, by: str) -> dict[str, Any] | None:
        labels = [row.get(column, "") for row in rows]
        unchanged = stored is not None and stored.get("checksum") == _checksum(labels)
        if not unchanged and not any(map(str.strip, labels)):
            return None
        read = read_numbered_tags(labels, [turn["role"] for turn in turns], by, f"{where}, column {column}")
        # Gold that a person changed is no longer what a vote made, and must not be made again over their work.
        if stored is None or (column == "gold" and not unchanged):
            return read
        return read | {
            key: stored[key] for key in (stored.keys() - {"checksum"} if unchanged else {"by", "meta"} & {*stored})
        }

    stored = {_column_of(saved["by"]): saved for saved in session.get("annotations", [])}
    columns = stored | {column: stored.get(column) for column in rows[0] if column.startswith(ANNOTATOR)}
    annotations = [labelling(column, saved, column.removeprefix(ANNOTATOR)) for column, saved in columns.items()]
    prediction = labelling("prediction", session.get("prediction"), "imported")
    if prediction and all(scores := [row.get("score") for row in rows]):
        prediction["scores"] = scores
    gold = labelling("gold", session.get("gold"), "imported")
    labellings = {"annotations": list(filter(None, annotations)), "gold": gold, "prediction": prediction}
    return {"turns": turns, **labellings, "meta": session.get("meta", {})}


def _session_rows(session: Session) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for index, turn in enumerate(session.turns):
        rest = turn.model_dump(mode="json", exclude_none=True, include={"meta", *["speaker"] * (turn.speaker == "")})
        cells = {"turn": str(index), "role": turn.role, "speaker": turn.speaker or "", "text": turn.text}
        rows.append(cells | {DETAILS: {"turn": rest} if rest else {}})

    def spread(labelling: Labelling, column: str) -> dict[str, Any]:
        labels = numbered_tags(labelling)
        for row, label in zip(rows, labels):
            row[column] = label
        in_cells = {"tags", *["links"] * (labelling.links == sorted(labelling.links))}
        if column == "prediction":
            in_cells.add("scores")
            for row, score in zip(rows, labelling.scores or []):
                row["score"] = repr(score)
        return labelling.model_dump(mode="json", exclude_none=True, exclude=in_cells) | {"checksum": _checksum(labels)}

    details = session.model_dump(mode="json", include={"meta"}) | {
        "annotations": [spread(labelling, _column_of(labelling.by)) for labelling in session.annotations],
        "gold": session.gold and spread(session.gold, "gold"),
        "prediction": session.prediction and spread(session.prediction, "prediction"),
    }
    if details := {key: value for key, value in details.items() if value}:
        rows[0][DETAILS]["session"] = details
    return rows


def _post_row(post: Post) -> dict[str, Any]:
    rest = post.model_dump(mode="json", exclude_none=True, exclude={"id", "title", "description"})
    return {"title": post.title, "description": post.description, DETAILS: {"post": rest}}


def _column_of(annotator: str) -> str:
    return ANNOTATOR + annotator.strip()


def _checksum(labels: list[str]) -> int:
    return zlib.crc32(" ".join(labels).encode())
