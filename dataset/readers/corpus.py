"""Files and folders, in any known format, as one stream of checked records."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from os import PathLike as OsPathLike
from pathlib import Path

from qads.dataset.io.input import Entry, Input, ReadOptions
from qads.dataset.io.output import PathLike, extension
from qads.dataset.io.progress import tracked
from qads.dataset.readers.formats import EXTENSIONS, count_lines, format_of, read_entries
from qads.dataset.readers.ids import id_from_text
from qads.dataset.readers.roles import Sides
from qads.schemas.errors import DataError
from qads.schemas.parsing import parse_record
from qads.schemas.records import Record, Session

log = logging.getLogger(__name__)


class Corpus:
    """Records that are read as they are iterated. `skipped` counts those that `skip_invalid` passed over."""

    def __init__(self, inputs: list[Input], options: ReadOptions) -> None:
        self.inputs, self.options = inputs, options
        self._seen: set[str] = set()
        self.skipped = 0

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.inputs if source.path]

    def __iter__(self) -> Iterator[Record]:
        for entry in tracked(self.entries(), "Reading", partial(count_lines, self.inputs)):
            record = check_entry(entry)
            if self.admit(entry.where, record if isinstance(record, DataError) else record.id):
                assert not isinstance(record, DataError)
                yield record

    # Reading is in two halves, so that worker processes can do the checking that lies between them.
    def entries(self) -> Iterator[Entry]:
        self._seen, self.skipped = set(), 0
        made: Counter[str] = Counter()
        sides = Sides(self.options.roles)
        for source in self.inputs:
            entry = None
            for entry in read_entries(source):
                if isinstance(entry.data, dict) and entry.data.get("id") is None:
                    made[name := id_from_text(entry.data)] += 1
                    entry.data["id"] = name if made[name] == 1 else f"{name}-{made[name]}"
                yield sides.assign(entry) if self.options.roles else entry
            if entry is None and format_of(source) != "jsonl":
                log.warning("%s holds no records", source)
        sides.warn_of_unused()

    def admit(self, where: str, outcome: str | DataError) -> bool:
        """Whether to keep an entry, given the id of its record or the reason why it has none."""
        if isinstance(outcome, str):
            if outcome not in self._seen:
                self._seen.add(outcome)
                return True
            outcome = DataError(f"{where}: the id {outcome} is repeated; give each record its own id")
        if not self.options.skip_invalid:
            raise DataError(f"{outcome} (--skip-invalid goes on without such records)")
        self.skipped += 1
        log.warning("skipped %s", outcome)
        return False


def read_records(paths: PathLike | Iterable[PathLike], options: ReadOptions | None = None) -> Corpus:
    """The records in one or more files or folders; `-` is standard input."""
    options = options or ReadOptions()
    names = [paths] if isinstance(paths, str | OsPathLike) else paths
    return Corpus([Input(file, options) for name in names for file in _files_at(name)], options)


def check_entry(entry: Entry) -> Record | DataError:
    try:
        return entry.data if isinstance(entry.data, DataError) else parse_record(entry.data, entry.where)
    except DataError as error:
        return error


def only_sessions(records: Iterable[Record], step: str) -> Iterator[Session]:
    for record in records:
        if not isinstance(record, Session):
            raise DataError(f"record {record.id} is a post, and {step} takes sessions")
        yield record


def _files_at(name: PathLike) -> list[Path] | list[None]:
    path = Path(name)
    if name == "-":
        return [None]
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    if not (files := _files_in(path)):
        raise DataError(f"{path}: the folder holds no file of a known kind ({', '.join(filter(None, EXTENSIONS))})")
    return files


def _files_in(folder: Path) -> list[Path]:
    """The folder's own files of known kinds or, if it has none, those of the folders inside it."""
    try:
        # Hidden files are drafts and Office's locks.
        inside = sorted(each for each in folder.iterdir() if not each.name.startswith((".", "~$")))
    except OSError as error:
        raise DataError(f"cannot read {folder}: {error.strerror or error}") from None
    files = [each for each in inside if each.is_file() and extension(each) in EXTENSIONS.keys() - {""}]
    if folder / "manifest.json" in files:  # A built dataset: its other files repeat its splits.
        files = [file for file in files if file.name in ("train.jsonl", "dev.jsonl", "test.jsonl")] or files
    files = [file for file in files if file.stem.lower() not in ("manifest", "readme", "license")]
    folders = [each for each in inside if each.is_dir() and not each.is_symlink()]
    # In an `hf` export, the folders beside the records' hold rows that were made from them.
    exported = [each for each in folders if each.name in ("sessions", "posts") and any(each.glob("*.parquet"))]
    return files or [file for each in exported or folders for file in _files_in(each)]
