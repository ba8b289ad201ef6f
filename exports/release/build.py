"""The whole build: from labelled records to a folder that can be published."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from qads.annotate.agreement.measure import measure_agreement
from qads.annotate.gold.adjudicate import adjudicate, outcome
from qads.baselines.evaluation import evaluate
from qads.dataset.cleaning.report import count_table, read_report
from qads.dataset.io.output import PathLike, output_folder
from qads.dataset.io.spool import Spool, spooling
from qads.dataset.metrics.statistics import corpus_stats
from qads.dataset.pairs.writer import write_pairs
from qads.dataset.readers.corpus import Corpus, as_records, read_records
from qads.dataset.splits.manifest import SPLITS
from qads.dataset.splits.writer import write_splits
from qads.exports.formats.hf import DATA_FILES, refuse_foreign_card, write_hf
from qads.exports.formats.pseudonyms import Pseudonyms
from qads.exports.release.card import MARK, write_card, write_dataset_page
from qads.exports.release.privacy import PrivacyCheck
from qads.exports.release.report import BuildReport, Provenance
from qads.schemas.errors import DataError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Record, kind_of

log = logging.getLogger(__name__)

_BASELINES = {
    "sessions": ("fast", "distance", "gd1", "gdn", "gd1j", "gdnj"),
    "posts": ("segmenter", "cps", "mqs", "nss"),
}
# The files that one build may have and the next may lack, which must not outlive it.
_OPTIONAL_FILES = [*(f"pairs/{split}.jsonl" for split in SPLITS), *DATA_FILES]


def build_dataset(
    records: Iterable[Record],
    folder: PathLike,
    *,
    title: str = "Question-answer dataset",
    method: str | None = None,
    ratio: Sequence[float] = (7, 1, 2),
    seed: int = 0,
    keep: PathLike | None = None,
    group_by: str | None = None,
    cleaning: PathLike | None = None,
    history: bool = True,
    max_distance: int | None = None,
    predictions: PathLike | Iterable[PathLike] = (),
) -> BuildReport:
    """Adjudicate and split sessions or posts, and write the splits, pairs, Parquet files, card and `report.html`.

    `method` is that of `adjudicate`; by default it is the one that made the records' gold, or else the vote.
    `cleaning` is the file that `qads clean --report` saved. `predictions` are files as `evaluate` takes them, to be
    scored beside the baselines. Annotators get pseudonyms in every file; other personal details get a warning.
    """
    records = as_records(records)
    refuse_foreign_card(folder, MARK, "build")
    cleaned = read_report(cleaning).summary() if cleaning else None
    provenance, privacy = Provenance(), PrivacyCheck()
    with output_folder(folder, stale=_OPTIONAL_FILES) as draft, spooling() as spool:
        of, names, earlier_method = _set_aside(records, spool)
        method = method or earlier_method
        published = map(privacy.see, _published(spool, names, method, provenance))
        splits = write_splits(published, draft, ratio=ratio, seed=seed, keep=keep, group_by=group_by)
        if provenance.left_out:
            log.warning("left out %d %s without complete gold", provenance.left_out, of)
        parts: dict[str, Corpus] = {
            name: read_records(draft / f"{name}.jsonl") for name in SPLITS if splits.sizes[name]
        }
        scored_on = next(name for name in ("test", "dev", "train") if name in parts)
        evaluation = evaluate(parts[scored_on], _BASELINES[of], predictions=predictions, seed=seed)
        rows = write_hf(parts, draft, history=history, max_distance=max_distance)
        for name in SPLITS if of == "sessions" else ():
            write_pairs(parts.get(name, ()), draft / f"pairs/{name}.jsonl", history=history, max_distance=max_distance)
        report = BuildReport(
            title=title,
            of=of,
            inputs=_file_names(records, names),
            skipped=records.skipped if isinstance(records, Corpus) else 0,
            provenance=provenance,
            privacy=privacy,
            cleaning=cleaned or count_table(provenance.cleaning),
            cleaning_complete=cleaned is not None,
            stats=corpus_stats(chain(*parts.values())),
            agreement=measure_agreement(chain(*parts.values()), seed=seed),
            splits=splits,
            rows=rows,
            scored_on=scored_on,
            evaluation=evaluation,
            baselines=_BASELINES[of],
            settings={"method": method, "history": history, "max_distance": max_distance},
            checksums=_checksums(draft),
        )
        write_card(report, draft / "README.md")
        write_dataset_page(report, draft / "report.html")
    privacy.warn()
    return report


def _set_aside(records: Iterable[Record], spool: Spool) -> tuple[str, Pseudonyms, str]:
    """The kind of record, everyone's pseudonym and the method of any earlier adjudication: all need a whole pass."""
    kinds: set[str] = set()
    names: set[str] = set()
    method = "vote"
    for record in records:
        spool.extend([dump_record(record)])
        kinds.add(kind_of(record))
        if len(kinds) > 1:
            raise DataError(f"record {record.id}: sessions and posts are mixed; build each kind by itself")
        names.update(labelling.by for labelling in [*record.annotations, record.gold] if labelling)
        method = "weighted" if outcome(record) == "weighted" else method
    if not kinds:
        raise DataError("there are no records to build from")
    return kinds.pop(), Pseudonyms(names), method


def _published(spool: Spool, names: Pseudonyms, method: str, provenance: Provenance) -> Iterator[Record]:
    decided = adjudicate(map(spool.record, range(len(spool))), method=method)
    yield from filter(provenance.admit, map(names.record, decided))
    if provenance.left_out == len(spool):
        raise DataError(
            f"none of the {len(spool):,} records has complete gold, or annotations that cover it; label them with "
            "`qads annotate`, or get a model's question-answer rows with `qads match` and `qads export --to qa`"
        )


def _file_names(records: Iterable[Record], names: Pseudonyms) -> list[str]:
    """None of them if one would give away an annotator, whose files are often named for them."""
    files = [path.name for path in records.paths] if isinstance(records, Corpus) else []
    return [] if any(map(names.named_in, files)) else files


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for path in (path for path in folder.rglob("*") if path.is_file() and path.name != "README.md"):
        with path.open("rb") as file:
            checksums[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return dict(sorted(checksums.items(), key=lambda item: (item[0].count("/"), item[0])))
