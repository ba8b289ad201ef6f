"""Which column of a table is which, by its name or by the `columns` option, and so what kind of table it is."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Literal, NamedTuple

from qads.dataset.readers.tables.header import Sheet, column_key
from qads.dataset.readers.tables.headerless import guess_columns
from qads.dataset.readers.tables.layout import DETAILS
from qads.schemas.errors import DataError, UsageError

Fields = dict[str, int]  # The column of each field that the table has.
Kind = Literal["exported", "nested", "turns", "chats", "posts"]

_DATA = tomllib.loads(files(__package__).joinpath("data/columns.toml").read_text(encoding="utf-8"))
_NAMES, _AFFIXES = _DATA["names"], _DATA["affixes"]
_OPTIONS = [*(field for field in _NAMES if field not in ("position", "prediction", "counter")), "annotators", "kind"]
_CONTENT = {"text", "transcript", "title", "description"}
_RULES = tomllib.loads(files(__package__).joinpath("data/left_out.toml").read_text(encoding="utf-8"))["rules"]
_REMARK = re.compile(r"\s*[(（\[].*[)）\]]$")


def _ranked_keys(field: str) -> dict[str, int]:
    """The rank of each of the field's names. A comment's time comes before `Created at`, which may be a ticket's."""
    names = _NAMES[field]
    if field == "role":
        names = [*names, *(speaker + suffix for speaker in _NAMES["speaker"] for suffix in _AFFIXES["after"])]
    if field in ("time", "date", "role", "speaker"):
        prefixed = [prefix + name for name in names for prefix in _AFFIXES["before"]]
        names = [*prefixed, *names] if field in ("time", "date") else [*names, *prefixed]
    return {key: rank for rank, key in enumerate(dict.fromkeys(map(column_key, names)))}


_KEYS = {field: _ranked_keys(field) for field in _NAMES}


class LeftOut(NamedTuple):
    column: int
    values: set[str]
    if_among: bool
    reason: str

    def fits(self, cells: list[str]) -> bool:
        return (column_key(cells[self.column]) in self.values) == self.if_among


def find_fields(columns: Sequence[str], chosen: Mapping[str, str]) -> Fields:
    """A field chosen as "" has no column, and `Time (UTC)` is as good as `Time`."""
    if unknown := chosen.keys() - {*_OPTIONS}:
        raise UsageError(f"--column {min(unknown)}=... names no field; write FIELD=NAME with {', '.join(_OPTIONS)}")
    keys = [column_key(name) for name in columns]
    fields = {
        field: keys.index(key)
        for field, name in chosen.items()
        if field not in ("annotators", "kind") and name and (key := column_key(name)) in keys
    }
    short = [column_key(_REMARK.sub("", name.strip())) for name in columns]
    taken = {*fields.values(), *(i for i, key in enumerate(keys) if key in map(column_key, annotators_in(chosen)))}
    for field, usual in _KEYS.items():
        ranks = ((usual[name], i) for i, name in enumerate(keys) if name in usual)
        short_ranks = ((usual[name], i) for i, name in enumerate(short) if name in usual)
        found = (i for _, i in [*sorted(ranks), *sorted(short_ranks)])
        if field not in chosen and (column := next((i for i in found if i not in taken), None)) is not None:
            fields[field] = column
            taken.add(column)
    return fields


def annotators_in(chosen: Mapping[str, str]) -> list[str]:
    return names_in(chosen.get("annotators", ""))


def names_in(listed: str) -> list[str]:
    return [name.strip() for name in re.split("[,，]", listed) if name.strip()]


def is_header(cells: list[str], chosen: Mapping[str, str]) -> bool:
    names = [cell for cell in cells if len(cell) < 100]
    fields = find_fields(names, chosen)
    # A row of data may hold the words `user` and `text` too, but seldom without a number beside them.
    numeric = any(re.fullmatch(r"\d[\d .:/T-]*", name.strip()) for name in names)
    return bool(fields.keys() & _CONTENT) and (len(fields) > 2 or not numeric)


