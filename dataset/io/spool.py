"""Records set aside on disk, for the steps that must see a whole corpus before they write any of it."""

import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TypeVar, cast

from qads.dataset.io.progress import tracked
from qads.schemas.errors import OutputError
from qads.schemas.parsing import dump_record, parse_record
from qads.schemas.records import Post, Record, Session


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


R = TypeVar("R", bound=Session | Post)
Found = TypeVar("Found")


@contextmanager
def second_pass(records: Iterable[R], survey: Callable[[Iterable[R]], Found]) -> Iterator[tuple[Found, Iterator[R]]]:
    """What `survey` finds by going through all the records, and then the records again, from a copy on disk."""
    with spooling() as spool:

        def copied() -> Iterator[R]:
            for record in records:
                spool.extend([dump_record(record)])
                yield record

        found = survey(copied())
        yield found, (cast(R, spool.record(number)) for number in tracked(range(len(spool)), "Writing", len(spool)))
