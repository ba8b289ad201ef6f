"""Finished drafts put in place. Each swap is a context manager, which undoes it if its block fails.

No file system replaces several files at once. So a folder's swap is written to a journal first, and whoever next
opens the folder undoes a swap that was killed halfway.
"""

import json
import logging
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from qads.dataset.io.temp_files import draft_name, remove, try_lock

log = logging.getLogger(__name__)

JOURNAL = ".qads-journal"

Identity = list[int] | None  # Tells a file from any other that takes its name.


@contextmanager
def swap_file(draft: Path, target: Path) -> Iterator[None]:
    """`target` is never absent, since it may be the only copy of the input."""
    backup, new = draft_name(target), _identity(draft)
    try:
        if target.exists():
            try:
                os.link(target, backup)
            except OSError:  # FAT and some network drives have no hard links.
                shutil.copy2(target, backup)
        draft.replace(target)
        yield
    except BaseException:
        if _identity(target) == new:
            if backup.exists():
                backup.replace(target)
            else:
                target.unlink()
        raise
    finally:
        remove(backup)


@contextmanager
def swap_new_folder(draft: Path, target: Path) -> Iterator[None]:
    draft.rename(target)
    try:
        yield
    except BaseException:
        target.rename(draft)
        raise


@contextmanager
def swap_files(draft: Path, folder: Path, stale: Iterable[str]) -> Iterator[None]:
    """Move the draft's files into the locked `folder`, and take those in `stale` out of it.

    Every old file leaves before any new one arrives, so that even a kill cannot leave the two side by side.
    """
    written = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file())
    obsolete = [name for name in stale if name not in written and (folder / name).is_file()]
    arriving: dict[str, Identity] = dict.fromkeys(written + obsolete)
    for name in arriving:
        check_writable(folder / name)
        remove(_old(folder / name))
    try:
        for name in written:  # A subfolder may be a link to another disk, and then this is a slow copy.
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(draft / name, _new(folder / name))
            arriving[name] = _identity(_new(folder / name))
        with (folder / JOURNAL).open("w", encoding="ascii") as journal:
            json.dump(arriving, journal)
            journal.flush()
            os.fsync(journal.fileno())
        for name in arriving:
            with suppress(FileNotFoundError):
                (folder / name).replace(_old(folder / name))
        for name in written:
            _new(folder / name).replace(folder / name)
        yield
        (folder / JOURNAL).unlink()
    except BaseException:
        _undo(folder, arriving)
        raise
    for name in arriving:
        remove(_old(folder / name))
    for name in obsolete:
        with suppress(OSError):
            for emptied in Path(name).parents[:-1]:
                (folder / emptied).rmdir()


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Waits for any other command that is writing to `folder`."""
    for attempt in count():
        with try_lock(folder) as free:
            if free:
                _undo_killed_swap(folder)
                yield
                return
        if attempt == 0:
            log.warning("waiting for another qads command, which is writing to %s", folder)
        time.sleep(0.05)


def restore_folder(folder: Path) -> None:
    """Before reading from a folder: wait for a swap that is under way, or undo one that was killed halfway."""
    if os.path.lexists(folder / JOURNAL):
        with sole_writer(folder):
            pass


def check_writable(path: Path) -> None:
    """Raise the OSError that writing to `path` would, as when Excel has it open."""
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if S_ISREG(mode) or S_ISDIR(mode):
            path.open("ab").close()


def _undo_killed_swap(folder: Path) -> None:
    try:
        arriving = dict(json.loads((folder / JOURNAL).read_bytes()))
    except FileNotFoundError:
        return
    except (ValueError, TypeError):  # Killed while it wrote the journal, and so before it moved anything.
        arriving = {}
    inside = [name for name in arriving if Path(name).name and not Path(name).anchor and ".." not in Path(name).parts]
    _undo(folder, {name: arriving[name] for name in inside})
    log.warning("a run was killed while it replaced the files in %s; the earlier ones are back", folder)


def _undo(folder: Path, arriving: Mapping[str, Identity]) -> None:
    """Safe to run again if it is itself killed. A file that someone has written since the swap stays."""
    for name, identity in arriving.items():
        remove(_new(folder / name))
        if identity and _identity(folder / name) == identity:
            (folder / name).unlink()
    for place in map(folder.joinpath, arriving):
        if os.path.lexists(_old(place)) and not os.path.lexists(place):
            _old(place).replace(place)
    (folder / JOURNAL).unlink(missing_ok=True)


def _identity(path: Path) -> Identity:
    with suppress(OSError):
        status = path.lstat()
        return [status.st_ino, status.st_size, status.st_mtime_ns]
    return None


def _old(place: Path) -> Path:
    return place.with_name(f".{place.name}.qads-old")


def _new(place: Path) -> Path:
    return place.with_name(f".{place.name}.qads-new")
