"""A site recipe: where a forum keeps its links, speakers and text. The bundled ones are in `data/`."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from qads.dataset.io.output import PathLike
from qads.schemas.errors import DataError, UsageError


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Listing(_Section):
    thread: str
    next: str = ""
    section: str = ""
    page_parameter: str = ""


class Rest(_Section):
    """An API that gives a thread's first posts with the `ids` of all, and the others when asked for by id."""

    ids: str
    given: str
    url: str
    parameter: str


class Thread(_Section):
    title: str = ""
    url: str = ""
    id_pattern: re.Pattern[str] | None = None
    next: str = ""
    page: str = ""
    page_parameter: str = ""
    drop: str = ""
    rest: Rest | None = None


class Turns(_Section):
    """One layout of a thread. With `each` the selectors look inside each match; without, their matches pair up."""

    each: str = ""
    id: str = ""
    speaker: str = ""
    role: str = ""
    role_on_first_line: bool = False
    time: str = ""
    text: str = ""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not (self.each or self.text) or not (self.speaker or self.role or self.role_on_first_line):
            raise ValueError("give `each` or `text`, and `speaker` or `role`")
        return self


class PostParts(_Section):
    title: str
    description: str = ""


class Recipe(_Section):
    format: Literal[1] = 1
    name: str
    type: Literal["html", "json"] = "html"
    ignore_parameters: list[str] = Field(default_factory=list)
    root_ends_at: re.Pattern[str] | None = None
    rewrite: list[tuple[re.Pattern[str], str]] = Field(default_factory=list)
    listing: Listing | None = None
    thread: Thread = Thread()
    turns: list[Turns] = Field(default_factory=list)
    post: PostParts | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if bool(self.turns) == bool(self.post):
            raise ValueError("give either [[turns]], for dialogues, or [post], for single questions")
        return self


def load_recipe(site: PathLike) -> Recipe:
    """A bundled recipe by its name, or the one in a TOML file."""
    bundled = {file.name.removesuffix(".toml"): file for file in files(__package__).joinpath("data").iterdir()}
    file = bundled.get(str(site).lower(), Path(site))
    if not file.is_file():
        raise UsageError(f"--site {site} is neither a recipe's file nor one of {', '.join(sorted(bundled))}")
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        if isinstance(settings.get("turns"), dict):  # [turns] is as good as [[turns]] where there is one layout.
            settings["turns"] = [settings["turns"]]
        return Recipe.model_validate({"name": Path(file.name).stem} | settings)
    except ValidationError as error:
        # A mistyped key is also a missing one, and the first is the better clue.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(str(step) for step in fault["loc"] if isinstance(step, str))
        reasons = {"extra_forbidden": "a recipe has no such key", "missing": "this key is missing"}
        reason = reasons.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        raise DataError(": ".join(filter(None, [str(site), key, reason]))) from None
    except (OverflowError, RecursionError) as error:
        raise DataError(f"{site}: a pattern is not a valid regular expression ({error})") from None
    except (OSError, ValueError) as error:
        raise DataError(f"{site} is not a recipe in TOML and UTF-8: {error}") from None
