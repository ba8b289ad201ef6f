import csv
import gzip
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset import corpus_stats, write_records
from qads.dataset.pairs import jsonl_csv, parquet
from qads.dataset.pairs.writer import write_pairs
from qads.dataset.readers.tables.layout import unescape_cell
from qads.schemas import DataError, Post, UsageError
from qads.schemas.rules import candidate_pairs
from tests.builders import labelling, session, sessions


def by_definition(record, history, max_distance):
    roles, texts, gold = record.roles, record.texts, record.gold
    for q, c in sorted((q, c) for c, q in candidate_pairs(roles, [tag == "Q" for tag in gold.tags])):
        if c - q <= (max_distance or c):
            pair = {"session": record.id, "question": q, "candidate": c, "distance": c - q}
            pair |= {"label": (c, q) in gold.links, "question_text": texts[q], "candidate_text": texts[c]}
            if history:
                pair["asker_history"] = [texts[i] for i in range(q + 1, c) if roles[i] == roles[q]]
                pair["responder_history"] = [texts[i] for i in range(q + 1, c) if roles[i] != roles[q]]
            yield pair


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    with path.open(encoding="utf-8-sig", newline="") as file:
        texts = {"session", "question_text", "candidate_text"}
        return [
            {name: unescape_cell(cell) if name in texts else json.loads(cell) for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


@given(
    st.tuples(sessions(id="a", also_answers=True), sessions(id='=b%d"'), sessions(id="会话")),
    st.booleans(),
    st.none() | st.integers(1, 5),
    st.booleans(),
)
def test_each_kind_of_file_holds_the_pairs_as_defined(tmp_path_factory, records, history, max_distance, small_pieces):
    folder = tmp_path_factory.mktemp("pairs")
    expected = [pair for record in records for pair in by_definition(record, history, max_distance)]
    assert max_distance or corpus_stats(records).counts["pairs"] == len(expected)
    with pytest.MonkeyPatch.context() as patch:
        if small_pieces:
            patch.setattr(parquet, "_PAIRS_AT_ONCE", 5)
            patch.setattr(parquet, "_GROUP_BYTES", 200)
            patch.setattr(jsonl_csv, "_WRITE_BYTES", 10)
        for name in "pairs.jsonl", "pairs.csv", "pairs.parquet":
            assert write_pairs(records, folder / name, history=history, max_distance=max_distance) == len(expected)
            assert read(folder / name) == expected


@pytest.mark.parametrize(
    ("corpus", "pairs", "links"),
    [("train_700", 88_171, [3437, 2065, 1028, 450, 554]), ("dev_100", 16_015, [453, 330, 167, 76, 99])],
)
def test_known_counts(request, tmp_path, corpus, pairs, links):
    assert write_pairs(request.getfixturevalue(corpus), tmp_path / "pairs.parquet", history=False) == pairs
    table = pd.read_parquet(tmp_path / "pairs.parquet")
    assert len(table) == pairs
    assert table[table.label].distance.clip(upper=5).value_counts().sort_index().tolist() == links


def test_parquet_has_plain_types_even_without_rows(tmp_path):
    assert write_pairs([session("PD", "O O")], tmp_path / "pairs.parquet") == 0
    types = [field.type for field in pq.read_schema(tmp_path / "pairs.parquet")]
    assert types == [pa.string(), *[pa.int32()] * 3, pa.bool_(), *[pa.string()] * 2, *[pa.list_(pa.string())] * 2]


def test_a_formula_stays_text_in_csv(tmp_path):
    write_pairs([session("PD", "Q A0", texts=["=1+1", "@二"])], tmp_path / "pairs.csv")
    row = pd.read_csv(tmp_path / "pairs.csv").iloc[0]
    assert (row.session, row.question_text, row.candidate_text, row.label) == ("s1", "'=1+1", "'@二", True)


def test_an_unlabelled_turn_is_no_candidate_but_may_be_a_question(tmp_path):
    write_pairs([session("PDD", "- - A0")], tmp_path / "pairs.jsonl")
    [pair] = read(tmp_path / "pairs.jsonl")
    assert (pair["question"], pair["candidate"], pair["responder_history"]) == (0, 2, ["s1 turn 1"])


def test_gold_comes_before_a_prediction_and_both_gaps_are_told(tmp_path, caplog):
    records = [session("PD", "Q O", id="gold"), session("PD", id="guess"), session("PD", id="bare")]
    records[0].prediction = records[1].prediction = labelling("Q A0", "fast")
    write_pairs(records, tmp_path / "pairs.jsonl")
    assert {pair["session"]: pair["label"] for pair in read(tmp_path / "pairs.jsonl")} == {"gold": False, "guess": True}
    assert "1 records with neither" in caplog.text
    assert "a model's prediction" in caplog.text


@pytest.mark.parametrize(
    ("records", "name", "error", "message"),
    [
        ([session("PD")], "pairs.jsonl", DataError, "qads match"),
        ([Post(id="p1", title="why")], "pairs.parquet", DataError, "p1 is a post"),
        ([session("PD", "Q A0")], "pairs.xlsx", UsageError, ".parquet"),
    ],
)
def test_a_refusal_leaves_no_file(tmp_path, records, name, error, message):
    with pytest.raises(error, match=message):
        write_pairs(records, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_over_500_turns_history_needs_a_greatest_distance(qads, tmp_path):
    for turns in 500, 501:
        write_records([session("P" + "D" * (turns - 1), "Q" + " O" * (turns - 1))], tmp_path / f"{turns}.jsonl")
    assert "499 pairs" in qads("build-pairs", tmp_path / "500.jsonl").stderr
    assert "--max-distance N or --no-history" in qads("build-pairs", tmp_path / "501.jsonl", status=1).stderr
    assert "500 pairs" in qads("build-pairs", tmp_path / "501.jsonl", "--no-history").stderr
    assert qads("build-pairs", tmp_path / "501.jsonl", "--max-distance", 3).stdout.count("\n") == 3


def test_gzip_in_and_out(qads, tmp_path):
    write_records([session("PDD", "Q A0 O")], tmp_path / "in.jsonl.gz")
    qads("build-pairs", tmp_path / "in.jsonl.gz", "-o", tmp_path / "out.jsonl.gz")
    printed = qads("build-pairs", tmp_path / "in.jsonl.gz").stdout_bytes
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()) == printed != b""
