"""A folder that `datasets.load_dataset` opens: one configuration for each kind of row, as Parquet."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from qads.dataset.io.output import PathLike, output_file, output_folder
from qads.dataset.io.spool import second_pass
from qads.dataset.labels.choice import LabelSources
from qads.dataset.labels.segments import segment_contexts
from qads.dataset.pairs.candidates import PairShape, PairTurns, pair_turns
from qads.dataset.pairs.parquet import write_parquet
from qads.dataset.pairs.session_view import view_of
from qads.dataset.parallel.batches import batches_of
from qads.dataset.readers.corpus import Corpus
from qads.exports.formats import parquet
from qads.exports.formats.pseudonyms import Pseudonyms
from qads.exports.formats.qa_rows import QaRows
from qads.exports.formats.registry import Tally
from qads.schemas.errors import DataError, OutputError, UsageError
from qads.schemas.records import Labelling, Post, Record

RowCounts = dict[str, dict[str, int]]  # By configuration, then by split. Neither is there without rows.

_SCHEMAS = {"sessions": parquet.SESSIONS, "qa": parquet.QA, "posts": parquet.POSTS, "segments": parquet.SEGMENTS}
_ROWS = {"sessions": "sessions", "pairs": "pairs", "qa": "Q-A rows", "posts": "posts", "segments": "segments"}
_SPLITS = ("train", "dev", "validation", "test")
_FILE = "data/{}/{}.parquet"
# All that an export or a build may have left in a folder.
DATA_FILES = [_FILE.format(config, split) for config in _ROWS for split in _SPLITS]
_MARK = "Written by `qads export --to hf`."


def export_hf(
    records: Iterable[Record], path: PathLike | None, *, history: bool = True, max_distance: int | None = None
) -> Tally:
    """Files named `train`, `dev` and `test` become those splits; any other input is one split, `train`."""
    if path is None or path == "-":
        raise UsageError("--to hf writes a folder; name it with -o")
    refuse_foreign_card(path, _MARK, "export")
    names, splits = Pseudonyms(), {}
    with ExitStack() as copies:
        # A record's `meta` may name an annotator whose first labelling comes later, so all are named first.
        for split, part in _splits_of(records).items():
            _, splits[split] = copies.enter_context(second_pass(part, names.learn))
        counts = write_hf(splits, path, names=names, history=history, max_distance=max_distance)
    return Tally(Counter({_ROWS[config]: sum(splits.values()) for config, splits in counts.items()}))


def refuse_foreign_card(folder: PathLike, mark: str, command: str) -> None:
    card = Path(folder, "README.md")
    if card.is_file() and mark.encode() not in card.read_bytes():
        raise OutputError(f"{card} is not from an earlier {command}, and would be replaced; choose another folder")


def write_hf(
    splits: Mapping[str, Iterable[Record]],
    folder: PathLike,
    *,
    names: Pseudonyms | None = None,
    history: bool = True,
    max_distance: int | None = None,
) -> RowCounts:
    """Write `data/CONFIGURATION/SPLIT.parquet`, with pseudonyms, and a bare `README.md` that lists those files."""
    shape, names, sources = PairShape(history, max_distance), names or Pseudonyms(), LabelSources()
    counts: RowCounts = {config: {} for config in _ROWS}
    with output_folder(folder, stale=DATA_FILES) as draft:
        for split, records in splits.items():
            if not re.fullmatch(r"\w+", split):
                raise UsageError(f"a split's name is letters, digits and underscores, not {split}")
            for config, rows in _write_split(map(names.record, records), draft, split, shape, sources).items():
                counts[config][split] = rows
        if not (counts := {config: rows for config, rows in counts.items() if rows}):
            raise DataError("there are no records to write")
        loads = "".join(f'datasets.load_dataset(folder, "{config}")\n' for config in counts)
        card = f"{front_matter(counts)}\n{_MARK} Open it with:\n\n```python\n{loads}```\n"
        (draft / "README.md").write_bytes(card.encode())
    if sources.gold or sources.predicted:
        sources.require_some("pairs or Q-A rows")
        sources.warn_of_predictions()
    return counts


def front_matter(counts: RowCounts, **fields: object) -> str:
    """The YAML block that `README.md` must open with, given what `write_hf` returned. `fields` are further keys."""
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()] + ["configs:"]
    for number, (config, splits) in enumerate(counts.items()):
        lines += [f"- config_name: {config}", *["  default: true"] * (number == 0), "  data_files:"]
        for split in splits:
            lines += [f'  - split: "{split}"', f"    path: {_FILE.format(config, split)}"]
    return "\n".join(["---", *lines, "---", ""])


def _splits_of(records: Iterable[Record]) -> dict[str, Iterable[Record]]:
    if isinstance(records, Corpus):
        names = [path.name.lower().partition(".")[0] for path in records.paths]
        if names and len(set(names)) == len(records.inputs) and set(names) <= set(_SPLITS):
            return {name: records.records_of(records.inputs[names.index(name)]) for name in _SPLITS if name in names}
    return {"train": records}


def _write_split(
    records: Iterable[Record], folder: Path, split: str, shape: PairShape, sources: LabelSources
) -> Counter[str]:
    """One pass: the pairs' writer draws on the records, and the other files are filled on the way."""
    counts: Counter[str] = Counter()
    writers: dict[str, Callable[[parquet.Row], None]] = {}

    def add(config: str, row: parquet.Row) -> None:
        if config not in writers:
            file = parquet.parquet_rows(folder / _FILE.format(config, split), _SCHEMAS[config])
            writers[config] = files.enter_context(file)
        writers[config](row)
        counts[config] += 1

    def write_batch(batch: list[Record]) -> Iterator[PairTurns]:
        for record in batch:
            add("posts" if isinstance(record, Post) else "sessions", _record_row(record))
            if (labelling := sources.choose(record)) is None:
                continue
            if isinstance(record, Post):
                for segment in _segment_rows(record, labelling):
                    add("segments", segment)
            else:
                for row in QaRows().of(view_of(record, "--to hf")):
                    add("qa", row)
                yield pair_turns(record, labelling, shape)

    pairs = folder / _FILE.format("pairs", split)
    with ExitStack() as files, output_file(pairs) as file:
        counts["pairs"] = write_parquet((list(write_batch(batch)) for batch in batches_of(records)), file, shape)
    if not counts["pairs"]:  # `datasets` refuses a split without rows.
        pairs.unlink()
        if not any(pairs.parent.iterdir()):
            pairs.parent.rmdir()
    return +counts


def _record_row(record: Record) -> parquet.Row:
    row = {"annotations": [], **record.model_dump(mode="json", exclude_none=True)}
    for part in filter(None, [row, *row.get("turns", []), *row["annotations"], row.get("gold"), row.get("prediction")]):
        if "meta" in part:
            part["meta"] = json.dumps(part["meta"], ensure_ascii=False)
    return row


def _segment_rows(post: Post, labelling: Labelling) -> Iterator[parquet.Row]:
    for question, context in segment_contexts(labelling).items():
        yield {
            "post": post.id,
            "question": post.texts[question],
            "context": [post.texts[clause] for clause in context],
            "question_clause": question,
            "context_clauses": context,
            "source": "prediction" if labelling is post.prediction else "gold",
        }
