"""Run one function over batches of records: here, in processes or on a Dask cluster, with the same results."""

import pickle
import time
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
from qads.dataset.readers.corpus import Corpus, check_entry
from qads.dataset.readers.formats import count_lines
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Record

Result = TypeVar("Result")

# Workers take most of a second to start, so less work than this is done sooner without them.
_SECONDS_WORTH_WORKERS = 3.0
_SECONDS_TO_JUDGE = 0.15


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
) -> Iterator[Result]:
    """`work` of each batch, in order. Where the batches are cut does not depend on `workers`.

    `work` must pickle. It goes to each worker once, so let it hold what it needs, such as a model, and not a path
    that a cluster may not see. A Corpus is parsed by the workers too; return something cheap to send, such as bytes.
    """
    corpus = records if isinstance(records, Corpus) else None
    batches: Iterator[Batch] = batches_of(corpus.entries() if corpus else records)
    with progress(doing, partial(_size, records)) as advance:
        for batch, results in _run(Work(work, parse), batches, workers or Workers(), records):
            yield from results
            advance(len(batch))


def _run(
    work: Work, batches: Iterator[Batch], workers: Workers, records: Iterable[Record]
) -> Iterator[tuple[Batch, list[Any]]]:
    jobs = workers.jobs or cores()
    if not workers.scheduler and (jobs == 1 or workers.jobs is None):
        pace = _Pace(records)
        for batch in batches:
            start = time.perf_counter()
            results = _work_here(work, batch, records)
            worth_workers = jobs > 1 and pace.is_slow(len(batch), time.perf_counter() - start)
            yield batch, results
            if worth_workers:
                break
        else:
            return
    with closing(_pool(work, jobs, workers.scheduler)) as pool:
        pending: deque[tuple[Batch, Callable[[], bytes]]] = deque()
        for batch in chain(batches, [[]]):
            if batch:
                pending.append((batch, pool.submit(pickle.dumps(batch))))
            while len(pending) > (2 * pool.width if batch else 0):
                sent, wait = pending.popleft()
                yield sent, _results_of(wait(), work, sent, records)


def _pool(work: Work, jobs: int, scheduler: str | None) -> _Pool:
    if not scheduler:
        return Processes(jobs, pickle.dumps(work))
    from qads.dataset.parallel.dask_cluster import Cluster

    return Cluster(scheduler, pickle.dumps(work))


def _work_here(work: Work, batch: Batch, records: Iterable[Record]) -> list[Any]:
    with no_collection():
        found = work.checked(batch)
        kept = [record for record, keep in zip(found, _admitted(batch, outcomes_of(found), records)) if keep]
        results = [work.run(kept)] if kept else []  # type: ignore[arg-type]
        del found, kept  # Before the collector is back, which would go through them all.
    return results


def _results_of(pickled: bytes, work: Work, batch: Batch, records: Iterable[Record]) -> list[Any]:
    with no_collection():
        reply: Reply = pickle.loads(pickled)
    keep = _admitted(batch, reply.outcomes, records)
    if sum(keep) < sum(isinstance(outcome, str) for outcome in reply.outcomes):
        # An id was repeated, which no worker can know, so its result is of a record too many.
        return _work_here(work, [item for item, kept in zip(batch, keep) if kept], ())
    result = reply.unpack()
    return [result] if any(keep) else []


def _admitted(batch: Batch, outcomes: list[str | DataError], records: Iterable[Record]) -> list[bool]:
    if not isinstance(records, Corpus):
        return [True] * len(outcomes)
    return [isinstance(item, Entry) and records.admit(item.where, outcome) for item, outcome in zip(batch, outcomes)]


def _size(records: Iterable[Record], enough: float = float("inf")) -> int | None:
    if isinstance(records, Corpus):
        return count_lines(records.inputs, enough)
    return len(records) if isinstance(records, Sized) else None


class _Pace:
    """Judges from the first batches whether enough work is left to gain from workers."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records, self._judged = records, False
        self._first: tuple[int, float] | None = None
        self._count, self._seconds = 0, 0.0

    def is_slow(self, count: int, seconds: float) -> bool:
        if self._first is None:  # It includes loading, which each worker would do again.
            self._first = count, seconds
            return False
        self._count, self._seconds = self._count + count, self._seconds + seconds
        worth = _SECONDS_WORTH_WORKERS + self._first[1]
        if not self._judged and self._seconds > _SECONDS_TO_JUDGE:
            self._judged = True
            enough = self._first[0] + self._count * (1 + worth / self._seconds)
            return (_size(self._records, enough) or 0) >= enough
        # Where the size is unknown, work that has gone on this long is likely to go on as long again.
        return self._seconds > worth
