"""Worker processes on this machine, which end when the command does.

`ProcessPoolExecutor` will not do: its workers outlive a parent that is killed, it cannot drop work in hand on Ctrl-C,
and it waits for ever if a worker is killed while it sends a result. With a pipe for each, a death is an end of file.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from qads.dataset.parallel.batches import reply_to
from qads.dataset.parallel.memory import tune_memory
from qads.schemas.errors import ServiceError


class Processes:
    """Each of `width` threads starts one process when it first has a batch, and hands it batches one at a time."""

    def __init__(self, width: int, work: bytes) -> None:
        self.width, self._work = width, work
        self._threads, self._own = ThreadPoolExecutor(width), threading.local()
        self._started: list[tuple[BaseProcess, Connection]] = []
        self._lock, self._closed = threading.Lock(), False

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
                self._own.pipe = self._start()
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

    def _start(self) -> Connection:
        with self._lock:
            if self._closed:
                raise EOFError
            if sys.platform != "win32":
                # A child inherits this thread's mask, so Ctrl-C does not reach it even while it starts.
                resource_tracker.ensure_running()  # First, since it clears the mask.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            spawn = multiprocessing.get_context("spawn")
            ours, theirs = spawn.Pipe()
            with theirs:
                process = spawn.Process(target=_serve, args=[theirs], daemon=True)
                process.start()
            self._started.append((process, ours))
            return ours


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve(pipe: Connection) -> None:
    # The processes already fill the cores. Numerical libraries read this when the work first imports them.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    tune_memory()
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
