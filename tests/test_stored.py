"""Files in each stored format still open whole. They stand for users' files, so they are never made again."""

import json
import shutil
from pathlib import Path

import pytest

from qads.baselines import load_model, predict
from qads.dataset import read_records, write_records, write_splits

STORED = Path(__file__).with_name("format-1")


def assert_labels_as_stored(folder):
    records = list(read_records(STORED / f"{folder.name}.jsonl"))
    for then, now in zip(records, predict(records, load_model(folder)), strict=True):
        assert now.prediction.model_dump(exclude={"scores"}) == then.prediction.model_dump(exclude={"scores"})
        assert getattr(now, "segments", None) == getattr(then, "segments", None)
        assert now.prediction.scores == pytest.approx(then.prediction.scores, abs=0.0011)


@pytest.mark.parametrize("kind", ["fast", "distance", "segmenter", "cps"])
def test_a_model_labels_as_it_did(kind):
    assert_labels_as_stored(STORED / "models" / kind)


@pytest.mark.parametrize("kind", ["hdm", "rpn", "encoder"])
def test_a_neural_model_labels_raw_text_as_it_did(kind, tmp_path):
    """The networks have a fixed size, so their weights were rounded before they were saved, and the folders zipped."""
    pytest.importorskip("torch", reason="the neural extra is not installed")
    shutil.unpack_archive(STORED / "models" / f"{kind}.zip", tmp_path / kind)
    assert_labels_as_stored(tmp_path / kind)


@pytest.mark.parametrize("name", ["fast.jsonl", "segmenter.jsonl"])
def test_records_lose_nothing(name, tmp_path):
    write_records(read_records(STORED / name), tmp_path / name)
    then, now = ([*map(json.loads, (folder / name).read_bytes().splitlines())] for folder in (STORED, tmp_path))
    assert now == then


def test_a_split_is_kept(tmp_path):
    records = [record for file in STORED.glob("split/*.jsonl") for record in read_records(file)]
    write_splits(records, tmp_path, keep=STORED / "split")
    for name, ids in json.loads((STORED / "split/manifest.json").read_bytes())["ids"].items():
        assert [record.id for record in read_records(tmp_path / f"{name}.jsonl")] == ids


@pytest.mark.parametrize("kind", ["distance", "segmenter"])
def test_a_label_studio_task_gives_the_labels_that_were_pressed(kind):
    [record], then = read_records(STORED / f"{kind}.export.json"), next(iter(read_records(STORED / f"{kind}.jsonl")))
    [pressed], fields = record.annotations, {"tags", "links", "duplicates"}
    assert record.texts == then.texts
    assert pressed.model_dump(include=fields) == then.prediction.model_dump(include=fields)
