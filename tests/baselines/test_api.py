"""The functions of qads.baselines, given what Python users have at hand, and models that are damaged."""

import json
import random

import numpy as np
import pytest

from qads.baselines import Training, evaluate, load_model, predict, train, write_predictions
from qads.dataset import ReadOptions, read_records, write_records
from qads.schemas import DataError, UsageError
from tests.builders import session

RECORDS = [session("PD", "Q A0", id=f"s{n}", texts=[f"Is {n} in stock?", "Yes"]) for n in range(600)]


@pytest.mark.parametrize("skip_invalid", [False, True])
def test_a_corpus_can_be_read_beside_its_predictions(tmp_path, skip_invalid):
    write_records(RECORDS, tmp_path / "in.jsonl")
    corpus = read_records(tmp_path / "in.jsonl", ReadOptions(skip_invalid=skip_invalid))
    assert [(a.id, b.id) for a, b in zip(corpus, predict(corpus, "gdn"))] == [(each.id, each.id) for each in RECORDS]
    assert corpus.skipped == 0


def test_a_path_one_record_or_dicts_stand_for_records(tmp_path):
    record, path = RECORDS[0], tmp_path / "in.jsonl"
    write_records(RECORDS[:1], path)
    for given in path, str(path), record, record.model_dump(), [record.model_dump()]:
        assert [each.prediction.links for each in predict(given, "gdn")] == [[(1, 0)]]
        assert write_predictions(given, tmp_path / "out.jsonl", "gdn").written == 1
        assert evaluate(given, ["gdn"]).records == 1
        assert train("distance", given, dev=given).has_learned(record)


def test_one_model_needs_no_list():
    for model in "gdn", load_model("gdn"):
        assert [result.model for result in evaluate(RECORDS[:2], model).results] == ["gdn", "gdn"]
    with pytest.raises(UsageError, match="expected a model"):
        evaluate(RECORDS[:2], 5)


def test_a_seed_may_be_numpys():
    report = evaluate(RECORDS[:3], "gdn", seed=np.int64(3))
    assert json.dumps(report.to_json()) == json.dumps(evaluate(RECORDS[:3], "gdn", seed=3).to_json())
    training = Training(seed=np.uint32(3), options={"epochs": np.int64(2)})
    assert json.dumps([training.seed, training.options]) == '[3, {"epochs": 2}]'
    for seed in -1, 1.5, None:
        with pytest.raises(UsageError, match="whole number"):
            Training(seed=seed)


def test_damaged_bytes_in_the_weights_are_named(tmp_path):
    load_model("mqs").save(tmp_path)
    whole, draw = (tmp_path / "weights.npz").read_bytes(), random.Random(0)
    starts = [draw.randrange(100, len(whole) // 2) for _ in range(30)]
    for damaged in b"", whole[:500], *(whole[:at] + draw.randbytes(150) + whole[at + 150 :] for at in starts):
        (tmp_path / "weights.npz").write_bytes(damaged)
        with pytest.raises(DataError, match="is damaged"):
            load_model(tmp_path)


@pytest.mark.parametrize("change", [{"kind": []}, {"kind": {}}, {"kind": "later"}, {"learned": 1}, {"format": "1"}])
def test_a_wrong_value_in_model_json_is_named(tmp_path, change):
    load_model("distance").save(tmp_path)
    about = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(about | change))
    with pytest.raises(DataError, match=r"damaged|does not know|not a model"):
        load_model(tmp_path)
