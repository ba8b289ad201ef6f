"""A plain table of ratings: its labels, which of them mean that a rating is missing, and who gave them."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from qads.dataset.io.input import Input, ReadOptions
from qads.dataset.io.output import PathLike
from qads.dataset.readers.corpus import Corpus, read_records
from qads.dataset.readers.merging.owners import Origin, distinct_names
from qads.dataset.readers.tables.cells import HEAD_ROWS
from qads.dataset.readers.tables.columns import find_fields
from qads.dataset.readers.tables.header import Sheet, column_key, find_header, is_table, read_sheets, value_key
from qads.dataset.readers.tables.layout import DETAILS
from qads.dataset.readers.tables.rating_layouts import (
    HOW_TO_NAME,
    MISSING,
    TEXTS,
    plain_label,
    plain_number,
    rating_cells,
    rating_fields,
)
from qads.schemas.errors import DataError, UsageError

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)

MAX_LABELS = 200

_MAYBE_MISSING = {"none", "nil", "missing", "skip", "skipped", "?", "n.a.", "缺失", "未标注"}


class Rating(NamedTuple):
    """Items that share a `session` are resampled together. From a table of counts, `annotator` is empty."""

    item: str
    annotator: str
    label: str
    session: str = ""


def read_ratings(
    paths: "PathLike | Iterable[PathLike] | DataFrame",
    options: ReadOptions | None = None,
    *,
    missing: Collection[str] | None = None,
) -> list[Rating]:
    """The ratings in table files or a DataFrame. An empty cell or `NA` is a missing rating, and is left out.

    `missing`, if given, lists all that means a missing rating besides an empty cell.
    """
    inputs = read_records(paths, options).inputs
    if other := next((source for source in inputs if not is_table(source)), None):
        raise DataError(f"{other} is not a table; ratings are read from CSV, TSV, Excel or Parquet")
    return _ratings(_owned_sheets(inputs), inputs[0].options, missing)


def ratings_or_records(corpus: Corpus, missing: Collection[str] | None = None) -> list[Rating] | Corpus:
    """The ratings, if the corpus's files turn out to be tables of ratings and not of dialogues."""
    inputs = corpus.inputs
    if not all(map(is_table, inputs)) or {*TEXTS, "role", "speaker"} & inputs[0].options.columns.keys():
        return corpus
    inputs = [source.rereadable() for source in inputs]
    options, sheets = inputs[0].options, _owned_sheets(inputs)
    if any(_holds_records(sheet, options.columns) for sheet, _ in sheets):
        return corpus if inputs == corpus.inputs else Corpus(inputs, options)
    return _ratings(sheets, options, missing)


def _owned_sheets(inputs: list[Input]) -> list[tuple[Sheet, str]]:
    """Each sheet, with the name that stands for its annotator if it names none."""
    files = distinct_names([Origin.of_file(Path(str(source)), True) for source in inputs], range(len(inputs)))
    owned = []
    for file, sheets in zip(files, map(_sheets, inputs)):
        for sheet in sheets:
            names = [file] * (len(inputs) > 1) + [str(sheet.grid.sheet)] * (len(sheets) > 1)
            owned.append((sheet, "/".join(names)))
    return owned


def _sheets(source: Input) -> list[Sheet]:
    def is_header(cells: list[str]) -> bool:
        return len(cells) > 1 and bool(
            {"item", "annotator", "text"} & rating_fields(cells, source.options.columns).keys()
        )

    def checked(sheet: Sheet) -> Sheet:
        """A label may be a word such as `task`, which makes a row of ratings look like the header."""
        names = {sheet.columns[column] for column in rating_fields(sheet.columns, source.options.columns).values()}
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


def _holds_records(sheet: Sheet, given: Mapping[str, str]) -> bool:
    """Text alone may be what was rated. With a speaker it is a turn, and our own exports have columns of their own."""
    keys, usual = set(map(column_key, sheet.columns)), find_fields(sheet.columns, {}).keys()
    if "annotator" in rating_fields(sheet.columns, given) or "item" in given or "item" in keys:
        return False
    spoken = "text" in usual and usual & {"role", "speaker"}
    return bool(spoken or {DETAILS, "turns", "clauses"} & keys)


def _ratings(sheets: list[tuple[Sheet, str]], options: ReadOptions, given: Collection[str] | None) -> list[Rating]:
    fields, first_place = [*Rating._fields, "annotators", "categories"], sheets[0][0].grid.where
    if unknown := options.columns.keys() - {*fields}:
        raise UsageError(f"a ratings table has no field {min(unknown)}; use {', '.join(fields)}")
    found = [cell for sheet, owner in sheets for cell in rating_cells(sheet, options.columns, owner)]
    typed = Counter(cell.label for cell in found)
    missing = _missing(Counter(cell.label for cell in found if cell.annotator is not None), given)
    # `Yes` and `yes `, or `3` and `3.0`, are one label, shown as it is most often typed.
    spellings: dict[str, str] = {}
    labels = {label: spellings.setdefault(plain_label(label), label) for label, _ in typed.most_common()}
    if len(spellings) > MAX_LABELS:
        raise DataError(f"{first_place}: {len(spellings):,} labels, and the limit is {MAX_LABELS}; {HOW_TO_NAME}")

    names: dict[str, str] = {}
    items: dict[str, str] = {}
    ratings: dict[tuple[str, str, str], Rating] = {}
    counted = []
    for where, item, annotator, label, session in found:
        if annotator is None:
            counted.append(Rating(item, "", labels[label], session))
        if annotator is None or label in missing:
            continue
        annotator = names.setdefault(value_key(annotator), annotator)
        item = items.setdefault(plain_number(item), item)
        rating, fault = Rating(item, annotator, labels[label], session), None
        if not item or not annotator:
            fault = f"the rating {label} has no {'annotator' if item else 'item'}"
        elif (first := ratings.setdefault((session, item, annotator), rating)) != rating:
            fault = f"{annotator} rates item {item} twice, as {first.label} and as {label}; keep one"
        if fault and not options.skip_invalid:
            raise DataError(f"{where}: {fault} (--skip-invalid goes on without such ratings)")
        if fault:
            log.warning("skipped %s: %s", where, fault)
    if not ratings and not counted:
        raise DataError(f"{first_place} holds no ratings")
    return [*ratings.values(), *counted]


def _missing(typed: Counter[str], given: Collection[str] | None) -> set[str]:
    """Which of the labels, as they were typed, mean that there is no rating."""
    if given is not None:
        marks = {"", *map(plain_label, [given] if isinstance(given, str) else given)}
        return {label for label in typed if plain_label(label) in marks}
    missing = {label for label in typed if label.casefold() in MISSING - ({"-"} if "+" in typed else set())}
    # Python writes None for a missing value, but beside Mild and Severe it is a step of the scale.
    if "None" in typed and not any(label[0].isupper() for label in typed.keys() - missing - {"None"}):
        missing.add("None")
    for label, count in sorted(typed.items()):
        if label and label in missing:
            log.warning("read %s as a missing rating (%d in all); if it is a label, give --missing=", label, count)
        elif label.casefold() in _MAYBE_MISSING:
            log.warning("read %s as a label (%d in all); if it means no rating, give --missing=%s", label, count, label)
    return missing
