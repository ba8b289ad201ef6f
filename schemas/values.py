"""The types of a record's text and `meta`, and what becomes of the values that NumPy and pandas put there."""

import math
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema
from pydantic_core import core_schema

from qads.schemas.limits import MAX_CHARACTERS


def plain(value: Any) -> Any:
    """The value with Python's numbers and lists in place of NumPy's, at any depth."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.tolist() if type(value).__module__ == "numpy" else value


def _not_missing(value: Any) -> Any:
    """A number may stand for its text, but NaN is how pandas says that there is none."""
    if type(value) is not str and isinstance(value := plain(value), float) and math.isnan(value):
        raise ValueError("a text is missing (NaN); fill it in or leave the row out")
    return value


def _from_python(convert: Callable[[Any], Any]) -> GetPydanticSchema:
    """JSON holds no such values, so reading it is spared the call."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.json_or_python_schema(
            handler(source), core_schema.no_info_before_validator_function(convert, handler(source))
        )
    )


Text = Annotated[str, Field(max_length=MAX_CHARACTERS), _from_python(_not_missing)]
Name = Annotated[str, Field(min_length=1), _from_python(_not_missing)]
Meta = Annotated[dict[str, Any], _from_python(plain)]
