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


def imported(qads, tmp_path, name, content, *options, status=0):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return qads("import", tmp_path / name, "-o", tmp_path / "out.jsonl", *options, status=status).stderr


def test_import_says_what_it_understood(qads, tmp_path):
    days = "".join(f"{day}/03/2024, 09:00 - Ann: a{day}\n{day}/03/2024, 09:01 - Bo: b\n" for day in (14, 15))
    assert imported(qads, tmp_path, "a.txt", "14/03/2024, 08:00 - Bo joined\n" + days, "--gap", 6).splitlines() == [
        "Wrote 2 records.",
        "Read as WhatsApp export: 2 sessions, 4 turns, 2 roles (Ann, Bo).",
        "Cut into sessions at gaps of 6 hours.",
        "Left out of the input: system lines (1).",
    ]


@pytest.mark.parametrize(
    ("rows", "doubt", "option"),
    [
        ([(1, f"user {n}") for n in range(30)], "there are 30 roles", "--role"),
        ([(1, "09:02 Ann"), (1, "Bo")], "has a time in it", "--column role="),
        ([(1, "https://example.org/ann"), (1, "Bo")], "does not look like a name", "--column role="),
        ([(1, "Ann"), (2, "Bo")], "2 of 2 sessions have one turn", "--column session="),
        ([(1, "Ann"), (1, "Ann")], "only one role speaks", "--role"),
    ],
)
def test_what_looks_misread_is_warned_of_with_its_option(qads, tmp_path, rows, doubt, option):
    table = "session,role,text\n" + "".join(f"{session},{role},x\n" for session, role in rows)
    (warning,) = [line for line in imported(qads, tmp_path, "a.csv", table).splitlines() if "Warning" in line]
    assert doubt in warning and option in warning


def test_a_post_that_hides_a_chat_is_warned_of(qads, tmp_path):
    chat = json.dumps([{"title": "t", "tree": {"1": {"said": "a"}}}])
    assert "give --column transcript=tree" in imported(qads, tmp_path, "a.json", chat)


def test_a_long_chat_is_told_of_the_gap(qads, tmp_path):
    log = "14/03/2024, 09:00 - Ann: a\n14/03/2024, 09:00 - Bo: b\n" * 100
    assert "has 200 turns; --gap 6" in imported(qads, tmp_path, "a.txt", log)
    assert "--gap" not in imported(qads, tmp_path, "a.txt", log, "--gap", 6)


def test_a_record_too_long_to_read_back_is_not_written(qads, tmp_path):
    table = "session,role,text\n" + f"1,P,{'烧' * 19_000}\n" * 300
    assert "the limit is 16 MB" in imported(qads, tmp_path, "long.csv", table, status=1)
    assert not (tmp_path / "out.jsonl").exists()


@pytest.mark.parametrize("depth", [210, 260, 5000])
@pytest.mark.parametrize("key", ["turns", "messages"])
def test_deep_nesting_is_refused_or_read_back(qads, tmp_path, key, depth):
    line = f'{{"id": "n", "{key}": [{{"role": "P", "text": "a"}}], "meta": {{"x": {"[" * depth}{"]" * depth}}}}}'
    if depth > 255:
        assert "nests too deeply" in imported(qads, tmp_path, "a.jsonl", line, status=1)
    else:
        imported(qads, tmp_path, "a.jsonl", line)
        assert qads("import", tmp_path / "out.jsonl").stdout_bytes == (tmp_path / "out.jsonl").read_bytes()
