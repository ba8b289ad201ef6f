"""Q-NQ pairs: each question with each later turn of another role that is not a question."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, BinaryIO

from qads.dataset.io.output import PathLike, extension, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.pairs.candidates import PairShape, PairTurns, labelled_turns
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.dataset.readers.corpus import as_records, refuse_to_replace
from qads.dataset.readers.quick_parser import parse_quickly
from qads.schemas.errors import UsageError
from qads.schemas.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame

# Workers only parse here, and sending their results back costs nearly as much.
WORKERS_FROM = 30_000
# Named rather than imported, since only Parquet needs Arrow.
_WRITERS = {".jsonl": "jsonl_csv:write_jsonl", ".csv": "jsonl_csv:write_csv", ".parquet": "parquet:write_parquet"}


def write_pairs(
    records: Iterable[Record],
    path: PathLike | None,
    *,
    history: bool = True,
    max_distance: int | None = None,
    workers: Workers | None = None,
) -> int:
    """Write the sessions' pairs to a `.jsonl`, `.parquet` or `.csv` file, and return how many there were.

    Labels come from gold where there is any, and else from the prediction. A `path` of None is standard output.
    """
    writer = _WRITERS.get(extension(path or "") or ".jsonl")
    if writer is None:
        raise UsageError(f"cannot write pairs to {path}; end its name in one of {', '.join(_WRITERS)}")
    records, sources = as_records(records), LabelSources()
    refuse_to_replace(records, path, "the pairs")
    with output_file(path) as file:
        count = _write(records, file, writer, PairShape(history, max_distance), workers, sources)
    sources.warn_of_predictions()
    return count


def pairs_frame(records: Iterable[Record], *, history: bool = True, max_distance: int | None = None) -> "DataFrame":
    """The pairs that `write_pairs` writes, as a pandas DataFrame."""
    import pandas as pd

    file, sources = io.BytesIO(), LabelSources()
    _write(as_records(records), file, _WRITERS[".parquet"], PairShape(history, max_distance), None, sources)
    sources.warn_of_predictions()
    return pd.read_parquet(file)


def _write(
    records: Iterable[Record],
    file: BinaryIO,
    writer: str,
    shape: PairShape,
    workers: Workers | None,
    sources: LabelSources,
) -> int:
    def batches() -> Iterator[list[PairTurns]]:
        work = partial(labelled_turns, shape)
        results = map_batches(work, records, workers, "Building pairs", parse=parse_quickly, workers_from=WORKERS_FROM)
        for sessions, counted in results:
            sources.add(counted)
            yield sessions

    count: int = resolve_name(f"qads.dataset.pairs.{writer}")(batches(), file, shape)
    sources.require_some("pairs")
    return count
