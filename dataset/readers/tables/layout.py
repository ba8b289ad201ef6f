"""Records as the rows of a spreadsheet. `exported.py` reads them back unchanged.

People read and edit the ordinary columns. The last, `qads`, holds as JSON whatever has no column of its own, and
tells the reader that the cells are exact: it strips no spaces from them and guesses nothing.
"""

import json
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from qads.dataset.labels.numbered_tags import numbered_tags
from qads.schemas.records import Labelling, Post, Record, Session

DETAILS = "qads"
ANNOTATOR = "annotator:"
# In a crowd's table, a session's first annotation is in `annotation:1`, and its annotator's name in `by:1`.
ANNOTATION, BY = "annotation:", "by:"
DISPUTED = "disputed"  # The name of a column, and the mark in it.

_COLUMNS = {
    *["session", "id", "turn", "role", "speaker", "text", "gold", "prediction", "score", "title", "description"],
    DETAILS,
}
_CROWD_COLUMN = re.compile(rf"({ANNOTATION}|{BY})\d+")
_CROWD = 50
_NEEDS_APOSTROPHE = re.compile(r"[=+\-@'\s＝＋－＠]")

Disputes = Callable[[Session], Collection[int]]


@dataclass(frozen=True)
class TableLayout:
    """The columns that some records need. A session has a row for each turn, and a post has one row."""

    columns: list[str]
    disputes: Disputes

    @classmethod
    def of(cls, records: Iterable[Record], disputes: Disputes = lambda session: ()) -> Self:
        """`disputes` gives the turns of a session to mark."""
        annotators: dict[str, None] = {}
        posts = sessions = predicted = disputed = False
        most = 0
        for record in records:
            if isinstance(record, Post):
                posts = True
                continue
            sessions, predicted = True, predicted or record.prediction is not None
            disputed, most = disputed or bool(disputes(record)), max(most, len(record.annotations))
            annotators |= {column_of(labelling.by): None for labelling in record.annotations}
        labels = list(annotators)
        if len(labels) > max(_CROWD, 2 * most):  # A column for each would be nearly all blank.
            labels = [f"{kind}{number}" for number in range(1, most + 1) for kind in (BY, ANNOTATION)]
        turns = ["turn", "role", "speaker", "text", "gold", *labels, *[DISPUTED] * disputed]
        first = ["session", *turns, *["prediction", "score"] * predicted] if sessions or not posts else ["id"]
        return cls([*first, *["title", "description"] * posts, DETAILS], disputes)

    def rows(self, record: Record) -> Iterator[list[str]]:
        for row in self._session_rows(record) if isinstance(record, Session) else [_post_row(record)]:
            row |= {"session": record.id, "id": record.id}
            row[DETAILS] = json.dumps(row[DETAILS], ensure_ascii=False) if row[DETAILS] else ""
            yield [row.get(column, "") for column in self.columns]

    def _session_rows(self, session: Session) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for index, turn in enumerate(session.turns):
            rest = turn.model_dump(
                mode="json", exclude_none=True, include={"meta", *["speaker"] * (turn.speaker == "")}
            )
            cells = {"turn": str(index), "role": turn.role, "speaker": turn.speaker or "", "text": turn.text}
            rows.append(cells | {DETAILS: {"turn": rest} if rest else {}})
        for index in self.disputes(session) if DISPUTED in self.columns else ():
            rows[index][DISPUTED] = DISPUTED
        annotations, is_crowd = [], f"{BY}1" in self.columns
        for number, labelling in enumerate(session.annotations, 1):
            annotations.append(
                _spread(labelling, rows, f"{ANNOTATION}{number}" if is_crowd else column_of(labelling.by))
            )
            for row in rows if is_crowd else ():
                row[f"{BY}{number}"] = labelling.by
        details = session.model_dump(mode="json", include={"meta"}) | {
            "annotations": annotations,
            "gold": session.gold and _spread(session.gold, rows, "gold"),
            "prediction": session.prediction and _spread(session.prediction, rows, "prediction"),
        }
        if details := {key: value for key, value in details.items() if value}:
            rows[0][DETAILS]["session"] = details
        return rows


def is_own_column(name: str) -> bool:
    return name in _COLUMNS or name.startswith(ANNOTATOR) or bool(_CROWD_COLUMN.fullmatch(name))


def column_of(annotator: str) -> str:
    return ANNOTATOR + annotator.strip()


def checksum(labels: list[str]) -> int:
    """It shows whether a labelling's cells were edited."""
    return zlib.crc32(" ".join(labels).encode())


def escape_cell(text: str) -> str:
    """For CSV: an apostrophe goes before what a spreadsheet could run as a formula. A workbook needs none."""
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _NEEDS_APOSTROPHE.match(text, 1) else text


def _spread(labelling: Labelling, rows: list[dict[str, Any]], column: str) -> dict[str, Any]:
    """Writes the labelling down a column, and returns what the cells cannot hold."""
    labels = numbered_tags(labelling)
    for row, label in zip(rows, labels):
        row[column] = label
    links = {"links": labelling.links, "also_answers": labelling.also_answers}
    in_cells = {"tags", *(field for field, listed in links.items() if listed == sorted(listed))}
    if column == "prediction":
        in_cells.add("scores")
        for row, score in zip(rows, labelling.scores or []):
            row["score"] = repr(score)
    return labelling.model_dump(mode="json", exclude_none=True, exclude=in_cells) | {"checksum": checksum(labels)}


def _post_row(post: Post) -> dict[str, Any]:
    rest = post.model_dump(mode="json", exclude_none=True, exclude={"id", "title", "description"})
    return {"title": post.title, "description": post.description, DETAILS: {"post": rest}}
