import pytest

from qads.dataset import read_records, write_records
from tests.builders import session

EXPORTS = [f"export --to {to}" for to in ("qa", "chat", "jia", "segments")]


@pytest.mark.parametrize("command", ["build-pairs", "faq", "audit", "match --sample 1", *EXPORTS])
def test_output_that_lacks_records_never_replaces_the_input(qads, tmp_path, command):
    write_records([record := session("PD", "Q A0")], path := tmp_path / "chats/all.jsonl")
    (link := tmp_path / "link.jsonl").symlink_to(path)
    for source, output in (path, path), (path.parent, path), (path, link):
        assert "is also an input" in qads(*command.split(), source, "-o", output, status=2).stderr
    assert list(read_records(path)) == [record]


def test_the_papers_pair_file_never_replaces_the_input(qads, tmp_path):
    write_records([session("PD", "Q A0")], path := tmp_path / "train-pairs.jsonl")
    assert "is also an input" in qads("export", path, "--to", "jia", "-o", tmp_path / "train.jsonl", status=2).stderr


def test_a_table_that_imports_back_may_replace_the_input(qads, tmp_path):
    (path := tmp_path / "chats.csv").write_text("session,role,text\n1,P,Why?\n1,D,So.\n")
    before = list(read_records(path))
    qads("export", path, "--to", "csv", "-o", path)
    assert list(read_records(path)) == before
