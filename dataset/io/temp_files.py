"""Hidden drafts of output, which do not outlive the run that made them for long, however it ends."""

import os
import re
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def drafting(target: Path, *, folder: bool = False) -> Iterator[Path]:
    """A new, empty file or folder beside `target`. It is removed at the end, unless it was moved."""
    prefix = f".{target.name[:60]}."
    draft = target.with_name(f"{prefix}{os.urandom(4).hex()}.part")
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target.parent, prefix)
    # These signals would end the process on the spot. As exceptions they let it clear up, as Ctrl-C does.
    fatal = [number for number in _STOPS if signal.getsignal(number) == signal.SIG_DFL]
    with _handling(fatal, lambda number, frame: sys.exit(128 + number)), ExitStack() as stack:
        stack.callback(_remove, draft)
        if folder:
            draft.mkdir()
        else:
            draft.touch(exist_ok=False)
        with suppress(OSError):  # Where the file system has no locks, no other run can take one either.
            stack.enter_context(_locked(draft))
        yield draft


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and `kill` until the block is done."""
    held: list[int] = []
    try:
        with _handling([signal.SIGINT, *_STOPS], lambda number, frame: held.append(number)):
            yield
    finally:
        for number in held:
            signal.raise_signal(number)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                stack.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)
        yield


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """A run that was killed outright leaves its draft, but not its lock."""
    is_draft = re.compile(re.escape(prefix) + r"[0-9a-f]{8}\.part").fullmatch
    with suppress(OSError):
        for name in filter(is_draft, os.listdir(folder)):  # noqa: PTH208 (a Path for each file is slow)
            # Windows will not remove a file that is open, but would empty a folder that is in use.
            if sys.platform != "win32" or (folder / name).is_file():
                with suppress(OSError), _locked(folder / name):
                    _remove(folder / name)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink()
