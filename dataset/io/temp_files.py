"""Hidden drafts of output, and the locks that tell a running command's files from a killed one's."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def drafting(target: Path, *, folder: bool = False) -> Iterator[Path]:
    """A new, empty file or folder beside `target`. It is removed at the end, unless it was moved."""
    draft = draft_name(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target)
    with ExitStack() as stack:
        stack.callback(remove, draft)
        if folder:
            draft.mkdir()
        else:
            draft.touch(exist_ok=False)
        stack.enter_context(try_lock(draft))
        yield draft


def draft_name(target: Path) -> Path:
    return target.with_name(f"{_prefix(target)}{os.urandom(4).hex()}.part")


@contextmanager
def try_lock(path: Path, *, unsupported: bool = True) -> Iterator[bool]:
    """Yields whether the lock on a file or folder was free, or `unsupported` where the file system has no locks.

    A lock ends with its process, however that ends.
    """
    with ExitStack() as stack:
        try:
            if sys.platform != "win32":
                import fcntl

                descriptor = os.open(path, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            elif path.is_dir():  # A file needs no lock there: Windows will not remove one that is open.
                stack.callback(os.close, os.open(f"{path}.qads-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))
            free = True
        except (BlockingIOError, FileExistsError):
            free = False
        except OSError:
            free = unsupported
        yield free


def remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _prefix(target: Path) -> str:
    return f".{target.name[:60]}."


def _remove_abandoned(target: Path) -> None:
    """A run that was killed outright leaves its draft, but not its lock."""
    is_draft = re.compile(re.escape(_prefix(target)) + r"[0-9a-f]{8}\.part").fullmatch
    with suppress(OSError):
        for name in filter(is_draft, os.listdir(target.parent)):  # noqa: PTH208 (a Path for each file is slow)
            with try_lock(target.parent / name, unsupported=False) as free:
                if free:
                    remove(target.parent / name)
