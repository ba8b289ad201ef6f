"""For formats that must know something of the whole corpus before they write its first record."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from qads.dataset.progress import tracked
from qads.dataset.spool import spooling
from qads.schemas.parsing import dump_record
from qads.schemas.records import Post, Session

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
