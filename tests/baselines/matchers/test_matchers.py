"""What holds for every bundled matcher."""

import json
import shutil
from functools import cache

import pytest
from hypothesis import given, settings

from qads.baselines import load_model, predict
from qads.baselines.model import BUNDLED
from qads.dataset import read_records, write_records
from qads.schemas import DataError, Post
from tests.builders import session, sessions

MATCHERS = ["fast", "distance", "gd1", "gdn", "gd1j", "gdnj"]
model_named = cache(load_model)


@pytest.mark.parametrize("name", MATCHERS)
@settings(max_examples=25)
@given(record=sessions())
def test_a_prediction_is_valid_and_keeps_gold_questions(name, record):
    for use_gold in False, True:
        [predicted] = predict([record], model_named(name), use_gold=use_gold)
        assert not list(record.faults(predicted.prediction))
        assert predicted.model_copy(update={"prediction": None}) == record
    assert [tag == "Q" for tag in predicted.prediction.tags] == [tag == "Q" for tag in record.gold.tags]


@pytest.mark.parametrize("name", MATCHERS)
@pytest.mark.parametrize(
    "record",
    [
        session("P", texts=[""]),
        session("PPP", texts=["在吗?", "在吗?", " "]),
        session("PD", texts=["\x00\x02\x03", "🙂" * 20_000]),
        session("PD" * 1000, texts=["多少钱?", "十元"] * 1000),
    ],
    ids=["empty", "one role", "odd characters", "2,000 turns"],
)
def test_edge_cases(name, record):
    [predicted] = predict([record], model_named(name))
    assert not list(record.faults(predicted.prediction))


def test_match_writes_predictions_over_its_own_input(qads, tmp_path):
    path = tmp_path / "chats.jsonl"
    write_records([session("PD", texts=["这个多少钱？", "二十元"])], path)
    qads("match", path, "-o", path)
    [record] = read_records(path)
    assert (record.prediction.by, record.prediction.links) == ("fast", [(1, 0)])


@pytest.mark.parametrize(
    ("record", "options", "status", "message"),
    [
        (session("PD"), ["--gold-questions"], 1, "s1 has no complete gold"),
        (Post(id="p", title="t"), [], 1, "p is a post"),
        (session("PD"), ["--model", "fats"], 2, "neither a model's folder nor one of fast"),
        (session("PD"), ["--model", "nss"], 2, "nss is a model of posts"),
        (session("PD"), ["--device", "cuda"], 2, "runs on the CPU"),
    ],
)
def test_match_names_what_is_wrong(qads, tmp_path, record, options, status, message):
    write_records([record], tmp_path / "in.jsonl")
    assert message in qads("match", tmp_path / "in.jsonl", "-o", tmp_path / "out", *options, status=status).stderr
    assert not (tmp_path / "out").exists()


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    folder = shutil.copytree(BUNDLED / "fast", tmp_path / "model")
    (folder / "weights.npz").write_bytes((folder / "weights.npz").read_bytes()[:1000])
    with pytest.raises(DataError, match="damaged"):
        load_model(folder)
    (folder / "model.json").write_text(json.dumps({"format": 99, "kind": "fast"}))
    with pytest.raises(DataError, match="newer"):
        load_model(folder)
    with pytest.raises(DataError, match="not a model"):
        load_model(tmp_path)
