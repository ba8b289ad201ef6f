"""The small JSON files that one command saves and a later one reads."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from qads.dataset.files import PathLike
from qads.dataset.readers.inputs import Input, ReadOptions
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: PathLike, shape: type[Stored], otherwise: str) -> Stored:
    """The default of the shape's `format` is the newest that is read. `otherwise` ends the message of a misfit."""
    with Input(Path(path), ReadOptions()).text() as file:
        data = load_json(file.read(), str(path))
    newest = shape.model_fields["format"].default
    if isinstance(data, dict) and isinstance(version := data.get("format"), int) and version > newest:
        raise DataError(f"{path}: format {version} is newer than this qads reads ({newest}); upgrade qads")
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise DataError(f"{path} {otherwise}") from None
