"""Files and folders, in any known format, as one stream of checked records."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qads.dataset.io.input import Entry, Input, ReadOptions
from qads.dataset.io.output import PathLike
from qads.dataset.io.progress import tracked
from qads.dataset.readers.folders import inputs_at
from qads.dataset.readers.formats import count_lines, format_of, read_entries
from qads.dataset.readers.ids import id_from_text
from qads.dataset.readers.merging.copies import Part, is_annotated, merged
from qads.dataset.readers.merging.owners import Origin
from qads.dataset.readers.roles import Sides
from qads.dataset.readers.tables.frames import FrameInput, is_frame
from qads.dataset.readers.tables.header import is_table
from qads.schemas.errors import DataError, UsageError
from qads.schemas.parsing import parse_record
from qads.schemas.records import Post, Record, Session

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)


class Corpus:
    """Records that are read as they are iterated. `skipped` counts those that `skip_invalid` passed over."""

    def __init__(self, inputs: list[Input], options: ReadOptions) -> None:
        self.inputs, self.options = inputs, options
        self.skipped = 0
        self._latest: Reading | None = None

    @property
    def paths(self) -> list[Path]:
        parts = (part for source in self.inputs for part in (source, *source.continued))
        return list(dict.fromkeys(part.path for part in parts if part.path))

    def __iter__(self) -> Iterator[Record]:
        reading = self.reading()
        for entry in tracked(reading.entries(), "Reading", partial(count_lines, self.inputs)):
            record = check_entry(entry)
            if reading.admit(entry.where, record if isinstance(record, DataError) else record.id):
                assert not isinstance(record, DataError)
                yield record

    def reading(self) -> "Reading":
        """A new pass over the inputs. Passes may overlap; `skipped` is the count of the one that began last."""
        reading = Reading(self.inputs, self.options, lambda error: self.reject(error, counted=self._latest is reading))
        self._latest, self.skipped = reading, 0
        return reading

    def reject(self, error: DataError, *, counted: bool = True) -> None:
        """Stop at an invalid record or, with `skip_invalid`, count it and go on."""
        if not self.options.skip_invalid:
            raise DataError(f"{error} (--skip-invalid goes on without such records)")
        if counted:
            self.skipped += 1
            log.warning("skipped %s", error)

    def records_of(self, source: Input) -> Iterator[Record]:
        """The records of one of the inputs by itself. What it skips is added to `skipped`."""
        part = Corpus([source], self.options)
        yield from part
        self.skipped += part.skipped

    def entries(self) -> Iterator[Entry]:
        return self.reading().entries()

    def admit(self, where: str, outcome: str | DataError) -> bool:
        return (self._latest or self.reading()).admit(where, outcome)


class Reading:
    """One pass over a corpus, in two halves, so that worker processes can do the checking that lies between them."""

    def __init__(self, inputs: list[Input], options: ReadOptions, reject: Callable[[DataError], None]) -> None:
        self._inputs, self._options, self._reject = inputs, options, reject
        self._seen: set[str] = set()

    def entries(self) -> Iterator[Entry]:
        """Each record before it is checked, with its id and its roles."""
        made: Counter[str] = Counter()
        sides = Sides(self._options.roles)
        for entry in self._merged_entries():
            if isinstance(entry.data, dict) and entry.data.get("id") is None:
                made[name := id_from_text(entry.data)] += 1
                entry.data["id"] = name if made[name] == 1 else f"{name}-{made[name]}"
            yield sides.assign(entry) if self._options.roles else entry
        sides.warn_of_unused()

    def _merged_entries(self) -> Iterator[Entry]:
        """Merging takes a pass of its own, which one input needs only if it may be annotators' files run together."""
        parts = list(map(_part_of, self._inputs))
        if len(parts) == 1:
            head = list(islice(parts[0].entries, 1))
            parts = [parts[0]._replace(entries=chain(head, parts[0].entries))]
            if parts[0].origin.is_table or not any(map(is_annotated, head)):
                return parts[0].entries
        return merged(parts, skip_invalid=self._options.skip_invalid)

    def admit(self, where: str, outcome: str | DataError) -> bool:
        """Whether to keep an entry, given the id of its record or the reason why it has none."""
        if isinstance(outcome, str):
            if outcome not in self._seen:
                self._seen.add(outcome)
                return True
            outcome = DataError(f"{where}: the id {outcome} is repeated; give each record its own id")
        self._reject(outcome)
        return False


def read_records(paths: "PathLike | Iterable[PathLike] | DataFrame", options: ReadOptions | None = None) -> Corpus:
    """The records in one or more files or folders, or in a pandas DataFrame. `-` is standard input."""
    options = options or ReadOptions()
    listed = paths if isinstance(paths, Iterable) and not (isinstance(paths, str) or is_frame(paths)) else [paths]
    return Corpus([source for given in listed for source in _inputs_of(given, options)], options)


def as_records(records: Any) -> Iterable[Record]:
    """What a public function was given, as records: paths and DataFrames are read, and dicts are checked.

    A Corpus comes back as it is, a list or tuple as a list, and any other iterable as a lazy iterator.
    """
    if isinstance(records, Corpus):
        return records
    if _is_input(records):
        return read_records(records)
    if isinstance(records, Session | Post | Mapping) or not isinstance(records, Iterable):
        return [_as_record(records, 1)]
    if isinstance(records, list | tuple) and records and all(map(_is_input, records)):
        return read_records(records)
    checked = map(_as_record, records, count(1))
    return list(checked) if isinstance(records, list | tuple) else checked


def refuse_to_replace(records: Iterable[Record], path: PathLike | None, output: str) -> None:
    """For output that lacks some of the records, and so must not take the place of the file that they are read from."""
    if not (isinstance(records, Corpus) and path and path != "-"):
        return
    with suppress(OSError):  # Nothing is there yet, or else the writer will name the fault.
        if any(source.is_file() and source.samefile(path) for source in records.paths):
            raise UsageError(f"{path} is also an input, which {output} would replace; choose another name")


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


def _part_of(source: Input) -> Part:
    def entries() -> Iterator[Entry]:
        entry = None
        for entry in read_entries(source):
            yield entry
        if entry is None and format_of(source) != "jsonl" and not source.findings.left_out.total():
            log.warning("%s holds no records", source)

    origin = Origin.of_file(Path(str(source)), is_table(source))
    return Part(origin, entries(), entries if source.path and source.path.is_file() else None)


def _is_input(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) or is_frame(given)


def _as_record(given: Any, number: int) -> Record:
    if isinstance(given, Session | Post):
        return given
    if not isinstance(given, Mapping):
        raise UsageError(
            f"expected records (a Session, a Post or a dict of one) or a path to read, not {type(given).__name__}"
        )
    data = dict(given)
    return parse_record(data if "id" in data else data | {"id": id_from_text(data)}, f"item {number}")


def _inputs_of(given: Any, options: ReadOptions) -> list[Input]:
    if not _is_input(given):
        raise UsageError(f"expected a path, a list of paths or a DataFrame, not {type(given).__name__}")
    return [FrameInput.of(given, options)] if is_frame(given) else inputs_at(given, options)
