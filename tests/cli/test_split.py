import pytest

from tests.builders import session

LINES = "\n".join(session("PD", id=f"s{n}").model_dump_json() for n in range(20))


@pytest.mark.parametrize("ratio", ["8:0:2", "0.8:0:0.2", "80/0/20", "8：0：2"])
def test_a_ratio_as_people_write_it(qads, tmp_path, ratio):
    result = qads("split", "-", "-o", tmp_path, "--ratio", ratio, "--json", input=LINES)
    assert result.json["sizes"] == {"train": 16, "dev": 0, "test": 4}
    assert (tmp_path / "dev.jsonl").read_bytes() == b""


@pytest.mark.parametrize("ratio", ["8:2", "a:b:c", "-1:1:1", "0:0:0"])
def test_a_wrong_ratio(qads, tmp_path, ratio):
    assert "7:1:2" in qads("split", "-", "-o", tmp_path, "--ratio", ratio, input=LINES, status=2).stderr


def test_a_folder_is_split_again_in_place(qads, tmp_path):
    folder = tmp_path / "splits"
    qads("split", "-", "-o", folder, input=LINES)
    before = (folder / "test.jsonl").read_bytes()
    result = qads("split", folder, "-o", folder, "--keep", folder, "--seed", 5, "--html", tmp_path / "page.html")
    assert (folder / "test.jsonl").read_bytes() == before
    assert "kept in place" in result.stdout
    assert "kept in place" in (tmp_path / "page.html").read_text("utf-8")
