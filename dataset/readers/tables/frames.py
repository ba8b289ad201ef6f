"""A pandas DataFrame as an input, to be read like any other table."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from qads.dataset.io.input import Input, ReadOptions

_ROWS_AT_ONCE = 4096


def is_frame(value: Any) -> bool:
    # Whoever has a DataFrame has imported pandas, so nobody else need wait for it.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


@dataclass(frozen=True)
class FrameInput(Input):
    frame: Any = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, frame: Any, options: ReadOptions) -> Self:
        """A named index is a column. Cells have types, as in Parquet, so that is its format."""
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        return cls(None, replace(options, format="parquet"), b"", frame=frame.reset_index(named) if named else frame)

    def __str__(self) -> str:
        return "the DataFrame"

    def rereadable(self) -> Self:
        return self

    def rows(self) -> Iterator[list[Any]]:
        """The names of the columns, then each row as plain Python values, with None for any missing one."""
        yield list(self.frame.columns)
        for start in range(0, len(self.frame), _ROWS_AT_ONCE):
            part = self.frame.iloc[start : start + _ROWS_AT_ONCE]
            for row in part.astype(object).where(part.notna(), None).itertuples(index=False, name=None):
                yield [value.tolist() if hasattr(value, "tolist") else value for value in row]
