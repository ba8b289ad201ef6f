"""What the card and the terminal say of labels, scores and personal details."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from qads.dataset import read_records, write_records
from qads.exports.release.build import build_dataset
from qads.exports.release.demo import SAMPLE
from tests.builders import labelling, session


@pytest.fixture
def chats():
    """Ten unlike sessions, in which the second turn answers and asks."""
    texts = [record.texts[:3] for record in read_records(SAMPLE)][:10]
    return [session("PDP", "Q Q>0 A1", id=f"s{number}", texts=three) for number, three in enumerate(texts)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("qads.exports.release.build._BASELINES", {"sessions": ("gdn",)})


def card():
    return Path("out/README.md").read_text(encoding="utf-8")


def test_a_models_labels_are_marked_and_also_answers_explained(chats):
    for chat in chats[:9]:
        chat.gold, chat.annotations = None, [labelling("Q Q>0 A1", "llm:big")]
    chats[9].gold, chats[9].annotations = None, [labelling("Q Q>0 A1", "li"), labelling("Q O O", "llm:small")]
    assert build_dataset(chats, "out").to_json()["model_labelled"] == 9
    for fact in (
        "9 of the sessions are model-labelled",
        "| llm:big (a model) | 9 |",
        "| llm:small (a model, with no vote) | 1 |",
        "| annotator-1 | 1 |",
        "The gold of 1 of these 2 sessions is a model's",
        "Another 10 are from a turn that both answers and asks",
        "its link is in `also_answers`",
    ):
        assert fact in card()


def test_users_predictions_stand_beside_the_baselines(qads, chats, tmp_path):
    write_records(chats, "in.jsonl")
    build_dataset(chats, "out")
    pairs = [json.loads(line) for line in (tmp_path / "out/pairs/test.jsonl").read_bytes().splitlines()]
    with Path("scored.csv").open("w", newline="") as file:
        rows = [[pair["session"], pair["question"], pair["candidate"], 0.9] for pair in pairs]
        csv.writer(file).writerows([["session", "question", "candidate", "score"], *rows])
    (tmp_path / "raw.jsonl").write_text(json.dumps({"id": pairs[0]["session"], "tags": ["O", "Q", "O"]}))
    shown = qads("build", "in.jsonl", "-o", "out", "--predictions", "scored.csv", "--predictions", "raw.jsonl").stdout
    gold_only, from_raw = (next(line for line in shown.splitlines() if name in line) for name in ("scored.", "raw."))
    assert (gold_only.split()[1], from_raw.split()[1]) == ("100.0", "0.0")
    assert len(gold_only.rstrip()) < len(from_raw.rstrip())
    assert "| scored.csv | 100.00 | 100.00 | 100.00 |" in card() and "makers: scored.csv, raw.jsonl" in card()
    assert "raw.jsonl, from raw text, has a missing or invalid prediction for 1 of these 2" in card()


def test_personal_details_get_a_warning_until_they_are_cleaned(qads, chats):
    chats[3].turns[0].text += " 手机13812345678"
    chats[4].meta["customer"] = {"mobile": 13900003333}
    chats[5].turns[2].meta = {"from": "kim@example.org"}
    write_records(chats, "in.jsonl")
    result = qads("build", "in.jsonl", "-o", "out", "--json")
    assert result.json["personal_details"] == {
        "email": {"records": 1, "places": {"turns.meta.from": "s5"}},
        "phone": {"records": 2, "places": {"text": "s3", "meta.customer": "s4"}},
    }
    assert "phone numbers in 2 of the published records, in text (as in s3), meta.customer" in result.stderr
    assert "meta.customer" not in card()
    qads("clean", "in.jsonl", "-o", "in.jsonl")
    assert "personal details" not in qads("build", "in.jsonl", "-o", "out").stderr + card()


def test_cleaning_that_changed_nothing_is_still_stated(chats):
    build_dataset([chat.model_copy(update={"meta": {"cleaning": {}}}) for chat in chats], "out")
    assert "were cleaned, which changed nothing" in card() and "No cleaning" not in card()


def test_files_named_for_their_annotators_are_not_listed(qads, tmp_path):
    for name in "xiaoli", "oneil":
        (tmp_path / f"{name}.csv").write_text("session,role,text,label\n1,P,why,Q1\n1,D,because,A1\n")
    qads("build", "xiaoli.csv", "oneil.csv", "-o", "out")
    assert "| annotator-2 | 1 |" in card() and "xiaoli" not in card() + (tmp_path / "out/report.html").read_text(
        "utf-8"
    )


def test_labels_written_beside_a_prediction_count_as_pre_filled(qads, chats):
    for chat in chats:
        chat.gold, chat.prediction = None, labelling("Q A0 O", "fast")
    write_records(chats, "in.jsonl")
    qads("export", "in.jsonl", "--to", "xlsx", "-o", "sheet.xlsx")
    sheet = (book := openpyxl.load_workbook("sheet.xlsx")).active
    for row, label in enumerate(["li", *["Q1", "A1", "O"] * 10], 1):
        sheet.cell(row, 20, label)
    book.save("sheet.xlsx")
    qads("build", "sheet.xlsx", "-o", "out")
    assert "| test | 2 | 20.0% | 100.0% |" in card()


def test_a_copy_of_the_page_that_cannot_be_written_leaves_no_dataset(qads, chats, tmp_path):
    write_records(chats, "in.jsonl")
    qads("build", "in.jsonl", "-o", "out", "--html", "in.jsonl/copy.html", status=1)
    assert not (tmp_path / "out").exists()
    qads("build", "in.jsonl", "-o", "out", "--html", "out/copy.html")
    assert (tmp_path / "out/copy.html").read_bytes() == (tmp_path / "out/report.html").read_bytes()
