"""Scoring a user's own predictions and functions."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qads.baselines import evaluate, predict, write_predictions
from qads.dataset import Workers, write_pairs, write_records
from qads.schemas import DataError, Labelling, Post
from tests.builders import labelling, session

GOLD = [session("PPDD", "Q Q A1 A0", id="=a"), session("PDD", "Q A0 O", id="7"), session("PD", "O O", id="none")]
SCORES = {("=a", 0, 2): 0.6, ("=a", 1, 2): 0.9, ("=a", 0, 3): 0.5, ("=a", 1, 3): 0.1, ("7", 0, 1): 1, ("7", 0, 2): 0.51}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def pair_rows(scores=SCORES):
    return [{"session": id, "question": q, "candidate": c, "score": score} for (id, q, c), score in scores.items()]


def scores_of(path, records=GOLD):
    [result] = evaluate(records, predictions=path).results
    return result.questions, result.scores["precision"], result.scores["recall"], result.unlabelled


def test_scored_rows_of_build_pairs_are_decoded_as_in_the_paper():
    write_pairs(GOLD, "pairs.csv")
    frame = pd.read_csv("pairs.csv", dtype={"session": str})
    with pytest.raises(DataError, match="`label` is the gold"):
        scores_of("pairs.csv")
    frame["Score"] = [SCORES[row.session.lstrip("'"), row.question, row.candidate] for row in frame.itertuples()]
    frame.to_csv("a.csv")
    frame.sample(frac=1, random_state=0).to_csv("b.csv", sep=";", decimal=",", quoting=csv.QUOTE_ALL)
    frame.to_parquet("a.parquet")
    Path("a.json").write_text(json.dumps(pair_rows(), indent=2))
    for name in "a.csv", "b.csv", "a.parquet", "a.json", write_lines("a.jsonl", pair_rows()):
        assert scores_of(name) == ("gold", 2 / 3, 2 / 3, 0)


@pytest.mark.parametrize("fault", [{("7", 0, 1): 2.5}, {("7", 0, 1): None}, {("7", 1, 2): 0.9}, {("7", 0, "x"): 0.9}])
def test_a_bad_row_makes_its_session_wrong(fault, caplog):
    assert scores_of(write_lines("a.jsonl", pair_rows(SCORES | fault))) == ("gold", 1, 1 / 3, 1)
    assert "invalid prediction for 7" in caplog.text


def test_labellings_by_id_in_any_of_their_shapes():
    given = {"tags": ["Q", "O", "O", "A"], "links": [[3, 0]]}
    write_records([GOLD[0].model_copy(update={"prediction": Labelling(**given)}), GOLD[1]], "records.jsonl")
    pd.DataFrame([{"ID": "=a", **{key: json.dumps(value) for key, value in given.items()}}]).to_csv("table.csv")
    flat = write_lines("flat.jsonl", [{"id": "=a", **given}, {"id": "not scored", **given}])
    for name in "records.jsonl", "table.csv", flat, write_lines("nested.jsonl", [{"id": "=a", "prediction": given}]):
        assert scores_of(name) == ("detected", 1, 1 / 3, 2)


@pytest.mark.parametrize(
    "bad",
    [
        [],
        [{"tags": ["Q", "A"], "links": [[1, 0]]}],
        [{"tags": ["Q", "A", "X"], "links": [[1, 0]]}],
        [{"tags": ["Q", "A", "O"], "links": [[1, 0]]}] * 2,
        [{"prediction": "Q A0 O"}],
    ],
)
def test_a_missing_or_invalid_labelling_is_an_error_and_not_a_skipped_session(bad):
    rows = [{"id": "=a", "prediction": GOLD[0].gold.model_dump()}, *({"id": 7, **row} for row in bad)]
    report = evaluate(GOLD[:2], predictions=[write_lines("a.jsonl", rows)])
    [result] = report.results
    assert (report.records, result.scores["recall"], result.scores["question_accuracy"]) == (2, 2 / 3, 4 / 7)
    assert "1 of these 2 sessions; each counts as wrong" in report.warnings[0] and report.worst[0].id == "7"


def test_files_stand_in_the_baselines_tables_and_paired_tests(qads):
    write_records(GOLD, "gold.jsonl")
    write_records(predict(GOLD, "gdn"), "raw.jsonl")
    write_records(predict(GOLD, "gdn", use_gold=True), "given.jsonl")
    files = [f"--predictions={name}" for name in (write_lines("pairs.jsonl", pair_rows()), "raw.jsonl", "given.jsonl")]
    results = qads("evaluate", "gold.jsonl", "--model", "gdn", *files, "--json", "--html", "page.html").json["results"]
    assert [(each["model"], each["questions"], (each["comparison"] or {}).get("with")) for each in results] == [
        ("gdn", "gold", None),
        ("pairs.jsonl", "gold", "gdn"),
        ("given.jsonl", "gold", "gdn"),
        ("gdn", "detected", None),
        ("raw.jsonl", "detected", "gdn"),
    ]
    assert results[2]["comparison"]["difference"] == 0
    assert "Against pairs.jsonl" in qads("evaluate", "gold.jsonl", *files).stdout


def test_labellings_of_posts():
    gold = Labelling(tags=["C", "Q"], links=[(0, 1)])
    posts = [Post(id=id, clauses=["I walk.", "Is it far?"], gold=gold) for id in "ab"]
    [result] = evaluate(posts, predictions=write_lines("a.jsonl", [{"id": "a", **gold.model_dump()}])).results
    assert (result.scores["link_f1"], result.scores["total_completeness"]) == (2 / 3, 0.5)


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ([], "no predictions"),
        ([{"tags": []}], "names no record"),
        ([{"id": 1, "y": 2}], "found id, y"),
        ([[1]], "line 1"),
    ],
)
def test_a_file_of_something_else_is_an_error(rows, told):
    with pytest.raises(DataError, match=told):
        scores_of(write_lines("a.jsonl", rows))


def test_a_plain_function_is_a_matcher():
    def first_reply(session):
        return {"tags": ["Q", "A", *["O"] * (len(session.turns) - 2)], "links": np.array([[1, 0]])}

    assert [record.prediction and record.prediction.by for record in predict(GOLD, first_reply)] == [
        None,
        *["first_reply"] * 2,
    ]
    [result] = evaluate(GOLD, first_reply).results
    assert (result.scores["precision"], result.scores["recall"], result.unlabelled) == (1 / 2, 1 / 3, 1)
    counts = write_predictions(GOLD, "out.jsonl", lambda session: labelling("Q A0"), workers=Workers(jobs=2))
    assert (counts.written, counts.unlabelled) == (3, 2)
    assert evaluate(GOLD, lambda session: session.gold).results[0].scores["f1"] == 1
    assert GOLD[0].gold.by == "imported"
