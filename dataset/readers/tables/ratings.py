"""A plain table of ratings: long (`item,annotator,label`), or with a column or a row for each annotator."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from qads.dataset.io.input import Input, ReadOptions
from qads.dataset.io.output import PathLike
from qads.dataset.readers.corpus import Corpus, read_records
from qads.dataset.readers.tables.cells import HEAD_ROWS
from qads.dataset.readers.tables.columns import annotators_in, find_fields
from qads.dataset.readers.tables.header import Sheet, column_key, find_header, is_table, read_sheets
from qads.dataset.readers.tables.layout import DETAILS
from qads.schemas.errors import DataError, UsageError

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)

MAX_LABELS = 200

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
_TEXTS = ("text", "transcript", "title", "description")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "*", ".", "-", "–", "—"}
_HOW = "name its columns with --column item=NAME, --column annotator=NAME and --column label=NAME"


class Rating(NamedTuple):
    """Items that share a `session` are resampled together."""

    item: str
    annotator: str
    label: str
    session: str = ""


Found = tuple[str, Rating]  # Where it stands, and the rating as it was typed.


def read_ratings(
    paths: "PathLike | Iterable[PathLike] | DataFrame", options: ReadOptions | None = None
) -> list[Rating]:
    """The ratings in table files or a DataFrame. An empty cell or `NA` is a missing rating, and is left out."""
    inputs = read_records(paths, options).inputs
    if other := next((source for source in inputs if not is_table(source)), None):
        raise DataError(f"{other} is not a table; ratings are read from CSV, TSV, Excel or Parquet")
    return _ratings([sheet for source in inputs for sheet in _sheets(source)], inputs[0].options)


def ratings_or_records(corpus: Corpus) -> list[Rating] | Corpus:
    """The ratings, if the corpus's files turn out to be tables of ratings and not of dialogues."""
    inputs = corpus.inputs
    if not all(map(is_table, inputs)) or {*_TEXTS, "role", "speaker"} & inputs[0].options.columns.keys():
        return corpus
    inputs = [source.rereadable() for source in inputs]
    options, sheets = inputs[0].options, [sheet for source in inputs for sheet in _sheets(source)]
    if any(_holds_records(sheet, options.columns) for sheet in sheets):
        return corpus if inputs == corpus.inputs else Corpus(inputs, options)
    return _ratings(sheets, options)


def _sheets(source: Input) -> list[Sheet]:
    def is_header(cells: list[str]) -> bool:
        return len(cells) > 1 and bool({"item", "annotator", "text"} & _fields(cells, source.options.columns).keys())

    def checked(sheet: Sheet) -> Sheet:
        """A label may be a word such as `task`, which makes a row of ratings look like the header."""
        names = {sheet.columns[column] for column in _fields(sheet.columns, source.options.columns).values()}
        recurs = any(names.intersection(cells) for _, cells in islice(sheet.raw_rows(), HEAD_ROWS))
        return (recurs and find_header(sheet.grid, lambda cells: False)) or sheet

    sheets = list(map(checked, read_sheets(source, is_header)))
    if not sheets:
        raise DataError(f"{source} is empty")
    if not any(sheet.recognised for sheet in sheets):
        return sheets
    for sheet in (sheet for sheet in sheets if not sheet.recognised):
        log.warning("passed over %s, which has no column of items", sheet.grid.where)
    return [sheet for sheet in sheets if sheet.recognised]


def _fields(columns: list[str], given: Mapping[str, str]) -> dict[str, int]:
    """The position of each field that the header names."""
    keys, fields = list(map(column_key, columns)), {}
    taken = set(map(column_key, given.values()))
    for field, names in _NAMES.items():
        wanted = [column_key(given[field])] if field in given else [n for n in names.split() if n not in taken]
        if name := next((name for name in wanted if name in keys), None):
            fields[field] = keys.index(name)
    usual = find_fields(columns, {})
    text = next((usual[field] for field in _TEXTS if field in usual and usual[field] not in fields.values()), None)
    return fields if text is None else fields | {"text": text}


def _holds_records(sheet: Sheet, given: Mapping[str, str]) -> bool:
    """Text alone may be what was rated. With a speaker it is a turn, and our own exports have columns of their own."""
    keys, usual = set(map(column_key, sheet.columns)), find_fields(sheet.columns, {}).keys()
    if "annotator" in _fields(sheet.columns, given) or "item" in given or "item" in keys:
        return False
    spoken = "text" in usual and usual & {"role", "speaker"}
    return bool(spoken or {DETAILS, "turns", "clauses"} & keys)


