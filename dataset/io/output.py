"""Output that appears whole or not at all."""

import errno
import gzip
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

from qads.dataset.io.progress import no_progress
from qads.dataset.io.temp_files import drafting, uninterrupted
from qads.schemas.errors import OutputError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Record

PathLike = str | os.PathLike[str]


def extension(path: PathLike) -> str:
    """The extension that says what a file holds: `.jsonl` for `Chats.JSONL.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def write_records(records: Iterable[Record], path: PathLike | None = None) -> int:
    """Write JSON Lines to `path`, or to standard output, and return how many records there were."""
    count = 0
    with output_file(path) as file:
        for record in records:
            file.write(dump_record(record))
            count += 1
    return count


@contextmanager
def output_file(path: PathLike | None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block succeeds; gzipped for `.gz`.

    None and `-` are standard output.
    """
    if path is None or path in ("-", "/dev/stdout"):
        with _naming_faults("standard output"), _standard_output() as file:
            yield file
        return
    with _naming_faults(path), _replacing(Path(path)) as file:
        if Path(path).suffix.lower() != ".gz":
            yield file
            return
        # With no name or time in the header, the same records give the same bytes.
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
            yield cast(BinaryIO, packed)


@contextmanager
def output_folder(path: PathLike) -> Iterator[Path]:
    """An empty folder whose contents move into `path` once the block succeeds. Other files there are left alone."""
    with _naming_faults(path):
        target = Path(path).resolve()
        if target.exists() and not target.is_dir():
            raise OutputError(f"cannot write {path}: it is a file, and this output is a folder")
        with drafting(target / "qads" if target.exists() else target, folder=True) as draft:
            try:
                yield draft
            except OutputError as error:  # The user knows a file by where it was to go.
                raise OutputError(str(error).replace(str(draft), str(path))) from None
            if target.exists():
                _move_files(draft, Path(path))
            else:
                draft.rename(target)


def _move_files(draft: Path, target: Path) -> None:
    """Every place is tried first, so that one file held open does not leave a folder half old and half new."""
    moves = {file: target / file.relative_to(draft) for file in sorted(draft.rglob("*")) if file.is_file()}
    for place in moves.values():
        with _naming_faults(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            if not os.access(place.parent, os.W_OK):
                raise PermissionError
            _check_writable(place)
    with uninterrupted():
        for file, place in moves.items():
            file.replace(place)


def _check_writable(path: Path) -> None:
    if path.is_file() or path.is_dir():
        path.open("ab").close()


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    try:
        with no_progress() if sys.stdout.isatty() else nullcontext():
            yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG):  # Python would try again at exit, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EINVAL and sys.platform == "win32":  # How Windows reports a closed pipe.
            raise BrokenPipeError from None
        raise


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    _check_writable(target)  # Now, rather than after an hour's work.
    with drafting(target) as draft:
        with draft.open("wb", buffering=2**20) as file, _syncing(file.fileno()):
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
        draft.replace(target)


@contextmanager
def _syncing(descriptor: int) -> Iterator[None]:
    """The file is on the disk by the end. A large one goes there as it grows, rather than all after the work."""
    done = threading.Event()
    failures: list[OSError] = []

    def sync() -> None:
        try:
            while not done.wait(0.2):
                # Below this size the next step is better served by finding the whole file in the cache.
                if os.fstat(descriptor).st_size > 2**27:
                    os.fsync(descriptor)
                    if hasattr(os, "posix_fadvise"):  # Gigabytes of output would push all else out of the cache.
                        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        except OSError as error:  # The system reports a failed write once, so it must not be lost here.
            failures.append(error)

    thread = threading.Thread(target=sync, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if failures:
        raise failures[0]
    os.fsync(descriptor)


@contextmanager
def _naming_faults(name: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except PermissionError:
        advice = "close it if Excel or another program has it open, or choose a folder that you may write to"
        raise OutputError(f"cannot write {name}: permission denied; {advice}") from None
    except (FileExistsError, NotADirectoryError):
        raise OutputError(f"cannot write {name}: a part of its path is a file, where a folder is needed") from None
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror or error}") from None
