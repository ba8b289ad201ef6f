"""JSON to a record and back, with a fault put in the user's words."""

import json
import logging
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from qads.schemas.errors import DataError
from qads.schemas.limits import FORMAT, MAX_LINE_BYTES
from qads.schemas.records import Post, Record, Session
from qads.schemas.values import plain

log = logging.getLogger(__name__)

_POST_KEYS = {"title", "description", "clauses"}
_SINGULAR = {"turns": "turn", "clauses": "clause", "tags": "tag", "links": "link", "annotations": "annotation"}
_TOO_DEEP = "`meta` nests too deeply; keep it within 200 levels"
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def load_json(text: str, where: str) -> Any:
    """Parse JSON. Half of a surrogate pair, as a cut emoji leaves, cannot be written as UTF-8: it becomes U+FFFD."""
    try:
        data = json.loads(text)
        if _SURROGATE.search(text):
            flat = json.dumps(data, ensure_ascii=False)
            mended = flat.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            if mended != flat:
                log.warning("%s: read a lone surrogate (half of an emoji) as U+FFFD", where)
                data = json.loads(mended)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        raise DataError(
            f"{where}: not valid JSON ({error.msg.removesuffix(' at')} at {place}); {_advice(error)}"
        ) from None
    except (RecursionError, ValueError):
        raise DataError(f"{where}: the JSON nests too deeply, or holds a number too long to read") from None
    return data


def parse_record(data: str | dict[str, Any], where: str = "input") -> Record:
    """A checked record from a line of JSON or a dict. `where` opens the message of a DataError."""
    if isinstance(data, str):
        try:
            return Session.model_validate_json(data)
        except ValidationError:
            data = load_json(data, where)
    if not isinstance(data, dict):
        raise DataError(f"{where}: a record is a JSON object, not {json.dumps(data, ensure_ascii=False)[:40]}")
    if "id" in data:
        where += f", record {str(data['id'])[:80]}"
    if isinstance(version := data.get("format"), int) and version > FORMAT:
        raise DataError(f"{where}: format {version} is newer than this qads reads ({FORMAT}); upgrade qads")
    try:
        record = (Post if "turns" not in data and _POST_KEYS & {*data} else Session).model_validate(data)
    except ValidationError as error:
        raise DataError(f"{where}: {_explain(error.errors()[0])}") from None
    except RecursionError:
        raise DataError(f"{where}: {_TOO_DEEP}") from None
    dump_record(record, where)  # What could not be written is refused now, while it can still be skipped.
    return record


def dump_record(record: Record, where: str | None = None) -> bytes:
    """The record's line of JSON Lines. A line that the readers would refuse is a DataError."""
    try:
        line = record.__pydantic_serializer__.to_json(record, exclude_none=True, fallback=_as_json)
    except ValueError as error:
        fault = _TOO_DEEP if "depth" in str(error) else f"it cannot be written as JSON ({error})"
    else:
        if len(line) <= MAX_LINE_BYTES:
            return line + b"\n"
        size, limit = len(line) / 2**20, MAX_LINE_BYTES // 2**20
        fault = f"it takes {size:.1f} MB as JSON, and the limit is {limit} MB; split the record"
    raise DataError(f"{where or f'record {record.id}'}: {fault}")


def _as_json(value: Any) -> Any:
    if (converted := plain(value)) is value:
        raise TypeError(f"`meta` holds a {type(value).__name__}")
    return converted


def _advice(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].rstrip()
    if (before.endswith(",") and after.startswith(("]", "}"))) or "trailing comma" in error.msg:
        return "remove the comma before the closing bracket"
    if after.startswith(("```", "//", "#")):
        return "remove the code fence or comment"
    if len(after) < len("\\u0000") + 1 or error.msg.startswith("Unterminated"):
        return "it ends early, so the file looks truncated"
    return "mend it there"


def _explain(error: ErrorDetails) -> str:
    steps: list[str] = []
    for step in error["loc"]:
        steps.append(f"{_SINGULAR.get(last := steps.pop(), last)} {step}" if isinstance(step, int) else step)
    place, context = ", ".join(steps), error.get("ctx", {})
    match error["type"]:
        case "value_error":
            return f"{place}: {context['error']}" if place else str(context["error"])
        case "missing":
            return f"{place} is missing"
        case "extra_forbidden":
            return f"{place} is not a field of a record; put your own fields under `meta`"
        case "string_too_long":
            return f"{place} has {len(error['input']):,} characters, and the limit is {context['max_length']:,}"
        case "too_long" if place in _SINGULAR:
            return f"{len(error['input']):,} {place}, and the limit is {context['max_length']:,}; split the record"
        case "too_short" | "string_too_short":
            return f"{place} is empty"
    return f"{place}: {error['msg']}, not {str(error['input'])[:40]}"
