"""Train, dev and test, with nothing on two sides that belongs on one."""

import hashlib
import logging
import math
import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qads.dataset.duplicates.clusters import Clusters, duplicate_clusters
from qads.dataset.duplicates.minhash import Fingerprints, fingerprints, whole_text
from qads.dataset.io.output import PathLike, output_file, output_folder
from qads.dataset.io.spool import Spool, spooling
from qads.dataset.parallel.map_batches import map_batches
from qads.dataset.readers.corpus import as_records
from qads.dataset.splits.manifest import MANIFEST, SPLITS, Manifest, read_earlier
from qads.dataset.splits.placement import Group, apportion, place
from qads.dataset.splits.report import SplitReport, written_ratio
from qads.schemas import meta
from qads.schemas.errors import DataError, UsageError
from qads.schemas.parsing import dump_record
from qads.schemas.records import Labelling, Record

log = logging.getLogger(__name__)

_PLACEHOLDER = re.compile(r"\[[A-Z_]+\]")


class _Key(NamedTuple):
    id: str
    assisted: bool
    model_labelled: bool
    group: str | None
    thread: str | None


def model_labelled(record: Record) -> bool:
    """Whether its labels are a model's: its gold, or else all its annotations, or else an LLM's prediction."""
    if record.gold and is_by_model(record.gold):
        return True
    if record.annotations and not meta.REVIEW.get(record.gold):
        return all(map(is_by_model, record.annotations))
    return not record.gold and record.prediction is not None and is_by_model(record.prediction)


def is_by_model(labelling: Labelling) -> bool:
    return labelling.by.lower().startswith("llm:") or bool(meta.MODEL_LABELLED.get(labelling))


def model_assisted(record: Record) -> bool:
    """Whether a model chose the record for labelling or pre-filled a labelling of it, which biases its scores."""
    labellings = filter(None, [*record.annotations, record.gold])
    return bool(meta.SELECTED_BY.get(record)) or any(map(meta.SUGGESTION.get, labellings))


def write_splits(
    records: Iterable[Record],
    folder: PathLike,
    *,
    ratio: Sequence[float] = (7, 1, 2),
    seed: int = 0,
    keep: PathLike | None = None,
    group_by: str | None = None,
) -> SplitReport:
    """Write `train.jsonl`, `dev.jsonl`, `test.jsonl` and `manifest.json`, the same whatever the records' order.

    Near duplicates stay on one side, as do records with the same value of the `meta` field `group_by`.
    Records of the split in the folder `keep` stay where they were.
    """
    if len(ratio) != len(SPLITS) or not all(0 <= part < math.inf for part in ratio) or not any(ratio):
        raise UsageError(f"the ratio is three numbers, none negative, as in 7:1:2, not {written_ratio(ratio)}")
    ratio = [int(part) if part == int(part) else float(part) for part in ratio]
    records, seed = as_records(records), operator.index(seed)
    if Path(folder, "data").is_dir() and Path(folder, "report.html").is_file() and Path(folder, MANIFEST).is_file():
        raise UsageError(
            f"{folder} is a built dataset, whose pairs and Parquet files would keep the old split; "
            "run `qads build` again, or choose another folder"
        )
    with output_folder(folder) as staging, spooling() as spool:
        before, earlier = (Manifest(ids={}), {}) if keep is None else read_earlier(keep)
        if before.ratio and apportion(1000, before.ratio) != apportion(1000, ratio):
            log.warning("%s was split %s, and this split aims at %s", keep, *map(written_ratio, (before.ratio, ratio)))
        group_by = group_by.removeprefix("meta.") if group_by else before.group_by
        keys, prints = _spool_records(records, spool, group_by)
        order = sorted(range(len(keys)), key=lambda number: keys[number].id)
        clusters = duplicate_clusters(prints, spool.record, order)
        cluster_sizes = [len(cluster) for cluster in clusters.joined()]
        places = _places(keys, _groups(keys, order, clusters), earlier, ratio, seed)
        members = {name: [n for n in order if places[n] == split] for split, name in enumerate(SPLITS)}
        absent = sorted(earlier.keys() - {key.id for key in keys})
        by_model = {name: [keys[n].id for n in members[name] if keys[n].model_labelled] for name in SPLITS}
        manifest = Manifest(
            seed=seed,
            ratio=ratio,
            group_by=group_by,
            sha256={f"{name}.jsonl": _write(map(spool.line, members[name]), staging, name) for name in SPLITS},
            ids={name: [keys[n].id for n in members[name]] for name in SPLITS},
            absent={name: [id for id in absent if earlier[id] == split] for split, name in enumerate(SPLITS)},
            model_labelled=by_model,
        )
        with output_file(staging / MANIFEST) as file:
            file.write(manifest.model_dump_json(indent=1).encode() + b"\n")
    if absent:
        log.warning("%d records of %s are not in the input, such as %s", len(absent), keep, absent[0])
    sizes = [len(members[name]) for name in SPLITS]
    largest = max(cluster_sizes, default=1)
    _warn_of_sizes(sizes, apportion(len(keys), ratio), largest, bool(earlier))
    return SplitReport(
        sizes=dict(zip(SPLITS, sizes)),
        assisted={name: sum(keys[n].assisted or keys[n].model_labelled for n in members[name]) for name in SPLITS},
        kept={name: sum(keys[n].id in earlier for n in members[name]) for name in SPLITS},
        model_labelled={name: len(ids) for name, ids in by_model.items()},
        duplicates=sum(cluster_sizes) - len(cluster_sizes),
        largest_cluster=largest,
        ratio=ratio,
        seed=seed,
        group_by=group_by,
    )


