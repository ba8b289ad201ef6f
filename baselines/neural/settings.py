"""The options of the neural matchers, which `qads train --set NAME=VALUE` gives."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from qads.schemas.errors import UsageError
from qads.schemas.limits import MAX_TURNS


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    epochs: int = Field(default=30, ge=1)
    patience: int = Field(default=3, ge=1)
    learning_rate: float = Field(default=0.001, gt=0, lt=1)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    max_distance: int = Field(default=50, ge=1, le=MAX_TURNS)

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        try:
            return cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"the option {fault['loc'][0]} is {fault['input']!r}: {fault['msg'].lower()}") from None
