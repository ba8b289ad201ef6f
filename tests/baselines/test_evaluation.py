import pytest

from qads.baselines import evaluate, predict
from qads.dataset import write_records
from qads.schemas import DataError, Labelling, Post
from tests.builders import labelling, session


def test_a_stored_prediction_is_scored_and_the_rest_counted(qads, tmp_path):
    scored = session("PDD", "Q A0 A0").model_copy(update={"prediction": labelling("Q A0 O", "mine")})
    write_records([scored, session("PD", "Q A0", id="s2"), session("PD", id="s3")], tmp_path / "in.jsonl")
    report = qads("evaluate", tmp_path / "in.jsonl", "--json").json
    [result] = report["results"]
    assert (report["records"], report["left_out"], result["model"]) == (1, 2, "mine")
    assert (result["precision"], result["recall"], result["recall_at_5+"]) == (1, 0.5, None)


def test_a_missed_duplicate_puts_a_post_among_the_worst():
    gold, prediction = Labelling(tags=["Q", "Q"], duplicates=[(1, 0)]), Labelling(tags=["Q", "Q"], duplicates=[])
    post = Post(id="p", clauses=["Is it safe?", "Is that safe?"], gold=gold, prediction=prediction)
    assert evaluate([post]).worst == [post]


def test_the_paired_test_tells_a_real_gap_from_none(dev_100):
    first, near, far = evaluate(dev_100, ["distance", "gdn", "gd1"], gold_only=True).results
    assert first.intervals["f1"][0] < first.scores["f1"] < first.intervals["f1"][1]
    assert near.comparison["p"] > 0.5
    assert far.comparison["p"] < 0.01
    assert far.comparison["interval"][1] < 0
    # Pairing cancels how hard the sessions are, so the gap is known more closely than either score.
    low, high = near.comparison["interval"]
    assert high - low < first.intervals["f1"][1] - first.intervals["f1"][0]


def test_whole_sessions_are_resampled():
    records = [
        session("PD" * 50, " ".join(f"Q A{i}" for i in range(0, 100, 2))),
        session("PD" * 50, "Q O " * 50, id="s2"),
    ]
    assert evaluate(records, ["gd1"], gold_only=True).results[0].intervals["precision"] == [0, 1]


def test_tables_and_page(qads, tmp_path):
    write_records([session("PDD", "Q O A0", texts=["when?", "<b>wait</b>", "noon"])], tmp_path / "in.jsonl")
    printed = qads("evaluate", tmp_path / "in.jsonl", "--model", "gd1,gdn", "--html", tmp_path / "page.html").stdout
    for title in "Links, with gold questions", "Recall by distance, from raw text", "Against gd1":
        assert title in printed
    assert "&lt;b&gt;wait" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_scoring_a_model_on_what_it_learned_warns(train_700, dev_100):
    assert "fast learned from 3 of these 5" in evaluate(train_700[:3] + dev_100[:2], ["fast", "gd1"]).warnings[0]
    assert "distance learned from 3" in evaluate(predict(train_700[:3], "distance")).warnings[0]
    assert not evaluate(dev_100[:5], ["fast"]).warnings


def test_nothing_to_score_and_the_wrong_kind_are_errors():
    with pytest.raises(DataError, match="name models with --model"):
        evaluate([session("PD", "Q A0")])
    with pytest.raises(DataError, match="gd1 is scored on sessions"):
        evaluate([Post(id="p", clauses=["why?"], gold=labelling("Q"))], ["gd1"])