def _warn_of_sizes(sizes: list[int], wanted: list[int], largest_cluster: int, keeping: bool) -> None:
    if largest_cluster > max(wanted):
        log.warning(
            "no clean split of %s exists: %s of the %s records are one chain of near duplicates, as templated chats "
            "are. They stay on one side, so the sizes are %s; `qads clean` drops near duplicates",
            *(written_ratio(wanted), f"{largest_cluster:,}", f"{sum(sizes):,}", written_ratio(sizes)),
        )
    elif sizes != wanted:
        cause = "duplicates and groups stay whole" + (", and earlier records in place" if keeping else "")
        log.warning("the sizes are %s rather than %s, since %s", written_ratio(sizes), written_ratio(wanted), cause)


def _spool_records(records: Iterable[Record], spool: Spool, group_by: str | None) -> tuple[list[_Key], Fingerprints]:
    keys: list[_Key] = []
    prints = []
    for lines, batch_keys, batch_prints in map_batches(partial(_index_batch, group_by), records, doing="Splitting"):
        spool.extend(lines)
        keys += batch_keys
        prints.append(batch_prints)
    if not keys:
        raise DataError("there are no records to split")
    if repeated := [id for id, count in Counter(key.id for key in keys).items() if count > 1]:
        raise DataError(f"the id {repeated[0]} is repeated; give each record its own id")
    if group_by and (without := sum(key.group is None for key in keys)):
        if without == len(keys):
            fields = ", ".join(spool.record(0).meta) or "none"
            raise DataError(f"no record has meta.{group_by} to group by; the first record's meta fields: {fields}")
        log.warning("%d records have no meta.%s, and are in no group", without, group_by)
    return keys, np.concatenate(prints)


def _index_batch(group_by: str | None, batch: list[Record]) -> tuple[list[bytes], list[_Key], Fingerprints]:
    keys = [
        _Key(
            record.id,
            model_assisted(record),
            model_labelled(record),
            _field(record, group_by),
            meta.CUT_FROM.get(record),
        )
        for record in batch
    ]
    return [dump_record(record) for record in batch], keys, fingerprints(list(map(whole_text, batch)))


def _field(record: Record, name: str | None) -> str | None:
    value = record.meta.get(name) if name else None
    # All masked phone numbers look alike, and are not one customer.
    return None if value in (None, "") or _PLACEHOLDER.fullmatch(str(value)) else str(value)


def _groups(keys: list[_Key], order: list[int], clusters: Clusters) -> list[list[int]]:
    """The clusters of duplicates, joined further by the user's field and by the thread that `clean` cut them from."""
    firsts: dict[tuple[int, str], int] = {}
    for number in order:
        for kind, value in enumerate((keys[number].group, keys[number].thread)):
            if value is not None:
                clusters.union(number, firsts.setdefault((kind, value), number))
    groups: dict[int, list[int]] = {}
    for number in order:
        groups.setdefault(int(clusters.labels[number]), []).append(number)
    return list(groups.values())


def _places(
    keys: list[_Key], groups: list[list[int]], earlier: dict[str, int], ratio: Sequence[float], seed: int
) -> dict[int, int]:
    places: dict[int, int] = {}
    free = []
    for group in groups:
        sides = {earlier[keys[n].id]: keys[n].id for n in group if keys[n].id in earlier}
        if len(sides) > 1:
            where = " and ".join(f"{id} in {SPLITS[split]}" for split, id in sorted(sides.items()))
            advice = "split without --keep to mend it"
            log.warning("%s belong together, in a group of %d, but stay where they were; %s", where, len(group), advice)
        if sides:
            places |= {n: earlier.get(keys[n].id, min(sides)) for n in group}
        else:
            free.append(group)
    filled = Counter(places.values())
    ranks = (hashlib.blake2b(f"{seed} {keys[group[0]].id}".encode(), digest_size=8).digest() for group in free)
    # People's labels are saved for test, if there are any.
    by_people = not all(key.model_labelled for key in keys)
    train_first = [key.assisted or (by_people and key.model_labelled) for key in keys]
    unplaced = [Group(len(group), sum(train_first[n] for n in group), rank) for group, rank in zip(free, ranks)]
    splits = place(unplaced, [filled[split] for split in range(len(SPLITS))], ratio, seed)
    return places | {n: split for group, split in zip(free, splits) for n in group}


def _write(lines: Iterable[bytes], folder: Path, name: str) -> str:
    checksum = hashlib.sha256()
    with output_file(folder / f"{name}.jsonl") as file:
        for line in lines:
            file.write(line)
            checksum.update(line)
    return checksum.hexdigest()
