import json

import pytest

from qads.dataset import write_records
from qads.dataset.cleaning.report import read_report
from qads.schemas.errors import DataError
from tests.builders import session


@pytest.fixture
def chats(tmp_path):
    records = [
        session(
            ["P", f"doc_{n % 7}", "P"], id=f"s{n}", texts=[f"<b>{n % 500}</b>", "13812345678", "This chat has ended."]
        )
        for n in range(600)
    ]
    write_records(records, tmp_path / "chats.jsonl")
    return tmp_path / "chats.jsonl"


def test_the_same_bytes_on_any_number_of_workers(qads, chats, tmp_path):
    results = []
    for jobs in 1, 2:
        files = [tmp_path / f"{jobs}-{name}" for name in ("out.jsonl.gz", "rejects.jsonl", "report.json")]
        qads("clean", chats, "-o", files[0], "--rejects", files[1], "--report", files[2], "--jobs", jobs)
        results.append([file.read_bytes() for file in files])
    assert results[0] == results[1]
    report = read_report(files[2])
    assert (report.read, report.written, report.dropped) == (600, 500, {"duplicate": 100})
    assert ("phone numbers masked", "600") in report.summary().rows
    with pytest.raises(DataError, match="not a cleaning report"):
        files[2].write_text("{}")
        read_report(files[2])


def test_piped_records_are_apart_from_the_report(qads):
    result = qads("clean", "-", input='{"id": "p", "title": "a\\ud83d <b>b</b>"}')
    assert json.loads(result.stdout)["title"] == "a b"
    assert "markup tags removed" in result.stderr


def test_settings_page_and_cleaning_in_place(qads, chats, tmp_path):
    (tmp_path / "clean.toml").write_text("\ufeffduplicates = false\nnotices = false\nmask = []\n", "utf-8")
    options = "--config", tmp_path / "clean.toml", "--html", tmp_path / "page.html"
    report = qads("clean", chats, "-o", chats, "--json", *options).json
    assert (report["written"], report["removed"]) == (600, {})
    assert "13812345678" in chats.read_text("utf-8")
    assert "account names replaced" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("min_turn = 3", "did you mean min_turns?"),
        ("[filters]\nmin_turns = 3", "no sections"),
        ("min_turns = 5\nmax_turns = 4", "below min_turns"),
        ("mask = ['phones']", "'phone'"),
        ("notice_lines = 'hello'", "is a list"),
        ("notice_patterns = ['(']", "not a regular expression"),
        ("notice_patterns = ['a|']", "matches even an empty line"),
        ("notice_patterns = ['a{99999999999}']", "not a regular expression"),
        ("notice_phrases = ['a{99999999999}']", "not a regular expression"),
        ('notice_patterns = ["\\d"]', "'single' ones"),
    ],
)
def test_wrong_settings_are_named(qads, tmp_path, settings, message):
    (tmp_path / "clean.toml").write_text(settings)
    result = qads("clean", "-", "--config", tmp_path / "clean.toml", status=2)
    assert "clean.toml" in result.stderr
    assert message in result.stderr


def test_no_file_is_lost(qads, chats, tmp_path):
    out, rejects = tmp_path / "out.jsonl", tmp_path / "rejects.jsonl"
    assert "also an input" in qads("clean", chats, "-o", out, "--rejects", chats, status=2).stderr
    assert "also the output" in qads("clean", chats, "-o", out, "--report", out, status=2).stderr
    out.write_text("earlier")
    chats.write_bytes(chats.read_bytes()[:-20])
    assert "truncated" in qads("clean", chats, "-o", out, "--rejects", rejects, status=1).stderr
    assert (out.read_text(), rejects.exists()) == ("earlier", False)


@pytest.mark.parametrize("failing", ["-o", "--rejects", "--report", "--html"])
def test_when_one_output_fails_none_is_written(qads, chats, tmp_path, failing):
    files = {"-o": "out.jsonl", "--rejects": "rejects.jsonl", "--report": "report.json", "--html": "page.html"}
    (tmp_path / files[failing]).mkdir()
    qads("clean", chats, *(part for option, name in files.items() for part in (option, tmp_path / name)), status=1)
    assert {path.name for path in tmp_path.iterdir()} == {"chats.jsonl", files[failing]}


def test_names_and_addresses_are_masked_by_an_option(qads):
    line = session("PD", texts=["我叫林小禾，住在朝阳区望京街10号，13812345678", "好的"]).model_dump_json()
    assert "add --mask name" in qads("clean", "-", input=line).stderr
    assert "我叫[NAME]，住在[ADDRESS]，[PHONE]" in qads("clean", "-", "--mask", "name,address", input=line).stdout
    assert "'name' or 'address'" in qads("clean", "-", "--mask", "names", input=line, status=2).stderr


def test_settings_that_mask_only_names_say_what_stays(qads, tmp_path):
    (tmp_path / "clean.toml").write_text('mask = ["name", "address"]')
    result = qads("clean", "-", "--config", tmp_path / "clean.toml", input=session("PD").model_dump_json())
    assert "phone numbers and e-mail addresses will stay" in result.stderr
