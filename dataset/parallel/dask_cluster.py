"""Workers on a Dask cluster. Dask runs a lost worker's batches again; what it cannot mend is named here."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from qads.dataset.parallel.batches import reply_to
from qads.schemas.errors import QadsError, ServiceError, UsageError, require_extra

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
# Long enough for a cluster that starts workers on demand, or restarts one.
NO_WORKER_SECONDS = 60


class Cluster:
    def __init__(self, address: str, work: bytes) -> None:
        require_extra("cluster", "distributed")
        from distributed import Client
        from distributed.comm import get_address_host_port

        try:
            get_address_host_port(address)  # A Client that was given a malformed address hangs at exit.
        except (ValueError, NotImplementedError):
            raise UsageError(f"--scheduler {address} is not an address like tcp://127.0.0.1:8786") from None
        self._address, self.width = address, 2
        # Dask logs a traceback for each fault that is about to be named.
        self._dask_log = logging.getLogger("distributed.client")
        self._dask_log.addFilter(_drop)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            self._dask_log.removeFilter(_drop)
            raise ServiceError(
                f"cannot reach a Dask scheduler at {address} ({error}); give the address that `dask scheduler` prints"
            ) from None
        # The result of a task, unlike scattered data, is made again when the worker that held it dies.
        self._work = self._submit(bytes, work)

    def submit(self, batch: bytes) -> Callable[[], bytes]:
        return partial(self._result, self._submit(_reply_to, _version(), self._work, batch))

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=2)
        self._dask_log.removeFilter(_drop)

    def _submit(self, *call: Any) -> Any:
        with self._naming_faults(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, pure=False)

    def _result(self, future: Any) -> bytes:
        alone_since = None
        with self._naming_faults():
            while True:
                threads = sum(self._client.nthreads(callback_timeout=NO_WORKER_SECONDS).values())
                self.width = max(2, threads)
                if threads:
                    alone_since = None
                elif alone_since is None:
                    alone_since = time.monotonic()
                    log.warning("the Dask cluster has no workers; waiting %d seconds for one", NO_WORKER_SECONDS)
                elif time.monotonic() - alone_since > NO_WORKER_SECONDS:
                    raise ServiceError(f"the Dask cluster has no workers; start one with `dask worker {self._address}`")
                with suppress(TimeoutError):
                    return future.result(timeout=1)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except QadsError:
            raise
        except KilledWorker:
            raise ServiceError("Dask workers died on the same batch again and again; give them more memory") from None
        except Exception as error:  # An error of the work itself comes back in its reply, so this is the cluster's.
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise ServiceError(f"lost the Dask scheduler at {self._address}; start it and run again") from None
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            advice = f"its scheduler and workers need qads {_version()}, and the same Python and Dask as here"
            raise ServiceError(f"the Dask cluster at {self._address} failed ({cause}); {advice}") from None


def _reply_to(wanted: str, work: bytes, batch: bytes) -> bytes:
    if _version() != wanted:
        raise ServiceError(f"a Dask worker has qads {_version()}, and would give other results; install {wanted} there")
    return reply_to(work, batch)


@cache
def _version() -> str:
    return version("qads")


def _drop(record: logging.LogRecord) -> bool:
    return False
