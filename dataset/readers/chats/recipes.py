"""A chat recipe: where an export keeps its speakers, times and text. The bundled ones are in `data/recipes/`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError, model_validator

from qads.dataset.readers.chats.queries import Query
from qads.dataset.readers.formats import RECIPES, recipe_names
from qads.dataset.readers.times import DATETIME, TIME
from qads.schemas.errors import DataError


def _pattern(written: Any) -> re.Pattern[str]:
    if not isinstance(written, str):
        raise ValueError("write a regular expression in quotation marks")
    try:
        return re.compile(written.replace("{time}", TIME).replace("{datetime}", DATETIME), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{written} is not a valid regular expression ({getattr(error, 'msg', error)})") from None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


Pattern = Annotated[re.Pattern[str], PlainValidator(_pattern)]
Patterns = Annotated[list[Pattern], BeforeValidator(_as_list)]
Names = Annotated[list[str], BeforeValidator(_as_list)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Lines(_Section):
    signature: Pattern | None = None
    exported: Pattern | None = None
    layouts: Patterns = []
    system: Patterns = []
    skip: Patterns = []
    divider: Patterns = []
    sections: dict[str, Pattern] = {}
    preamble: str = "title"
    blank_line: Literal["text", "ends message", "ends chat"] = "text"
    needs_text: bool = False
    speaker_in_text: Patterns = []
    turn_separator: str = ""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_parts(cls, written: Any) -> Any:
        """`parts` names pieces of patterns, which layouts use as they do `{time}`."""
        if not isinstance(written, dict) or not isinstance(parts := written.get("parts"), dict):
            return written
        layouts = _as_list(written.get("layouts", []))
        for name, part in parts.items():
            layouts = [str(layout).replace(f"{{{name}}}", str(part)) for layout in layouts]
        return {key: value for key, value in written.items() if key != "parts"} | {"layouts": layouts}

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        if bool(self.layouts) == bool(self.turn_separator):
            raise ValueError("give either `layouts` or `turn_separator`")
        if any("name" not in pattern.groupindex for pattern in self.speaker_in_text or self.layouts):
            raise ValueError("each layout needs a group (?P<name>...) for the speaker")
        return self


class MessageQueries(_Section):
    text: Query
    speaker: Query = None
    role: Query = None
    account: Query = None
    time: Query = None
    id: Query = None
    reply_to: Query = None
    thread: Query = None
    session: Query = None
    attachment: Query = None
    is_log: Query = None
    meta: Query = None

    @model_validator(mode="after")
    def _check_speaker(self) -> Self:
        if not (self.speaker or self.account or self.role):
            raise ValueError("give `speaker`, `account` or `role`")
        return self


class UserQueries(_Section):
    files: Names = []
    each: Query = None
    id: Query
    name: Query = None


class Nested(_Section):
    signature: Query = None
    by_id: bool = False
    items: Query = None
    messages: Query = None
    id: Query = None
    meta: Query = None
    sort_by_time: bool = False
    escaped_bytes: bool = False
    message: MessageQueries
    leave_out: dict[str, Query] = {}
    users: UserQueries | None = None


class Text(_Section):
    mention: Pattern | None = None
    replace: list[tuple[Pattern, str]] = []
    markup: Literal["", "entities", "html"] = ""

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        if self.mention and "account" not in self.mention.groupindex:
            raise ValueError("`mention` needs a group (?P<account>...)")
        for pattern, replacement in self.replace:
            try:
                pattern.sub(replacement, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"{replacement} cannot replace {pattern.pattern} ({error})") from None
        return self


class Files(_Section):
    chats: Names = []
    chats_in_zip: Names = []
    holding: Pattern | None = None
    beside: Names = []
    joined: bool = False


class Recipe(_Section):
    format: Literal[1] = 1
    name: str
    encoding: str = ""
    lines: Lines | None = None
    nested: Nested | None = Field(default=None, alias="json")
    text: Text = Text()
    files: Files = Files()

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if bool(self.lines) == bool(self.nested):
            raise ValueError("give either [lines], for a log, or [json], for nested messages")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{self.encoding} is not a text encoding") from None
        return self


def load_recipe(name: str) -> Recipe:
    """A bundled recipe by its name, or the one in a TOML file."""
    if name.lower() in recipe_names():
        return _bundled(name.lower())
    try:
        return _parse(Path(name).read_text(encoding="utf-8-sig"), name)
    except (OSError, UnicodeError) as error:
        raise DataError(f"cannot read the recipe {name}: {getattr(error, 'strerror', None) or error}") from None


def bundled_recipes(section: str) -> dict[str, Recipe]:
    """Those that have `[lines]`, `[json]` or `[files]`. The others' patterns are not compiled, which takes a while."""
    return {name: _bundled(name) for name in recipe_names() if f"\n[{section}]\n" in _source(name)}


@cache
def _source(name: str) -> str:
    return RECIPES.joinpath(f"{name}.toml").read_text(encoding="utf-8")


@cache
def _bundled(name: str) -> Recipe:
    return _parse(_source(name), name)


def _parse(text: str, name: str) -> Recipe:
    try:
        return Recipe.model_validate({"name": Path(name).stem} | tomllib.loads(text))
    except ValidationError as error:
        # A mistyped key is also a missing one, and the first is the better clue.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(step for step in fault["loc"] if isinstance(step, str))
        reasons = {"extra_forbidden": "a recipe has no such key", "missing": "this key is missing"}
        reason = reasons.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        raise DataError(": ".join(filter(None, [name, key, reason]))) from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is not a recipe in TOML: {error}") from None