def classify(sheet: Sheet, chosen: Mapping[str, str]) -> tuple[Kind, Fields]:
    """The kind of table, and the fields that this kind has. Any other column belongs in `meta`."""
    fields = find_fields(sheet.columns, chosen)
    listed = f"its columns are {', '.join(name[:40] for name in sheet.columns[:30] if name)}"
    for name in *(name for field, name in chosen.items() if field != "annotators"), *annotators_in(chosen):
        if name and column_key(name) not in map(column_key, sheet.columns):
            raise DataError(f"{sheet.grid.where} has no column {name}; {listed}")
    has, asked = {*fields}, fields.keys() & chosen.keys()

    def only(*names: str, **fallbacks: str) -> Fields:
        found = {name: fields[other] for name, other in fallbacks.items() if other in fields}
        return found | {name: fields[name] for name in names if name in fields}

    lower = {name.lower() for name in sheet.columns}
    if DETAILS in lower and ({"session", "role", "text"} <= lower or {"id", "title"} <= has):
        return "exported", only("session", "turn", session="id")
    if {"id", "annotations", "gold", "meta"} <= {*sheet.columns} and {"turns", "clauses"} & {*sheet.columns}:
        return "nested", {}
    if "answer" in has:
        if not has & {"title", "description", "text"}:
            raise DataError(
                f"{sheet.grid.where}: no column holds the question; {listed}. Give --column description=NAME"
            )
        return "posts", only("id", "title", "description", "answer", id="session", description="text")
    threaded = has & {"session", "turn", "role"} or asked & {"speaker"}
    if asked & {"title", "description"} or (
        has & {"title", "description"} and not threaded and "transcript" not in has
    ):
        return "posts", only("id", "title", "description", id="session", description="text")
    if "text" in has and has & {"role", "speaker"} and "transcript" not in asked:
        found = only("turn", "time", "date", "role", "speaker", "text", "gold", "prediction")
        if not has & {"turn", "time"} and "turn" not in chosen:
            found |= only(turn="position")
        if "id" in asked:
            return "turns", found | only(session="id")
        return "turns", found | (only("session", session="transcript") or only("id"))
    if has & {"transcript", "text"}:
        return "chats", only("id", "transcript", id="session", transcript="text")
    if has & {"title", "description"} and "role" not in has:
        return "posts", only("id", "title", "description", id="session")
    if len(fields) < 2 and (guess := guess_columns(sheet)):
        advice = f"name its columns by number, counting from 1. A guess: {guess}"
        raise DataError(f"{sheet.grid.where} seems to have no header; {advice}")
    raise DataError(
        f"{sheet.grid.where}: no column is named like text, 内容, transcript or title; {listed}. "
        "Name them, as in --column text=NAME --column role=NAME --column session=NAME; with no header, by number. "
        "If a row is a question with its answer, give --column description=NAME --column answer=NAME"
    )


def left_out_rules(sheet: Sheet, chosen: Mapping[str, str]) -> list[LeftOut]:
    """The rules in `data/left_out.toml` that apply to the table. The field `kind` names the one column to look in."""
    keys, kind = list(map(column_key, sheet.columns)), chosen.get("kind")
    rules = []
    for rule in _RULES if kind != "" else ():
        names = [column_key(name) for name in rule["columns"]]
        if kind:
            names = [column_key(kind)] * ("kind" in names or column_key(kind) in names)
        if all(column_key(name) in keys for name in rule.get("beside", ())):
            values = set(map(column_key, rule.get("is") or rule["is_not"]))
            rules += [LeftOut(keys.index(name), values, "is" in rule, rule["reason"]) for name in names if name in keys]
    return rules


def other_columns(sheet: Sheet, used: Sequence[int]) -> dict[int, str]:
    """The name in `meta` of each column that is no field. Repeated names are told apart by the column's number."""
    titles = [""] * len(sheet.columns) if sheet.numbered else sheet.columns
    names = {i: name or f"column {i + 1}" for i, name in enumerate(titles) if i not in used}
    return {i: f"{name} {i + 1}" if name in sheet.columns[:i] else name for i, name in names.items()}
