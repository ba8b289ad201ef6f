"""The `manifest.json` beside a split: how it was made, and where each record went."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from qads.dataset.io.input import read_stored
from qads.dataset.io.output import PathLike
from qads.dataset.io.replacing import restore_folder
from qads.dataset.readers.corpus import read_records
from qads.schemas.errors import DataError

SplitName = Literal["train", "dev", "test"]
SPLITS: tuple[SplitName, ...] = ("train", "dev", "test")
MANIFEST = "manifest.json"


class Manifest(BaseModel):
    """`absent` holds records of earlier splits that the corpus has lost, so that they return to the same side.

    `model_labelled` holds those of `ids` that no person labelled, and is written only if there are any.
    """

    format: int = 1
    seed: int | None = None
    ratio: list[int | float] | None = None
    group_by: str | None = None
    sha256: dict[str, str] = Field(default_factory=dict)
    ids: dict[SplitName, list[str]]
    absent: dict[SplitName, list[str]] = Field(default_factory=dict)
    model_labelled: dict[SplitName, list[str]] = Field(
        default_factory=dict, exclude_if=lambda ids: not any(ids.values())
    )


def read_earlier(folder: PathLike) -> tuple[Manifest, dict[str, int]]:
    """The manifest of an earlier split, and the number of each id's split.

    The record files have the last word, so that a split made elsewhere, or changed by hand, is kept too.
    """
    restore_folder(Path(folder))
    path = Path(folder) / MANIFEST
    files = {split: file for split, name in enumerate(SPLITS) if (file := Path(folder) / f"{name}.jsonl").is_file()}
    if not files and not path.is_file():
        raise DataError(f"--keep {folder}: no earlier split is there; name a folder that `qads split` wrote")
    misfit = "is not the manifest of a split; remove it to go by the files beside it"
    manifest = read_stored(path, Manifest, misfit) if path.is_file() else Manifest(ids={})
    places = {id: SPLITS.index(name) for part in (manifest.absent, manifest.ids) for name in part for id in part[name]}
    found: dict[str, int] = {}
    for split, file in files.items():
        for record in read_records(file):
            if (other := found.setdefault(record.id, split)) != split:
                raise DataError(f"--keep {folder}: record {record.id} is in both {SPLITS[other]} and {SPLITS[split]}")
    return manifest, places | found
