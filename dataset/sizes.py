"""How many records there are, found without parsing them: for a progress bar, and to judge whether workers pay."""

from collections.abc import Iterable
from functools import partial

from qads.dataset.formats import format_of
from qads.dataset.readers.inputs import Input
from qads.schemas.errors import DataError


def count_lines(inputs: Iterable[Input], enough: float = float("inf")) -> int | None:
    """The lines in files of JSON Lines, counted no further than `enough`. None for a pipe or any other format."""
    lines = 0
    try:
        for source in inputs:
            if source.path is None or not source.path.is_file() or format_of(source) != "jsonl":
                return None
            with source.binary() as file:
                block = b"\n"
                for block in iter(partial(file.read, 2**20), b""):
                    if (lines := lines + block.count(b"\n")) >= enough:
                        return lines
                lines += not block.endswith(b"\n")
    except DataError:  # Reading the records will name it.
        return None
    return lines
