"""Records set aside on disk, for the steps that must see a whole corpus before they write any of it."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from qads.schemas.errors import OutputError
from qads.schemas.parsing import parse_record
from qads.schemas.records import Record


class Spool:
    """Lines of JSON by number. Only their offsets are in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._offsets = file, array("q", [0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def extend(self, lines: Iterable[bytes]) -> None:
        try:
            self._file.seek(self._offsets[-1])
            for line in lines:
                self._offsets.append(self._offsets[-1] + self._file.write(line))
            self._file.flush()
        except OSError as error:
            raise OutputError(
                f"cannot write a working copy in {tempfile.gettempdir()}: {error.strerror or error}; "
                "set TMPDIR to a folder with room for the corpus"
            ) from None

    def line(self, number: int) -> bytes:
        self._file.seek(self._offsets[number])
        return self._file.read(self._offsets[number + 1] - self._offsets[number])

    def record(self, number: int) -> Record:
        return parse_record(self.line(number).decode())


@contextmanager
def spooling() -> Iterator[Spool]:
    """A spool in a file that has no name, so that even a kill leaves nothing behind."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield Spool(file)
    finally:
        with suppress(OSError):  # On a full disk, closing fails again and would hide the first message.
            file.close()
