"""JMESPath expressions, with which a recipe says where a value is in JSON."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import jmespath
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter
from pydantic import PlainValidator

# What JMESPath raises on a value of another type than its expression expects.
MISFIT = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError


# The library makes an interpreter for each search, which takes longer than most searches do.
_INTERPRETER = TreeInterpreter()


class _Expression:
    def __init__(self, tree: dict[str, Any]) -> None:
        self._tree = tree
        self._key = tree["value"] if tree["type"] == "field" else None

    def search(self, value: Any) -> Any:
        if self._key is not None and isinstance(value, dict):
            return value.get(self._key)
        return _INTERPRETER.visit(self._tree, value)


def _compiled(written: Any) -> Any:
    try:
        query = jmespath.compile(written)
    except (ValueError, TypeError, RecursionError):
        raise ValueError(f"{written} is not a JMESPath expression") from None
    # The library would notice only while reading, where it would look like a fault of the file.
    if unknown := set(_functions_in(query.parsed)) - Functions.FUNCTION_TABLE.keys():
        raise ValueError(f"JMESPath has no function {min(unknown)}")
    return _Expression(query.parsed)


Query = Annotated[Any, PlainValidator(_compiled)]  # A compiled expression, or None.


def search(query: Query, value: Any) -> Any:
    """JMESPath has no `if`: `test && value` gives false or an empty value where the test fails, and that is none."""
    found = query.search(value) if query else None
    return None if found is False or found in ([], {}) else found


def search_fields(query: Query, value: Any) -> dict[str, Any]:
    """The object that the query makes, less its empty fields."""
    fields = search(query, value) or {}
    return {key: field for key, field in fields.items() if field is not False and field not in (None, "", [], {})}


def as_text(value: Any) -> str:
    """A JSON value as a name, an id or a time."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _functions_in(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node["type"] == "function_expression":
            yield node["value"]
        for child in node["children"]:
            yield from _functions_in(child)
