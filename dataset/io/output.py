"""Output that appears whole or not at all: a file, a folder, or several of them together."""

import errno
import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from qads.dataset.io.progress import no_progress
from qads.dataset.io.replacing import check_writable, sole_writer, swap_file, swap_files, swap_new_folder
from qads.dataset.io.temp_files import drafting
from qads.schemas.errors import OutputError, UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Record

PathLike = str | os.PathLike[str]


@dataclass
class _Pending:
    """Outputs that wait for each other: their drafts and locks, and the swaps that will put them in place."""

    held: ExitStack
    swaps: list[tuple[PathLike, AbstractContextManager[None]]] = field(default_factory=list)


_together: ContextVar[_Pending | None] = ContextVar("together", default=None)
_draft_folders: dict[Path, PathLike] = {}  # Each one that is being filled, and where it is to go.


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
def written_together(*files: PathLike | None) -> Iterator[None]:
    """The outputs of the block take their places when the outermost such block ends: all of them, or none.

    `files` are only tried now, so that a bad name fails before the work. None is passed over.
    """
    named = [file for file in files if file is not None and not _is_standard_output(file)]
    places = [os.path.realpath(file) for file in named]
    for file, place in zip(named, places):
        if places.count(place) > 1 and (os.path.isfile(place) or not os.path.exists(place)):  # noqa: PTH110, PTH113
            raise UsageError(f"{file} is named for two outputs; give each a name of its own")
        with _naming_faults(file):
            check_writable(Path(file))
    with _pending() as pending:
        token = _together.set(pending)
        try:
            yield
        except BrokenPipeError:
            if named:
                raise OutputError(f"standard output was closed early, so {named[0]} was not written") from None
            raise
        finally:
            _together.reset(token)


@contextmanager
def output_file(path: PathLike | None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block succeeds; gzipped for `.gz`.

    None and `-` are standard output.
    """
    if path is None or _is_standard_output(path):
        with _naming_faults("standard output"), _standard_output() as file:
            yield file
        return
    with _naming_faults(path), _replacing(path) as file:
        if Path(path).suffix.lower() != ".gz":
            yield file
            return
        # With no name or time in the header, the same records give the same bytes.
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
            yield cast(BinaryIO, packed)


@contextmanager
def output_folder(path: PathLike, *, stale: Sequence[str] = ()) -> Iterator[Path]:
    """An empty folder whose files replace those in `path`, as one thing, once the block succeeds.

    `stale` names files that an earlier run may have written there, which go unless they are written again.
    All other files are left alone. Another writer of the folder waits until the block ends.
    """
    with _naming_faults(path):
        target = Path(os.path.realpath(path))
        if _final_name(target):
            target.mkdir(parents=True, exist_ok=True)
            yield target
            return
        if not (existed := target.is_dir()):
            if target.exists():
                raise OutputError(f"cannot write {path}: it is a file, and this output is a folder")
            check_writable(target)
        with _pending() as pending:
            if existed:
                pending.held.enter_context(sole_writer(target))
            # Inside the folder if it is there, since it may be a disk of its own.
            draft = pending.held.enter_context(drafting(target / "qads" if existed else target, folder=True))
            _draft_folders[draft] = path
            pending.held.callback(_draft_folders.pop, draft)
            yield draft
            swap = swap_files(draft, target, stale) if existed else _create_folder(draft, target, stale)
            pending.swaps.append((path, swap))


@contextmanager
def _pending() -> Iterator[_Pending]:
    if (outer := _together.get()) is not None:
        yield outer
        return
    with ExitStack() as held:
        yield (pending := _Pending(held))
        with ExitStack() as swapped:  # A swap that fails undoes those before it.
            for name, swap in pending.swaps:
                with _naming_faults(name):
                    swapped.enter_context(swap)


@contextmanager
def _create_folder(draft: Path, target: Path, stale: Sequence[str]) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(swap_new_folder(draft, target))
        except OSError:
            if not target.is_dir():
                raise
            stack.enter_context(sole_writer(target))  # Another run has made it meanwhile.
            stack.enter_context(swap_files(draft, target, stale))
        yield


@contextmanager
def _replacing(path: PathLike) -> Iterator[BinaryIO]:
    check_writable(Path(path))  # Now, rather than after an hour's work.
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device is written to, never replaced.
        with Path(path).open("wb") as device:
            yield device
        return
    target = Path(os.path.realpath(path))
    with _pending() as pending:
        if _final_name(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target
        else:
            draft = pending.held.enter_context(drafting(target))
        with draft.open("wb", buffering=2**20) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if draft == target:
            return
        if _together.get() is None:
            draft.replace(target)
        else:
            pending.swaps.append((path, swap_file(draft, target)))


def _final_name(path: Path) -> Path | None:
    """Where a path inside a draft folder is to go. Such a path needs no draft of its own."""
    for draft, folder in list(_draft_folders.items()):
        if path.is_relative_to(draft):
            return folder / path.relative_to(draft)
    return None


def _is_standard_output(path: PathLike) -> bool:
    return path in ("-", "/dev/stdout")


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    try:
        with no_progress() if sys.stdout.isatty() else nullcontext():
            yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno == errno.EINVAL and sys.platform == "win32":  # How Windows reports a closed pipe.
            raise BrokenPipeError from None
        raise


@contextmanager
def _naming_faults(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause, target = _cause(error), Path(os.path.realpath(path))
        failed = Path(os.path.realpath(str(error.filename or path)))
        if failed.is_relative_to(target):
            inner = failed.relative_to(target)
            path = path if inner.name.startswith(".") or not inner.name else Path(path, inner)
        elif not (target.is_relative_to(failed) or failed.name.startswith(".") or _final_name(failed)):
            cause = f"{error.filename}: {error.strerror}"  # Some other file, which the work needed.
        raise OutputError(f"cannot write {_final_name(Path(path)) or path}: {cause}") from None


def _cause(error: OSError) -> str:
    if isinstance(error, PermissionError):
        advice = "close it if Excel or another program has it open, or choose a folder that you may write to"
        return f"permission denied; {advice}"
    if isinstance(error, FileExistsError | NotADirectoryError):
        return "a part of its path is a file, where a folder is needed"
    return error.strerror or str(error)
