"""The layouts of a table of ratings: long, with a column or a row for each annotator, or Fleiss' table of counts."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from qads.dataset.readers.tables.columns import find_fields, names_in
from qads.dataset.readers.tables.header import Sheet, column_key, value_key
from qads.dataset.readers.tables.rating_counts import count_columns, counted_labels
from qads.schemas.errors import DataError

log = logging.getLogger(__name__)

# The names that a column may go by, the likeliest first.
_NAMES = {
    "item": "item itemid unit unitid subject task taskid turn utteranceid example sample case id # "
    "项目 条目 样本 题号 编号 序号",
    "annotator": "annotator annotatorid rater raterid coder coderid worker workerid judge labeller labeler observer "
    "标注者 标注员 标注人 评分者 评分员",
    "label": "label rating category code tag annotation class value score 标签 类别 标注 评分",
    "session": "session sessionid dialogue dialogueid dialog conversation conversationid 会话 对话",
}
_NOT_ANNOTATORS = re.compile(
    r"role|speaker|notes?|comments?|remarks?|date|time|gold|majority|final|consensus|角色|备注|日期|时间"
)
TEXTS = ("text", "transcript", "title", "description")
MISSING = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "\\n", "*", ".", "-", "–", "—"}
HOW_TO_NAME = "name its columns with --column item=NAME, --column annotator=NAME and --column label=NAME"


class Cell(NamedTuple):
    """A rating as it was typed, and where it stands."""

    where: str
    item: str
    annotator: str | None  # A table of counts names nobody.
    label: str
    session: str = ""


def rating_fields(columns: list[str], given: Mapping[str, str]) -> dict[str, int]:
    """The position of each field that the header names."""
    keys, fields = list(map(column_key, columns)), {}
    taken = set(map(column_key, given.values()))
    for field, names in _NAMES.items():
        wanted = [column_key(given[field])] if field in given else [n for n in names.split() if n not in taken]
        if name := next((name for name in wanted if name in keys), None):
            fields[field] = keys.index(name)
    usual = find_fields(columns, {})
    text = next((usual[field] for field in TEXTS if field in usual and usual[field] not in fields.values()), None)
    return fields if text is None else fields | {"text": text}


def plain_label(label: str) -> str:
    return plain_number(" ".join(value_key(label).split()))


def plain_number(cell: str) -> str:
    """`3.0` and `３` are `3`; any other cell stays as it is."""
    return unicodedata.normalize("NFKC", whole[1]) if (whole := re.fullmatch(r"(-?\d+)(?:[.,]0)?", cell)) else cell


def rating_cells(sheet: Sheet, given: Mapping[str, str], owner: str | None) -> Iterator[Cell]:
    """`owner` is the name of a file or sheet that is one of several, and so may be one annotator's."""
    fields = rating_fields(sheet.columns, given)
    if absent := given.keys() - fields.keys() - {"annotators", "categories"}:
        raise DataError(f"{sheet.grid.where} has no column {given[min(absent)]}; it has {', '.join(sheet.columns)}")
    item = fields.get("item", fields.get("text"))
    if "label" in fields and item is not None and ("annotator" in fields or owner):
        for number, cells in sheet.rows():
            cell = partial(_cell, cells, fields)
            annotator = cell("annotator", owner or "")
            yield Cell(sheet.at(number), cells[item], annotator, cell("label"), cell("session"))
    elif "annotator" in fields and not {"label", "item"} & fields.keys() and len(sheet.columns) > 3:
        for number, cells in sheet.rows():
            for column in (column for column in range(len(cells)) if column not in fields.values()):
                yield Cell(sheet.at(number), sheet.columns[column], cells[fields["annotator"]], cells[column])
    elif "annotator" in fields:
        raise DataError(f"{sheet.grid.where} has the columns {', '.join(sheet.columns)}; {HOW_TO_NAME}")
    else:
        yield from _read_wide(sheet, fields, given, alone=not owner)


def _cell(cells: list[str], fields: dict[str, int], field: str, otherwise: str = "") -> str:
    return cells[fields[field]] if field in fields else otherwise


def _read_wide(sheet: Sheet, fields: dict[str, int], given: Mapping[str, str], alone: bool) -> Iterator[Cell]:
    rows, named, categories = (
        list(sheet.rows()),
        *(names_in(given.get(key, "")) for key in ("annotators", "categories")),
    )
    values = [[plain_label(cells[i]) for _, cells in rows] for i in range(len(sheet.columns))]
    labels = [set(column) - MISSING - {"none"} for column in values]
    item = fields.get("item")
    if (
        item is None
        and not (named or categories)
        and _first_holds_items(sheet.columns[0], values[0], set().union(*labels[1:]))
    ):
        item = 0
    others = {item, fields.get("session"), fields.get("text")}
    columns = _named_columns(sheet, named or categories) or _annotator_columns(sheet, others, labels)
    counted = columns if categories else [] if named else count_columns(sheet, rows, columns)
    if not counted and any(labels):
        _check_annotators(sheet, columns, labels, named=bool(named), alone=alone)
    for number, cells in rows:
        cell = partial(Cell, sheet.at(number), f"{number}" if item is None else cells[item])
        session = _cell(cells, fields, "session")
        if counted:
            yield from (cell(None, label, session) for label in counted_labels(sheet, (number, cells), counted))
        else:
            yield from (cell(sheet.columns[column], cells[column], session) for column in columns)


def _check_annotators(sheet: Sheet, columns: list[int], labels: list[set[str]], *, named: bool, alone: bool) -> None:
    where = sheet.grid.where
    if len({column_key(sheet.columns[column]) for column in columns}) < len(columns):
        raise DataError(f"{where}: two columns have the same name; the first row must name each annotator once")
    if len(columns) < 1 + alone:
        raise DataError(f"{where} has the columns {', '.join(sheet.columns)}, and not two annotators'; {HOW_TO_NAME}")
    for column in columns if len(columns) > 1 else ():
        if any(labels[column] & labels[other] for other in columns if other != column):
            continue
        doubt = (
            f"{where}: the column {sheet.columns[column]} shares no label with the others. If the table has a "
            "column for each annotator, list them with --column annotators=A,B; if a row for each rating, "
            + HOW_TO_NAME
        )
        if len(labels[column]) > 2 and not named:
            raise DataError(doubt)
        log.warning("%s", doubt)


def _first_holds_items(header: str, values: list[str], labels: set[str]) -> bool:
    distinct = len(set(values)) == len(values)
    return not header or (distinct and 2 * sum(value not in labels for value in values) >= len(values))


def _named_columns(sheet: Sheet, names: list[str]) -> list[int]:
    keys = list(map(column_key, sheet.columns))
    if absent := [name for name in names if column_key(name) not in keys]:
        raise DataError(f"{sheet.grid.where} has no column {absent[0]}; it has {', '.join(sheet.columns)}")
    return [keys.index(column_key(name)) for name in names]


def _annotator_columns(sheet: Sheet, others: set[int | None], labels: list[set[str]]) -> list[int]:
    keys, where = list(map(column_key, sheet.columns)), sheet.grid.where
    columns = [i for i in range(len(keys)) if i not in others and labels[i]]
    for column in [i for i in columns if not keys[i] or _NOT_ANNOTATORS.fullmatch(keys[i])]:
        log.warning("%s: the column %s is not taken as an annotator's", where, sheet.columns[column] or column + 1)
        columns.remove(column)
    return columns
