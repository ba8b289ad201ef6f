import pytest

from qads.baselines import evaluate, load_model, predict, train
from qads.baselines.matchers.rules import find_questions
from qads.schemas import UsageError
from tests.builders import labelling, session


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("gd1", [69.27, 40.27, 50.93]),
        ("gdn", [69.77, 68.53, 69.15]),
        ("gd1j", [69.43, 46.84, 55.94]),
        ("gdnj", [49.39, 82.67, 61.84]),
        ("distance", [71.85, 66.93, 69.31]),
    ],
)
def test_known_scores(dev_100, name, known):
    [result] = evaluate(dev_100, [name], gold_only=True).results
    assert [round(100 * result.scores[key], 2) for key in ("precision", "recall", "f1")] == known


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gd1", "Q A0 O O O Q O O"),
        ("gdn", "Q A0 A0 O O Q O O"),
        ("gd1j", "Q A0 O O O Q O A5"),
        ("gdnj", "Q A0 A0 O A0 Q O A5"),
    ],
)
def test_the_walks(name, expected):
    [record] = predict([session("PDDPDPPD", "Q O O O O Q O O")], name, use_gold=True)
    assert record.prediction == labelling(expected, name)


def test_the_bundled_distance_weights_are_those_of_train_700(train_700):
    assert train("distance", train_700)._logits == pytest.approx(load_model("distance")._logits, abs=0.01)


def test_distance_learns_the_distances_of_its_data():
    late = [session("PDDD", "Q O O A0", id=f"s{i}") for i in range(5)]
    [record] = predict(late[:1], train("distance", late), use_gold=True)
    assert record.prediction.links == [(3, 0)]


def test_the_question_rule():
    texts = ["Is it here?", "疼 不 疼", "多久能到", "没什么问题", "好的"]
    assert find_questions(session("PDPDP", texts=texts), False) == [True, True, True, False, False]


def test_a_rule_cannot_be_trained():
    with pytest.raises(UsageError, match="nothing to learn"):
        train("gd1", [session("PD", "Q A0")])
