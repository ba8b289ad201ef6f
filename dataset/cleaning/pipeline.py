"""The whole of `clean`: each record by itself, on the workers, and then the duplicates among all of them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from qads.dataset.cleaning.cleaner import Cleaner
from qads.dataset.cleaning.exposure import first_with_names_or_addresses
from qads.dataset.cleaning.pii.kinds import OPTIONAL_KINDS
from qads.dataset.cleaning.plain_sessions import cleaned_line, parse_plain
from qads.dataset.cleaning.repeated_lines import LineKeys, line_keys, repeated_lines
from qads.dataset.cleaning.report import CHANGED, DROPPED, REMOVED, CleaningReport, RepeatedLine
from qads.dataset.cleaning.settings import CleanSettings, read_settings
from qads.dataset.duplicates.minhash import Fingerprints, fingerprints, whole_text
from qads.dataset.duplicates.search import Copy, find_copies
from qads.dataset.io.output import PathLike, output_file, written_together
from qads.dataset.io.spool import Spool, spooling
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.dataset.readers.corpus import Corpus
from qads.dataset.readers.quick_parser import QuickSession
from qads.schemas import meta
from qads.schemas.errors import UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Record

log = logging.getLogger(__name__)

_FEWEST_FOR_A_SIDE = 5
_SAMPLE_FOR_HINTS = 2_000
_UNMASKED = {"name": "people's names", "address": "street addresses"}


class _Kept(NamedTuple):
    line: bytes
    text: str
    labellings: int
    cut_from: str | None


class _Batch(NamedTuple):
    read: int
    lines: list[bytes]
    rejects: bytes
    counts: Counter[str]
    common_roles: Counter[str]
    prints: Fingerprints
    labellings: list[int]
    line_keys: list[LineKeys]


def clean(
    records: Iterable[Record],
    path: PathLike | None,
    *,
    settings: CleanSettings | PathLike | None = None,
    rejects: PathLike | None = None,
    workers: Workers | None = None,
) -> CleaningReport:
    """Write cleaned copies of the records to `path`, or to standard output, and what was dropped to `rejects`.

    `settings` may be the path of a TOML file. Cleaning the output again gives the same bytes.
    """
    if not isinstance(settings, CleanSettings):
        settings = CleanSettings() if settings is None else read_settings(settings)
    check_apart(records, path, rejects=rejects)
    # A Corpus parses its records afresh, so only others need copying to be left as they were.
    work = partial(_clean_batch, settings, not isinstance(records, Corpus))
    read, prints, labellings, keys = 0, [fingerprints([])], [], []
    counts, roles = Counter[str](), Counter[str]()
    with written_together(path, rejects), output_file(path) as output, spooling() as spool:
        with nullcontext() if rejects is None else output_file(rejects) as rejected:
            for batch in map_batches(work, records, workers, "Cleaning", parse=parse_plain):
                spool.extend(batch.lines)
                if rejected:
                    rejected.write(batch.rejects)
                read += batch.read
                counts.update(batch.counts)
                roles.update(batch.common_roles)
                prints.append(batch.prints)
                labellings += batch.labellings
                keys += batch.line_keys
            copies = _copies(np.concatenate(prints), spool, labellings, settings) if settings.duplicates else {}
            counts.update(map(_reason, copies.values()))
            if rejected:
                _reject(copies, spool, rejected)
        kept = [number for number in range(len(spool)) if number not in copies]
        output.writelines(map(spool.line, kept))
        repeats = repeated_lines([keys[number] for number in kept], lambda index: spool.record(kept[index]))
        sample = kept[:: 1 + len(kept) // _SAMPLE_FOR_HINTS]
        unasked = [kind for kind in OPTIONAL_KINDS if settings.mask and kind not in settings.mask]
        seen = first_with_names_or_addresses(map(spool.line, sample), unasked)
    for role, count in sorted(roles.items()):
        if count >= _FEWEST_FOR_A_SIDE and 2 * count > read:
            log.warning("the role %s was replaced in most sessions; if it is a side, list it in keep_names", role)
    for kind, id in seen.items():
        advice = f'to mask them, add --mask {kind}, or "{kind}" to mask in the settings'
        log.warning("%s stay in the text, as in record %s; %s", _UNMASKED[kind], id, advice)
    if read and not kept:
        log.warning("no record passed; the counts say why, and --config changes the filters")
    return CleaningReport(
        read=read,
        written=len(kept),
        dropped={reason: counts[reason] for reason in DROPPED if counts[reason]},
        removed={reason: counts[reason] for reason in REMOVED if counts[reason]},
        changed={reason: counts[reason] for reason in CHANGED if counts[reason]},
        repeated_lines=[RepeatedLine(text=text, records=count) for text, count in repeats],
    )


def check_apart(records: Iterable[Record], path: PathLike | None, **others: PathLike | None) -> None:
    """Refuse a side file that would take the place of the input, the output or another one."""

    def place(name: PathLike) -> Path | str:
        return "-" if name == "-" else Path(name).resolve()

    taken = {place(name): "an input" for name in (records.paths if isinstance(records, Corpus) else ())}
    taken[place(path or "-")] = "the output"
    for option, other in others.items():
        if other is not None:
            if place(other) in taken:
                raise UsageError(f"--{option} {other} is also {taken[place(other)]}; give it a file of its own")
            taken[place(other)] = f"--{option}"


def _clean_batch(settings: CleanSettings, copying: bool, records: Sequence[Record | QuickSession]) -> _Batch:
    cleaner = Cleaner(settings)
    kept = [row for record in records for row in _cleaned(record, cleaner, copying)]
    texts = [row.text for row in kept]
    return _Batch(
        read=len(records),
        lines=[row.line for row in kept],
        rejects=b"".join(map(dump_record, cleaner.rejects)),
        counts=cleaner.counts,
        common_roles=Counter({role: n for role, n in cleaner.renamed_roles.items() if 2 * n > len(records)}),
        prints=fingerprints(texts if settings.duplicates else []),
        labellings=[row.labellings for row in kept],
        line_keys=line_keys(texts, [row.cut_from for row in kept]),
    )


def _cleaned(record: Record | QuickSession, cleaner: Cleaner, copying: bool) -> Iterator[_Kept]:
    if isinstance(record, QuickSession):
        texts = record.texts
        if cleaner.leaves_alone(record.id, record.roles, texts):
            yield _Kept(cleaned_line(record), "\1".join(texts), len(record.labellings), None)
            return
        record = record.in_full()
    earlier = len(cleaner.kept)
    cleaner.add(record.model_copy(deep=True) if copying else record)
    for kept in cleaner.kept[earlier:]:
        labellings = len(kept.annotations) + bool(kept.gold)
        yield _Kept(dump_record(kept), whole_text(kept), labellings, meta.CUT_FROM.get(kept))


def _copies(prints: Fingerprints, spool: Spool, labellings: list[int], settings: CleanSettings) -> dict[int, Copy]:
    """The duplicates to drop. Of each set, the one with the most labellings stays, or else the first."""
    order = sorted(range(len(spool)), key=lambda number: -labellings[number])
    copies = {copy.copy: copy for copy in find_copies(prints, spool.record, order, similarity=settings.similarity)}
    if labelled := sum(labellings[number] > 0 for number in copies):
        log.warning("labelled records were dropped as duplicates (%d); --rejects saves them", labelled)
    return copies


def _reject(copies: dict[int, Copy], spool: Spool, file: BinaryIO) -> None:
    for number, copy in sorted(copies.items()):
        record = spool.record(number)
        why = {"reason": _reason(copy), "of": spool.record(copy.original).id}
        file.write(dump_record(meta.REJECTED.added_to(record, why)))


def _reason(copy: Copy) -> str:
    return "duplicate" if copy.exact else "near_duplicate"
