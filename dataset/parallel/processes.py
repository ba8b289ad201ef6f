"""Worker processes on this machine, which end when the command does.

`ProcessPoolExecutor` will not do: its workers outlive a parent that is killed, it cannot drop work in hand on Ctrl-C,
and it waits for ever if a worker is killed while it sends a result. With a pipe for each, a death is an end of file.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from qads.dataset.parallel.batches import reply_to
from qads.dataset.parallel.memory import tune_memory
from qads.schemas.errors import ServiceError


class Processes:
    """Each of `width` threads takes one process when it first has a batch, and hands it batches one at a time."""

    def __init__(self, width: int, work: bytes) -> None:
        self.width, self._work = width, work
        self._threads, self._own = ThreadPoolExecutor(width), threading.local()
        self._started: list[tuple[BaseProcess, Connection]] = []
        self._lock, self._closed = threading.Lock(), False
        self._forked: list[Connection] = []
        with suppress(OSError):  # Those that are missing are spawned.
            while len(self._forked) < width and _can_fork():
                self._forked.append(self._start("fork"))

    def submit(self, batch: bytes) -> Callable[[], bytes]:
        return self._threads.submit(self._exchange, batch).result

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process, _ in self._started:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process, pipe in self._started:
            process.join()
            pipe.close()

    def _exchange(self, batch: bytes) -> bytes:
        try:
            if not hasattr(self._own, "pipe"):
                self._own.pipe = self._take()
                self._greet(self._own.pipe)
            self._own.pipe.send_bytes(batch)
            return self._own.pipe.recv_bytes()
        except (EOFError, OSError):
            raise ServiceError("a worker process died, perhaps out of memory; try --jobs 1") from None

    def _greet(self, pipe: Connection) -> None:
        try:
            pipe.recv_bytes()
        except (EOFError, OSError):  # It first imports the main script, and ends if that asks for workers again.
            raise ServiceError(
                "a worker process could not start; a script that asks for workers must be a file, and do its work "
                'under `if __name__ == "__main__":`. Or try --jobs 1'
            ) from None
        pipe.send_bytes(self._work)

    def _take(self) -> Connection:
        with self._lock:
            if self._closed:
                raise EOFError
            if self._forked:
                return self._forked.pop()
            if sys.platform != "win32":
                resource_tracker.ensure_running()  # Now, since it clears the signal mask.
            return self._start("spawn")

    def _start(self, method: str) -> Connection:
        context: Any = multiprocessing.get_context(method)
        ours, theirs = multiprocessing.Pipe()
        with theirs, _interrupts_held():
            process = context.Process(target=_serve, args=[theirs], daemon=True)
            process.start()
            self._started.append((process, ours))
        return ours


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prefer_fork() -> None:
    """For a program that owns its process. A forked worker has nothing to import, which saves it half a second."""
    if sys.platform == "linux":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or importing NumPy starts threads.
        multiprocessing.set_start_method("fork", force=True)


def _can_fork() -> bool:
    """Another thread might hold a lock for ever in the child, and torch would take every core in each one."""
    wanted = sys.platform == "linux" and multiprocessing.get_start_method(allow_none=True) == "fork"
    return wanted and "torch" not in sys.modules and len(list(Path("/proc/self/task").iterdir())) == 1


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits this thread's mask, so Ctrl-C does not reach it even while it starts."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _serve(pipe: Connection) -> None:
    # The processes already fill the cores. Numerical libraries read this when the work first imports them.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    tune_memory()
    gc.freeze()  # What a fork inherited is the parent's to close.
    log = logging.getLogger("qads")
    log.handlers, log.propagate = [], False  # Warnings go back with the reply.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError, KeyboardInterrupt):  # On Windows, Ctrl-C does reach a worker.
        pipe.send_bytes(b"ready")
        work = pipe.recv_bytes()
        while True:
            pipe.send_bytes(reply_to(work, pipe.recv_bytes()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
