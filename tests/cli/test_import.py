import json

import pytest

from qads.schemas.parsing import dump_record
from tests.builders import session

GOOD = dump_record(session("PDP", "Q A0 O")).decode()


def with_gold(tags, links):
    return json.dumps(json.loads(GOOD) | {"id": "s2", "gold": {"tags": list(tags), "links": links}})


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (GOOD[:60], "truncated"),
        (with_gold("AQO", [[0, 1]]), "record s2: gold: turn 0 links forward to turn 1"),
        (with_gold("QOA", [[2, 0]]), "record s2: gold: turn 2 links to turn 0 of the same role"),
        (GOOD, "the id s1 is repeated"),
    ],
    ids=["truncated", "forward", "same role", "repeated id"],
)
def test_a_bad_record_is_named_and_earlier_output_is_untouched(qads, tmp_path, second, words):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text(GOOD + second)
    output.write_text("earlier")
    message = qads("import", source, "-o", output, status=1).stderr
    assert "in.jsonl, line 2" in message
    assert words in message
    assert output.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, output]
    assert "Skipped 1 invalid" in qads("import", source, "-o", output, "--skip-invalid").stderr
    assert output.read_text() == GOOD


def test_a_truncated_document_says_so(qads, tmp_path):
    (tmp_path / "a.json").write_text('{"data": [{"sent": ["a"], "role": ["P"]}, {"sent": ["b')
    assert "truncated" in qads("import", tmp_path / "a.json", status=1).stderr


def test_a_folder_gives_its_files_of_known_kinds(qads, tmp_path):
    files = {"a.jsonl": GOOD, "b.csv": "session,role,text\nb,P,x", "~$b.xlsx": "", "README.txt": "hi", "c.png": ""}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert [json.loads(line)["id"] for line in qads("import", tmp_path).stdout.splitlines()] == ["s1", "b"]
    assert "--from" in qads("import", tmp_path / "c.png", status=1).stderr
    assert "choose from" in qads("import", tmp_path / "c.png", "--from", "png", status=2).stderr


def test_a_built_dataset_gives_only_its_splits(qads, tmp_path):
    for name in "train.jsonl", "sample.jsonl", "manifest.json":
        (tmp_path / name).write_text(GOOD)
    assert qads("import", tmp_path).stdout == GOOD


@pytest.mark.parametrize(("to", "made"), [("csv", "out.csv"), ("xlsx", "out.xlsx"), ("hf", "out")])
def test_an_export_imports_back(qads, tmp_path, to, made):
    record = session("PD", "Q A0", id="007", texts=["=1+1", " 'a\n"])
    record.meta, record.turns[0].meta = {"n": 1}, {"time": "10:00"}
    (tmp_path / "in.jsonl").write_bytes(dump_record(record))
    qads("export", tmp_path / "in.jsonl", "--to", to, "-o", tmp_path / made.partition("/")[0])
    assert qads("import", tmp_path / made).stdout_bytes == dump_record(record)


@pytest.mark.parametrize("command", ["import", "clean", "adjudicate", "match", "segment", "audit"])
def test_records_never_take_the_place_of_a_table(qads, tmp_path, command):
    (table := tmp_path / "chats.CSV").write_text(content := "session,role,text\n1,P,why\n1,D,because\n")
    assert "qads export" in qads(command, table, "-o", table, status=2).stderr
    assert table.read_text() == content


def test_html_taken_for_a_flag_spares_the_file_after_it(qads, tmp_path):
    (first := tmp_path / "a.jsonl").write_text(GOOD)
    assert "report.html" in qads("stats", "--html", first, "-", input=GOOD, status=2).stderr
    assert first.read_text() == GOOD
