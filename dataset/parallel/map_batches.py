"""Run one function over batches of records: here, in processes or on a Dask cluster, with the same results."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar

from qads.dataset.io.input import Entry
from qads.dataset.io.progress import progress
from qads.dataset.parallel.batches import Batch, Parse, Reply, Work, batches_of, no_collection, outcomes_of
from qads.dataset.parallel.processes import Processes, cores
from qads.dataset.readers.corpus import Corpus, Reading, check_entry
from qads.dataset.readers.formats import count_lines
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Record

Result = TypeVar("Result")

# Workers take most of a second to start, and this many sessions are about three seconds of cleaning or matching.
WORKERS_FROM = 2_500


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where work runs: in `jobs` processes (None: all cores, for large input), or on a Dask `scheduler`."""

    jobs: int | None = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"jobs must be 1 or more, or None for all cores, not {self.jobs}")


class _Pool(Protocol):
    width: int

    def submit(self, batch: bytes) -> Callable[[], bytes]:
        """Start on a pickled batch, and return a function that waits for its pickled Reply."""

    def close(self) -> None: ...


def map_batches(
    work: Callable[[list[Record]], Result],
    records: Iterable[Record],
    workers: Workers | None = None,
    doing: str = "",
    *,
    parse: Parse = check_entry,
    workers_from: int = WORKERS_FROM,
) -> Iterator[Result]:
    """`work` of each batch, in order. Where the batches are cut does not depend on `workers`.

    `work` must pickle. It goes to each worker once, so let it hold what it needs, such as a model, and not a path
    that a cluster may not see. A Corpus is parsed by the workers too; return something cheap to send, such as bytes.

    Where the number of jobs is left open, processes start only for `workers_from` records or more.
    """
    reading = records.reading() if isinstance(records, Corpus) else None
    batches: Iterator[Batch] = batches_of(reading.entries() if reading else records)
    job, workers = Work(work, parse), workers or Workers()
    here = _records_to_do_here(records, workers, workers_from)
    with progress(doing, partial(_size, records)) as advance:
        for batch in batches:
            if here <= 0:
                for sent, results in _work_elsewhere(job, chain([batch], batches), workers, reading):
                    yield from results
                    advance(len(sent))
                return
            yield from _work_here(job, batch, reading)
            advance(len(batch))
            here -= len(batch)


def _records_to_do_here(records: Iterable[Record], workers: Workers, workers_from: int) -> float:
    """How many records this process does by itself before workers take over."""
    if workers.scheduler:
        return 0
    if (workers.jobs or cores()) == 1:
        return math.inf
    if workers.jobs:
        return 0
    # A pipe or a table shows its size only by being read.
    return 0 if (_size(records, workers_from) or 0) >= workers_from else workers_from


def _work_elsewhere(
    work: Work, batches: Iterator[Batch], workers: Workers, reading: Reading | None
) -> Iterator[tuple[Batch, list[Any]]]:
    with closing(_pool(work, workers.jobs or cores(), workers.scheduler)) as pool:
        pending: deque[tuple[Batch, Callable[[], bytes]]] = deque()
        for batch in chain(batches, [[]]):
            if batch:
                pending.append((batch, pool.submit(pickle.dumps(batch))))
            while len(pending) > (2 * pool.width if batch else 0):
                sent, wait = pending.popleft()
                yield sent, _results_of(wait(), work, sent, reading)


def _pool(work: Work, jobs: int, scheduler: str | None) -> _Pool:
    if not scheduler:
        return Processes(jobs, pickle.dumps(work))
    from qads.dataset.parallel.dask_cluster import Cluster

    return Cluster(scheduler, pickle.dumps(work))


def _work_here(work: Work, batch: Batch, reading: Reading | None) -> list[Any]:
    with no_collection():
        found = work.checked(batch)
        kept = [record for record, keep in zip(found, _admitted(batch, outcomes_of(found), reading)) if keep]
        results = [work.run(kept)] if kept else []
        del found, kept  # Before the collector is back, which would go through them all.
    return results


def _results_of(pickled: bytes, work: Work, batch: Batch, reading: Reading | None) -> list[Any]:
    with no_collection():
        reply: Reply = pickle.loads(pickled)
    keep = _admitted(batch, reply.outcomes, reading)
    if sum(keep) < sum(isinstance(outcome, str) for outcome in reply.outcomes):
        # An id was repeated, which no worker can know, so its result is of a record too many.
        return _work_here(work, [item for item, kept in zip(batch, keep) if kept], None)
    result = reply.unpack()
    return [result] if any(keep) else []


def _admitted(batch: Batch, outcomes: list[str | DataError], reading: Reading | None) -> list[bool]:
    if reading is None:
        return [True] * len(outcomes)
    return [isinstance(item, Entry) and reading.admit(item.where, outcome) for item, outcome in zip(batch, outcomes)]


def _size(records: Iterable[Record], enough: float = math.inf) -> int | None:
    if isinstance(records, Corpus):
        return count_lines(records.inputs, enough)
    return len(records) if isinstance(records, Sized) else None
