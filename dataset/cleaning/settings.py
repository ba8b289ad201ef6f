"""What `clean` does, and the TOML file that changes it."""

import difflib
import logging
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from qads.dataset.cleaning.pii.kinds import DEFAULT_KINDS, OPTIONAL_KINDS, Detail
from qads.dataset.duplicates.search import SIMILARITY
from qads.dataset.io.output import PathLike
from qads.schemas.errors import UsageError

log = logging.getLogger(__name__)

Count = Annotated[int, Field(ge=1)]


class CleanSettings(BaseModel):
    """The keys of the settings file. A wrong one raises UsageError."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    markup: bool = True
    notices: bool = True
    notice_lines: tuple[str, ...] = ()
    notice_patterns: tuple[str, ...] = ()
    notice_phrases: tuple[str, ...] = ()
    notice_roles: tuple[str, ...] = ("系统消息", "系统提示", "系统通知")
    mask: tuple[Detail, ...] = DEFAULT_KINDS
    meta_fields: tuple[str, ...] = ()
    keep_fields: tuple[str, ...] = ()
    pseudonyms: bool = True
    salt: str = ""
    keep_names: tuple[str, ...] = ()
    min_turns: Count = 2
    max_turns: Count | None = None
    min_parties: Count = 2
    max_parties: Count | None = None
    two_party: bool = False
    duplicates: bool = True
    similarity: Annotated[float, Field(ge=0.6, le=1)] = SIMILARITY

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise UsageError(_explain(error)) from None

    @property
    def fixed_kinds(self) -> tuple[Detail, ...]:
        """Those of `mask` that have a fixed form."""
        return tuple([kind for kind in self.mask if kind not in OPTIONAL_KINDS])

    @field_validator("mask", mode="before")
    @classmethod
    def _default_or_none(cls, value: Any) -> Any:
        return (DEFAULT_KINDS if value else ()) if isinstance(value, bool) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        for unit, least, most in (
            ("turns", self.min_turns, self.max_turns),
            ("parties", self.min_parties, self.max_parties),
        ):
            if most is not None and most < least:
                raise ValueError(f"max_{unit} ({most}) is below min_{unit} ({least}), so no session could pass")
        for key, patterns in ("notice_patterns", self.notice_patterns), ("notice_phrases", self.notice_phrases):
            for pattern in patterns:
                _check_pattern(key, pattern)
        return self


def _check_pattern(key: str, pattern: str) -> None:
    try:
        compiled = re.compile(pattern, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        advice = "put plain text under notice_lines"
        raise ValueError(f"{key}: '{pattern}' is not a regular expression ({error}); {advice}") from None
    if compiled.search(""):
        raise ValueError(f"{key}: '{pattern}' matches even an empty line; make it narrower")


def read_settings(path: PathLike) -> CleanSettings:
    try:
        settings = CleanSettings(**tomllib.loads(Path(path).read_text("utf-8-sig")))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        advice = "text goes in straight quotes, and a pattern with a backslash in 'single' ones"
        raise UsageError(f"{path}: not valid TOML: {error}; {advice}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if settings.mask and not settings.fixed_kinds:
        advice = f"mask replaces the default list, so add the others: {', '.join(DEFAULT_KINDS)}"
        log.warning("%s: phone numbers and e-mail addresses will stay; %s", path, advice)
    return settings


def _explain(error: ValidationError) -> str:
    fault = error.errors()[0]
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    key, known = str(fault["loc"][0]), list(CleanSettings.model_fields)
    if isinstance(fault["input"], dict):
        return f"[{key}]: the settings have no sections; write each at the top level: {', '.join(known)}"
    if fault["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key.lower(), known, n=1)
        return f"{key} is not a setting; " + (f"did you mean {near[0]}?" if near else f"choose from {', '.join(known)}")
    if fault["type"] == "tuple_type":
        return f'{key} is a list, as in {key} = ["{fault["input"]}"]'
    return f"{key}: {fault['msg']}, not {fault['input']}"
