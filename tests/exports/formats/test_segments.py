import csv
import json

import openpyxl
import pytest

from qads.dataset import write_records
from qads.exports import export
from qads.schemas import DataError, Labelling, Post, Segment, UsageError
from tests.builders import session

LABELLING = Labelling(tags=list("CQQ"), links=[(0, 1), (0, 2)])
GOLD = Post(id="g", clauses=["宝宝六个月了，", "能吃蛋黄吗？", "疫苗什么时候打？"], gold=LABELLING)
PREDICTED = Post(
    id="p",
    description="=1+1?",
    clauses=["=1+1?"],
    prediction=Labelling(tags=["Q"], scores=[0.75]),
    segments=[Segment(question=0, context=[], text="=1+1?")],
)
SILENT = Post(id="s", clauses=["Thanks."], prediction=Labelling(tags=["O"]), segments=[])


def test_a_row_for_each_segment_and_a_count_of_the_posts_that_gave_none(tmp_path):
    tally = export([GOLD, PREDICTED, SILENT], path := tmp_path / "out.jsonl", to="segments")
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    assert [(row["post"], row["segment"], row["text"], row["source"], row["score"]) for row in rows] == [
        ("g", 1, "宝宝六个月了，能吃蛋黄吗？", "gold", None),
        ("g", 2, "宝宝六个月了，疫苗什么时候打？", "gold", None),
        ("p", 1, "=1+1?", "prediction", 0.75),
    ]
    assert (rows[1]["question"], rows[1]["context"]) == ("疫苗什么时候打？", "宝宝六个月了，")
    assert str(tally) == "Wrote 3 segments. Left out 1 post without a question."


def test_text_stays_text_in_a_table(qads, tmp_path):
    write_records([PREDICTED], posts := tmp_path / "in.jsonl")
    for name in "out.csv", "out.xlsx":
        qads("export", posts, "--to", "segments", "-o", tmp_path / name)
    [row] = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["text"] == "'=1+1?"
    header, cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    found = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, cells)}
    assert (found["text"], found["score"]) == (("=1+1?", "s"), (0.75, "n"))


@pytest.mark.parametrize(
    ("records", "name", "error", "message"),
    [
        ([session("PD", "Q A0")], "out.csv", DataError, "run `qads segment` first"),
        ([Post(id="raw", title="Why?")], "out.csv", DataError, "qads segment"),
        ([GOLD], "out.parquet", UsageError, ".csv, .xlsx or .jsonl"),
    ],
)
def test_what_has_no_segments_is_refused(records, name, error, message, tmp_path):
    with pytest.raises(error, match=message):
        export(records, tmp_path / name, to="segments")
    assert not (tmp_path / name).exists()
