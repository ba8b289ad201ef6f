"""Run one function over batches of records: here, in processes or on a Dask cluster, with the same results."""

import gc
import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from qads.dataset.corpus import Corpus, check_entry
from qads.dataset.progress import progress
from qads.dataset.readers.inputs import Entry
from qads.schemas.errors import DataError, ServiceError, require_extra
from qads.schemas.records import Record

Result = TypeVar("Result")
Batch = list[Entry | Record]
Submit = Callable[..., Future[Any]]

_BATCH_RECORDS = 250
_BATCH_CHARACTERS = 2_000_000
_BATCHES_WORTH_WORKERS = 8


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where work runs: in `jobs` processes (None: all cores, for large input), or on a Dask `scheduler`."""

    jobs: int | None = 1
    scheduler: str | None = None


def map_batches(
    work: Callable[[list[Record]], Result], records: Iterable[Record], workers: Workers | None = None, doing: str = ""
) -> Iterator[Result]:
    """`work` of each batch, in order. It must pickle; where the batches are cut does not depend on `workers`.

    A Corpus is parsed by the workers too, so let `work` return something cheap to send back, such as bytes.
    """
    workers = workers or Workers()
    corpus = records if isinstance(records, Corpus) else None
    batches = _batches(corpus._entries() if corpus else records)
    with progress(doing) as advance:
        for batch, (outcomes, result) in _run(work, batches, workers):
            if corpus:
                kept = [
                    e for e, outcome in zip(batch, outcomes) if isinstance(e, Entry) and corpus._admit(e.where, outcome)
                ]
                if len(kept) != len(batch):
                    _, result = _work_on(work, list(kept))
            advance(len(batch))
            yield from result


def _work_on(work: Callable[[list[Record]], Result], batch: Batch) -> tuple[list[str | DataError], list[Result]]:
    """Each record's id or fault, and the result, which is left out where a record was invalid."""
    with _no_collection():
        checked = [check_entry(item) if isinstance(item, Entry) else item for item in batch]
        outcomes = [each if isinstance(each, DataError) else each.id for each in checked]
        records = [each for each in checked if not isinstance(each, DataError)]
        return outcomes, [work(records)] if records and len(records) == len(batch) else []


@contextmanager
def _no_collection() -> Iterator[None]:
    # Records hold no cycles, and looking for some among a batch's turns costs as much as parsing them.
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _batches(items: Iterable[Entry | Record]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(item.data) if isinstance(item, Entry) and isinstance(item.data, str) else 0
        if len(batch) == _BATCH_RECORDS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _run(
    work: Callable[[list[Record]], Any], batches: Iterator[Batch], workers: Workers
) -> Iterator[tuple[Batch, Any]]:
    jobs = workers.jobs
    if jobs is None:
        head = list(islice(batches, _BATCHES_WORTH_WORKERS))
        batches = chain(head, batches)
        jobs = _cores() if len(head) == _BATCHES_WORTH_WORKERS else 1
    if jobs == 1 and not workers.scheduler:
        yield from ((batch, _work_on(work, batch)) for batch in batches)
        return
    with _cluster(workers.scheduler) if workers.scheduler else _processes(jobs) as (submit, width):
        pending: deque[tuple[Batch, Future[Any]]] = deque()
        for batch in chain(batches, [None]):
            if batch:
                pending.append((batch, submit(_work_on, work, batch)))
            while len(pending) > (2 * width if batch else 0):
                done, future = pending.popleft()
                yield done, future.result()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


@contextmanager
def _processes(jobs: int) -> Iterator[tuple[Submit, int]]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool.submit, jobs
    except BrokenProcessPool:
        raise ServiceError("a worker process died, perhaps out of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ServiceError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False).submit, max(2, sum(client.nthreads().values()))
