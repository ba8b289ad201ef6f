"""Q-NQ pairs: each question with each later turn of another role that is not a question."""

from collections.abc import Iterable, Iterator
from functools import partial
from pkgutil import resolve_name

from qads.dataset.io.output import PathLike, extension, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.pairs.candidates import PairShape, PairTurns, labelled_turns
from qads.dataset.pairs.fast_parser import quick_entry
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.schemas.errors import UsageError
from qads.schemas.records import Record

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
    shape, sources = PairShape(history, max_distance), LabelSources()

    def batches() -> Iterator[list[PairTurns]]:
        work = partial(labelled_turns, shape)
        for sessions, counted in map_batches(work, records, workers, "Building pairs", parse=quick_entry):
            sources.add(counted)
            yield sessions

    with output_file(path) as file:
        count: int = resolve_name(f"qads.dataset.pairs.{writer}")(batches(), file, shape)
        sources.require_some("pairs")
    sources.warn_of_predictions()
    return count
