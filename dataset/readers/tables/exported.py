"""Tables that qads wrote: a spreadsheet, to which people may have added columns, or Parquet's nested records."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.labels.numbered_tags import read_numbered_tags
from qads.dataset.readers.json_files import convert_each
from qads.dataset.readers.tables import layout
from qads.dataset.readers.tables.columns import annotators_in, other_columns
from qads.dataset.readers.tables.grouping import Group
from qads.dataset.readers.tables.header import Sheet
from qads.dataset.readers.tables.labels import LabelColumns
from qads.dataset.readers.tables.layout import ANNOTATION, ANNOTATOR, BY, DETAILS, DISPUTED
from qads.dataset.readers.tables.ordering import by_number
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

Json = dict[str, Any]

_KEPT_ON_GOLD = meta.PROBLEMS, meta.RITUALS, meta.FAQ, meta.SUGGESTION


class ExportedTable:
    """Its labels are those of the cells, which may have been edited."""

    can_cut = False

    def __init__(self, sheet: Sheet, source: Input) -> None:
        # An annotator's name, after the colon, keeps its letter case.
        names = [kind.lower() + colon + name for kind, colon, name in (title.partition(":") for title in sheet.columns)]
        own = {i: name for i, name in enumerate(names) if layout.is_own_column(name)}
        ours = {i: name for i, name in own.items() if name.startswith(("gold", "prediction", ANNOTATOR, ANNOTATION))}
        chosen, added = source.options.columns, other_columns(sheet, list(own))
        listed = annotators_in(chosen) if "annotators" in chosen else None
        self.labels = LabelColumns(sheet, dict(sorted((ours | added).items())), certain=ours, listed=listed)
        self._others = {i: name for i, name in added.items() if i not in self.labels.names}
        self._at = {name: i for i, name in own.items()}
        self._sheet, self.text_column = sheet, self._at.get("text")

    def entries(self, group: Group) -> Iterator[Entry]:
        if self._sheet.grid.unit == "line":
            rows = [(sheet, number, list(map(layout.unescape_cell, cells))) for sheet, number, cells in group.rows]
            group = group._replace(rows=rows)
        places = [sheet.at(number) for sheet, number, _ in group.rows]
        group = group._replace(rows=[group.rows[i] for i in by_number(list(zip(places, self._cells(group, "turn"))))])
        try:
            record = self._record(group)
        except (AttributeError, LookupError, TypeError):
            advice = "empty them, or export again"
            raise DataError(f"{group.place()}: its cells in the qads column are damaged; {advice}") from None
        name = self._cells(group, "session" if "session" in self._at else "id")[0]
        yield Entry(places[0], {"id": name or group.id, **record})

    def _cells(self, group: Group, name: str) -> list[str]:
        column = self._at.get(name)
        return ["" if column is None else cells[column] for _, _, cells in group.rows]

    def _record(self, group: Group) -> Json:
        details: list[Any] = [
            load_json(cell, f"{group.place(row)}, column {DETAILS}") if cell.strip() else {}
            for row, cell in enumerate(self._cells(group, DETAILS))
        ]
        notes = [self._added(cells) for _, _, cells in group.rows]
        if "post" in details[0]:
            post = details[0]["post"] | {name: self._cells(group, name)[0] for name in ("title", "description")}
            return post | {"meta": post.get("meta", {}) | meta.with_user_fields(notes[0])}
        # Turns are named by index in `meta`, and rows may have been deleted or added.
        moved = {int(old): new for new, old in enumerate(self._cells(group, "turn")) if old.isdecimal()}
        spoken = zip(*(self._cells(group, name) for name in ("role", "text", "speaker")))
        turns = []
        for (role, text, speaker), detail, note in zip(spoken, details, notes):
            turn = {"role": role, "text": text, "speaker": speaker or None, **detail.get("turn", {})}
            if type(parent := turn.get("meta", {}).get(meta.REPLY_TO.name)) is int and moved.get(parent) != parent:
                del turn["meta"][meta.REPLY_TO.name]
                note |= {meta.REPLY_TO.name: moved[parent]} if parent in moved else {}
            turns.append(turn | {"meta": turn.get("meta", {}) | note} if note else turn)
        stored: Json = next((detail["session"] for detail in details if "session" in detail), {})
        return {"turns": turns, **self._labellings(group, stored, moved), "meta": stored.get("meta", {})}

    def _added(self, cells: list[str]) -> Json:
        """What people wrote in columns of their own."""
        written = ((name, cells[column].strip()) for column, name in self._others.items())
        return {name: cell for name, cell in written if cell and (name, cell) != (DISPUTED, DISPUTED)}

    def _labellings(self, group: Group, stored: Json, moved: Mapping[int, int]) -> Json:
        def read(column: int | None, saved: Json | None, by: str, suggestion: str | None) -> Json | None:
            labels = ["" if column is None else cells[column] for _, _, cells in group.rows]
            unchanged = saved is not None and saved.get("checksum") == layout.checksum(labels)
            if not unchanged and not any(map(str.strip, labels)):
                return None
            if not unchanged and column is not None and column != self._at.get("prediction"):
                labels = self.labels.filled(column, labels, had_nulls=saved is not None)
            title = by if column is None else self._sheet.columns[column]
            found = read_numbered_tags(labels, roles, by, lambda row: f"{group.place(row)}, column {title}")
            if saved is not None and unchanged:
                return found | {key: value for key, value in saved.items() if key != "checksum"}
            return _edited(found, saved, column == self._at.get("gold"), moved, suggestion)

        roles = self._cells(group, "role")
        prediction = read(self._at.get("prediction"), stored.get("prediction"), "imported", None)
        if prediction and all(scores := self._cells(group, "score")):
            prediction["scores"] = scores
        # Whoever labelled beside a prediction has seen it.
        suggestion = prediction["by"] if prediction and "prediction" in self._at else None
        saved = {annotation["by"].strip(): annotation for annotation in stored.get("annotations", [])}
        columns = dict.fromkeys(saved) | self._annotator_columns(group)
        annotations = [read(column, saved.get(by), by, suggestion) for by, column in columns.items()]
        gold = read(self._at.get("gold"), stored.get("gold"), "imported", suggestion)
        return {"annotations": list(filter(None, annotations)), "gold": gold, "prediction": prediction}

    def _annotator_columns(self, group: Group) -> dict[str, int]:
        columns = {}
        for column, name in self.labels.names.items():
            if name.startswith(ANNOTATION) and self._at.get(name) == column:
                columns[self._cells(group, name.replace(ANNOTATION, BY))[0].strip() or name] = column
            elif column not in (self._at.get("gold"), self._at.get("prediction")):
                columns[name] = column
        return columns


def _edited(found: Json, saved: Json | None, is_gold: bool, moved: Mapping[int, int], suggestion: str | None) -> Json:
    """A labelling that a person typed or changed, with as much of its saved `meta` as still holds."""
    saved_meta: Json = (saved or {}).get("meta", {})
    kept = dict(saved_meta)
    if is_gold:  # It is no longer what a vote made, and must not be made again over their work.
        kept = {key.name: kept[key.name] for key in _KEPT_ON_GOLD if key.name in kept}
        if saved and (saved_meta.get(meta.MODEL_LABELLED.name) or saved["by"].startswith("llm:")):
            suggestion = saved["by"]
    elif saved:
        found["by"] = saved["by"]
    asks = {old: new for old, new in moved.items() if found["tags"][new] == "Q"}
    for key in (meta.PROBLEMS, meta.RITUALS):
        if key.is_ours(listed := kept.get(key.name, "")):
            kept[key.name] = [asks[turn] for turn in listed if turn in asks]
    if meta.FAQ.is_ours(judged := kept.get(meta.FAQ.name, "")):
        kept[meta.FAQ.name] = {str(asks[int(turn)]): verdict for turn, verdict in judged.items() if int(turn) in asks}
    return found | {"meta": ({meta.SUGGESTION.name: suggestion} if suggestion else {}) | kept}


def read_nested(sheet: Sheet) -> Iterator[Entry]:
    rows = ((sheet.at(number), dict(zip(sheet.columns, cells))) for number, cells in sheet.raw_rows())
    return convert_each(rows, _nested_record, "a record as `qads export --to hf` writes it")


def _nested_record(row: dict[str, str], where: str) -> dict[str, Any]:
    plain = "id", "title", "description", "meta"
    return _part(
        {key: cell if key in plain else json.loads(cell, object_hook=_part) for key, cell in row.items() if cell}
    )


def _part(fields: dict[str, Any]) -> dict[str, Any]:
    """Parquet has a null for each field that is absent, and each `meta` as JSON text."""
    return {key: json.loads(value) if key == "meta" else value for key, value in fields.items() if value is not None}
