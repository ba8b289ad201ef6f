"""Output that appears whole or not at all."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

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
    if path is None or path == "-":
        with _naming_faults("standard output"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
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
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise OutputError(f"cannot write {path}: it is a file, and this output is a folder")
    staging = _draft_of(target / "qads" if target.exists() else target)
    with _naming_faults(path):
        try:
            staging.mkdir(parents=True)
            yield staging
            if not target.exists():
                staging.rename(target)
                return
            for file in sorted(file for file in staging.rglob("*") if file.is_file()):
                place = target / file.relative_to(staging)
                place.parent.mkdir(parents=True, exist_ok=True)
                file.replace(place)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name[:60]}.{os.urandom(4).hex()}.part")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(target)
    try:
        with draft.open("xb", buffering=2**20) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _naming_faults(name: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except PermissionError:
        advice = "close it if Excel or another program has it open, or choose a folder that you may write to"
        raise OutputError(f"cannot write {name}: permission denied; {advice}") from None
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror or error}") from None
