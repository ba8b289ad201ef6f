import json

import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np

from qads.baselines import load_model, predict
from qads.baselines.matchers.neural.encoder.matcher import _draw
from qads.baselines.matchers.neural.from_fast import best_share
from qads.baselines.matchers.neural.inputs import NO_LINK, Dialogue
from tests.builders import session


def test_the_share_goes_to_whichever_is_right():
    truth, wrong = np.array([1.0, 0]), np.array([0.0, 1])
    assert (best_share(truth, wrong, truth), best_share(wrong, truth, truth)) == (0, 1)
    assert best_share(truth + 0.3, truth - 0.1, truth) in (0.7, 0.8)


def test_draws_of_the_questions_follow_their_probabilities():
    assert _draw(np.array([0, 0.01, 0.25, 0.5, 0.99, 1])).mean(0).tolist() == [0, 0, 0.25, 0.5, 1, 1]


def test_pieces_keep_the_links_within_them():
    whole = Dialogue.of(session("PDPDD", "Q A0 Q A0 A2"), [[1]] * 5)
    assert [each.answers.tolist() for each in whole.pieces(2)] == [[NO_LINK, 0], [NO_LINK] * 2, [NO_LINK]]
    assert whole.pieces(5)[0].answers.tolist() == whole.answers.tolist()


def test_a_combined_model_carries_its_own_fast_and_at_a_full_share_gives_its_links(qads, toy, toy_file, bert, tmp_path):
    folder = tmp_path / "combined"
    qads("train", "encoder", toy_file, "-o", folder, "--set", f"encoder={bert}", "--set", "epochs=1")
    report = qads("evaluate", toy_file, "--model", folder, "--json").json
    assert [each["f1"] > 0.9 for each in report["results"]] == [True, True]

    about = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(about | {"shares": {"questions": 1, "links": 1}}))
    ours, fast = ([*predict(toy[:9], load_model(each), use_gold=True)] for each in (folder, folder / "fast"))
    for one, other in zip(ours, fast):
        assert one.prediction.links == other.prediction.links
        assert one.prediction.scores == pytest.approx(other.prediction.scores, abs=0.0011)


def test_a_folder_that_is_no_encoder_is_named(qads, toy_file, tmp_path):
    failed = qads("train", "encoder", toy_file, "-o", tmp_path / "out", "--set", f"encoder={tmp_path}", status=1)
    assert f"cannot load the encoder {tmp_path}" in failed.stderr