def _ratings(sheets: list[Sheet], options: ReadOptions) -> list[Rating]:
    if unknown := options.columns.keys() - {*Rating._fields, "annotators"}:
        raise UsageError(f"a ratings table has no field {min(unknown)}; use {', '.join(Rating._fields)} or annotators")
    found = [row for sheet in sheets for row in _read_sheet(sheet, options.columns, len(sheets) > 1)]
    typed = Counter(rating.label for _, rating in found)
    missing = _MISSING - ({"-"} if "+" in typed else set())
    # `Yes` and `yes `, or `3` and `3.0`, are one label, shown as it is most often typed.
    spellings: dict[str, str] = {}
    labels = {label: spellings.setdefault(_plain(label), label) for label, _ in typed.most_common()}
    for label in typed.keys() - {""}:
        if label.casefold() in missing:
            log.warning("read %s as a missing rating (%d in all)", label, typed[label])
    if len(spellings) > MAX_LABELS:
        raise DataError(f"{sheets[0].grid.where}: {len(spellings):,} labels, and the limit is {MAX_LABELS}; {_HOW}")

    names: dict[str, str] = {}
    ratings: dict[tuple[str, str, str], Rating] = {}
    for where, (item, annotator, label, session) in found:
        if label.casefold() in missing:
            continue
        annotator = names.setdefault(annotator.casefold(), annotator)
        rating, fault = Rating(item, annotator, labels[label], session), None
        if not item or not annotator:
            fault = f"the rating {label} has no {'annotator' if item else 'item'}"
        elif (first := ratings.setdefault((session, item, annotator), rating)) != rating:
            fault = f"{annotator} rates item {item} twice, as {first.label} and as {label}; keep one"
        if fault and not options.skip_invalid:
            raise DataError(f"{where}: {fault} (--skip-invalid goes on without such ratings)")
        if fault:
            log.warning("skipped %s: %s", where, fault)
    if not ratings:
        raise DataError(f"{sheets[0].grid.where} holds no ratings")
    return list(ratings.values())


def _plain(label: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", " ".join(unicodedata.normalize("NFKC", label).casefold().split()))


def _read_sheet(sheet: Sheet, given: Mapping[str, str], one_of_many: bool) -> Iterator[Found]:
    fields = _fields(sheet.columns, given)
    if absent := given.keys() - fields.keys() - {"annotators"}:
        raise DataError(f"{sheet.grid.where} has no column {given[min(absent)]}; it has {', '.join(sheet.columns)}")
    item = fields.get("item", fields.get("text"))
    if "label" in fields and item is not None and ("annotator" in fields or one_of_many):
        for number, cells in sheet.rows():
            cell = partial(_cell, cells, fields)
            # Without a column of annotators, each of them has a file or a sheet of their own.
            annotator = cell("annotator", sheet.grid.sheet or sheet.grid.where)
            yield sheet.at(number), Rating(cells[item], annotator, cell("label"), cell("session"))
    elif "annotator" in fields and not {"label", "item"} & fields.keys() and len(sheet.columns) > 3:
        for number, cells in sheet.rows():
            for column in (column for column in range(len(cells)) if column not in fields.values()):
                yield sheet.at(number), Rating(sheet.columns[column], cells[fields["annotator"]], cells[column])
    elif "annotator" in fields:
        raise DataError(f"{sheet.grid.where} has the columns {', '.join(sheet.columns)}; {_HOW}")
    else:
        yield from _read_wide(sheet, fields, annotators_in(given))


def _cell(cells: list[str], fields: dict[str, int], field: str, otherwise: str = "") -> str:
    return cells[fields[field]] if field in fields else otherwise


def _read_wide(sheet: Sheet, fields: dict[str, int], named: list[str]) -> Iterator[Found]:
    rows, where = list(sheet.rows()), sheet.grid.where
    values = [[_plain(cells[i]) for _, cells in rows] for i in range(len(sheet.columns))]
    labels = [set(column) - _MISSING for column in values]
    item = fields.get("item")
    if item is None and not named and _first_holds_items(sheet.columns[0], values[0], set().union(*labels[1:])):
        item = 0
    columns = _annotator_columns(sheet, {item, fields.get("session"), fields.get("text")}, labels, named)
    for column in columns:
        if any(labels[column] & labels[other] for other in columns if other != column):
            continue
        doubt = (
            f"{where}: the column {sheet.columns[column]} shares no label with the others. If the table has a "
            f"column for each annotator, list them with --column annotators=A,B; if a row for each rating, {_HOW}"
        )
        if len(labels[column]) > 2 and not named:
            raise DataError(doubt)
        log.warning("%s", doubt)
    for number, cells in rows:
        name = f"{number}" if item is None else cells[item]
        for column in columns:
            yield sheet.at(number), Rating(name, sheet.columns[column], cells[column], _cell(cells, fields, "session"))


def _first_holds_items(header: str, values: list[str], labels: set[str]) -> bool:
    distinct = len(set(values)) == len(values)
    return not header or (distinct and 2 * sum(value not in labels for value in values) >= len(values))


def _annotator_columns(sheet: Sheet, others: set[int | None], labels: list[set[str]], named: list[str]) -> list[int]:
    keys, where = list(map(column_key, sheet.columns)), sheet.grid.where
    if named:
        if absent := [name for name in named if column_key(name) not in keys]:
            raise DataError(f"{where} has no column {absent[0]}; it has {', '.join(sheet.columns)}")
        columns = [keys.index(column_key(name)) for name in named]
    else:
        columns = [i for i in range(len(keys)) if i not in others and labels[i]]
        for column in [i for i in columns if not keys[i] or _NOT_ANNOTATORS.fullmatch(keys[i])]:
            log.warning("%s: the column %s is not taken as an annotator's", where, sheet.columns[column] or column + 1)
            columns.remove(column)
    if len({keys[i] for i in columns}) < len(columns):
        raise DataError(f"{where}: two columns have the same name; the first row must name each annotator once")
    if len(columns) < 2 and any(labels):
        raise DataError(f"{where} has the columns {', '.join(sheet.columns)}, and not two annotators'; {_HOW}")
    return columns
