import json
from functools import partial

import openpyxl
import pandas as pd
import pytest

from qads.dataset import read_records, write_records
from qads.exports.formats.registry import export
from qads.schemas import DataError, UsageError
from tests.builders import labelling, session

TEXTS = ["能吃蛋黄吗", "几个月了", "四个月", "太早了", "=再等等", "好吗"]
LABELS = "Q Q A1 A0 A0 Q"


@pytest.fixture
def predicted():
    record = session("PDPDDP", texts=TEXTS)
    record.prediction = labelling(LABELS, "fast").model_copy(update={"scores": [0.9, 0.6, 0.95, 0.8, 0.5, 0.9]})
    return record


def rows(folder, records, **options):
    tally = export(records, folder / "qa.jsonl", to="qa", **options)
    return [json.loads(line) for line in (folder / "qa.jsonl").read_bytes().splitlines()], +tally.dropped


def test_answers_are_joined_in_order(tmp_path, predicted):
    predicted.prediction.links.reverse()
    found, dropped = rows(tmp_path, [predicted])
    assert found[0] == {
        "session": "s1",
        "question": "能吃蛋黄吗",
        "answer": "太早了\n=再等等",
        "asker": "P",
        "question_turn": 0,
        "answer_turns": [3, 4],
        "source": "prediction",
        "score": 0.5,
    }
    assert (len(found), dropped) == (2, {"unanswered questions": 1})


def test_gold_comes_first_and_passes_any_score(tmp_path, predicted):
    predicted.gold = labelling("Q O O A0 O O")
    [row], _ = rows(tmp_path, [predicted], min_score=1)
    assert (row["answer"], row["source"], row["score"]) == ("太早了", "gold", None)


@pytest.mark.parametrize(
    ("options", "answers", "dropped"),
    [
        (
            {"min_score": 0.7},
            ["太早了"],
            {"answers under the score": 1, "questions under the score": 1, "unanswered questions": 1},
        ),
        ({"asker": "D"}, ["四个月"], {"questions of other roles": 2}),
        ({"keep_unanswered": True}, ["太早了\n=再等等", "四个月", ""], {}),
    ],
)
def test_options(tmp_path, predicted, options, answers, dropped):
    found, counted = rows(tmp_path, [predicted], **options)
    assert ([row["answer"] for row in found], counted) == (answers, dropped)


def test_a_prediction_without_scores_is_kept_with_a_warning(tmp_path, predicted, caplog):
    predicted.prediction.scores = None
    assert len(rows(tmp_path, [predicted], min_score=0.9)[0]) == 2
    assert "no scores" in caplog.text


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_tables_open_in_pandas(tmp_path, predicted, kind):
    export([predicted], tmp_path / f"qa.{kind}", to="qa")
    read = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="openpyxl"), "parquet": pd.read_parquet}
    table = read[kind](tmp_path / f"qa.{kind}")
    assert table.question.tolist() == TEXTS[:2]
    assert table.score.tolist() == [0.5, 0.6]


def test_a_formula_stays_text_in_a_workbook(tmp_path):
    export([session("PD", "Q A0", texts=["=1+1", "2"])], tmp_path / "qa.xlsx", to="qa")
    sheet = openpyxl.load_workbook(tmp_path / "qa.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][1:3]] == [("=1+1", "s"), ("2", "s")]


@pytest.mark.parametrize(
    ("name", "gold", "options", "error", "message"),
    [
        ("qa.jsonl", "Q A0", {"asker": "patient"}, DataError, "one of P, D"),
        ("qa.parquet", None, {}, DataError, "qads match"),
        ("qa.csv", "Q A0", {"meta": "product"}, DataError, "no record has the field product"),
        ("qa.docx", "Q A0", {}, UsageError, ".csv"),
        ("qa.jsonl", "Q A0", {"history": False}, UsageError, "no use for --no-history"),
    ],
)
def test_a_refusal_leaves_no_file(tmp_path, name, gold, options, error, message):
    with pytest.raises(error, match=message):
        export([session("PD", gold)], tmp_path / name, to="qa", **options)
    assert not list(tmp_path.iterdir())


def test_the_command_says_what_it_left_out(qads, tmp_path, predicted):
    write_records([predicted], tmp_path / "in.jsonl")
    result = qads("export", tmp_path / "in.jsonl", "--to", "qa", "--asker", "P", "--min-score", 0.7)
    assert json.loads(result.stdout)["answer"] == "太早了"
    assert "1 answer under the score" in result.stderr


@pytest.mark.parametrize("from_file", [False, True])
def test_a_turn_that_also_asks_is_an_answer(tmp_path, from_file):
    write_records(records := [session("PDDP", "Q Q>0 A0 A1", texts=list("abcd"))], tmp_path / "in.jsonl")
    found, _ = rows(tmp_path, read_records(tmp_path / "in.jsonl") if from_file else records)
    assert [(row["question"], row["answer"]) for row in found] == [("a", "b\nc"), ("b", "d")]


def test_rituals_are_left_out_on_request(qads, tmp_path, predicted):
    predicted.prediction.meta["rituals"] = [1]
    write_records([predicted], tmp_path / "in.jsonl")
    assert len(qads("export", tmp_path / "in.jsonl", "--to", "qa").stdout.splitlines()) == 2
    result = qads("export", tmp_path / "in.jsonl", "--to", "qa", "--no-rituals")
    assert json.loads(result.stdout)["question_turn"] == 0 and "1 ritual question," in result.stderr


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx", "parquet"])
def test_fields_of_meta_become_columns(qads, tmp_path, predicted, kind):
    predicted.meta = {"product": "=奶粉", "source": "shop", "order": 10**20}
    predicted.turns[0].meta = {"time": "09:30"}
    write_records([predicted], tmp_path / "in.jsonl")
    fields = [word for field in ("product", "meta.source", "time", "order") for word in ("--meta", field)]
    qads("export", tmp_path / "in.jsonl", "--to", "qa", *fields, "-o", out := tmp_path / f"qa.{kind}")
    table = {
        "jsonl": lambda: pd.DataFrame(map(json.loads, out.read_bytes().splitlines())),
        "csv": lambda: pd.read_csv(out, dtype=str).replace("'=奶粉", "=奶粉"),
        "xlsx": lambda: pd.read_excel(out, engine="openpyxl", dtype=str),
        "parquet": lambda: pd.read_parquet(out),
    }[kind]()
    assert list(table.columns[-4:]) == ["product", "meta.source", "time", "order"]
    assert list(map(str, table.iloc[0, -4:])) == ["=奶粉", "shop", "09:30", str(10**20)]
    assert table.source[1] == "prediction" and pd.isna(table.time[1])
