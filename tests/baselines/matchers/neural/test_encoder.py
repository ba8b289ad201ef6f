import json

import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qads.baselines import load_model, predict
from qads.baselines.matchers.neural.encoder.matcher import _sample_questions
from qads.baselines.matchers.neural.from_fast import best_weight
from qads.baselines.matchers.neural.inputs import NO_LINK, Dialogue
from qads.dataset import write_records
from qads.schemas.rules import candidate_pairs
from tests.builders import session, sessions


def test_the_weight_goes_to_whichever_is_right():
    truth, wrong = np.array([1.0, 0]), np.array([0.0, 1])
    assert (best_weight(truth, wrong, truth), best_weight(wrong, truth, truth)) == (0, 1)
    assert best_weight(truth + 0.3, truth - 0.1, truth) in (0.7, 0.8)


def test_samples_of_the_questions_follow_their_probabilities():
    assert _sample_questions(np.array([0, 0.01, 0.25, 0.5, 0.99, 1])).mean(0).tolist() == [0, 0, 0.25, 0.5, 1, 1]


@given(sessions(), st.integers(1, 12))
def test_the_pairs_are_the_candidate_pairs_within_the_greatest_distance(record, max_distance):
    dialogue = Dialogue.of(record, [[1]] * len(record.turns))
    questions, candidates = dialogue.pairs(max_distance)
    plain = candidate_pairs(record.roles, dialogue.is_question)
    assert sorted(zip(candidates, questions)) == [pair for pair in plain if pair[0] - pair[1] <= max_distance]


def test_chunks_keep_the_links_within_them():
    whole = Dialogue.of(session("PDPDD", "Q A0 Q A0 A2"), [[1]] * 5)
    assert [chunk.answers.tolist() for chunk in whole.chunks(2)] == [[NO_LINK, 0], [NO_LINK] * 2, [NO_LINK]]
    assert whole.chunks(5)[0].answers.tolist() == whole.answers.tolist()


def test_the_network_alone_learns_links_that_only_the_words_can_tell(qads, toy, bert, tmp_path):
    held_out = [record.texts for record in toy[50:]]
    write_records([record for record in toy if record.texts not in held_out], tmp_path / "train.jsonl")
    write_records(toy[50:], tmp_path / "dev.jsonl")
    options = f"encoder={bert}", "combine=false", "layers=1", "dropout=0.1", "epochs=3", "learning_rate=0.0005"
    qads("train", "encoder", tmp_path / "train.jsonl", "-o", tmp_path / "model", *(f"--set={o}" for o in options))

    report = qads("evaluate", tmp_path / "dev.jsonl", "--model", f"{tmp_path / 'model'},gdn", "--json").json

    network, rule = (result["f1"] for result in report["results"] if result["questions"] == "detected")
    assert network > 0.9 and rule < 0.6
    assert not report["warnings"] and not (tmp_path / "model/fast").exists()


def test_an_ensemble_carries_its_own_fast_and_at_full_weight_gives_its_links(qads, toy, toy_file, bert, tmp_path):
    folder = tmp_path / "combined"
    qads("train", "encoder", toy_file, "-o", folder, "--set", f"encoder={bert}", "--set", "epochs=1")
    about = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(about | {"shares": {"questions": 1, "links": 1}}))
    ours, fast = ([*predict(toy[:9], load_model(path), use_gold=True)] for path in (folder, folder / "fast"))
    for one, other in zip(ours, fast):
        assert one.prediction.links == other.prediction.links
        assert one.prediction.scores == pytest.approx(other.prediction.scores, abs=0.0011)


def test_a_folder_that_is_no_encoder_is_named(qads, toy_file, tmp_path):
    failed = qads("train", "encoder", toy_file, "-o", tmp_path / "out", "--set", f"encoder={tmp_path}", status=1)
    assert f"cannot load the encoder {tmp_path}" in failed.stderr
