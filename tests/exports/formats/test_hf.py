import json

import datasets
import pytest

from qads.dataset import read_records, write_records
from qads.exports.formats.hf import front_matter, write_hf
from qads.exports.formats.registry import export
from qads.schemas import Labelling, OutputError, Post
from tests.builders import session


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda *config: datasets.load_dataset(str(tmp_path / "hf"), *config, cache_dir=tmp_path / "cache")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_configuration_loads_with_one_schema_for_all_splits(tmp_path, load):
    full = session("PDD", "Q O A0", id="full", texts=["能吃吗", "你好", "能"], **{"li@example.org": "Q A0 -"})
    full.meta["source"], full.turns[0].speaker = {"site": "论坛"}, "楼主"
    counts = write_hf({"train": [full], "dev": [session("PD", "O O")], "test": []}, tmp_path / "hf")
    assert counts == {"sessions": {"train": 1, "dev": 1}, "pairs": {"train": 2}, "qa": {"train": 1}}
    (tmp_path / "hf/README.md").write_text(front_matter(counts, pretty_name='A: "b"', language=["zh"]) + "# Card")

    loaded = load()
    assert loaded["train"].features == loaded["dev"].features
    [row] = loaded["train"]
    assert (row["turns"][0]["speaker"], row["gold"]["links"]) == ("楼主", [[2, 0]])
    assert json.loads(row["meta"]) == full.meta
    assert (row["annotations"][0]["by"], row["annotations"][0]["tags"]) == ("annotator-1", ["Q", "A", None])
    assert load("pairs")["train"][1]["responder_history"] == ["你好"]
    assert load("qa")["train"][0]["answer"] == "能"


def test_posts_have_their_own_configurations(tmp_path, load):
    gold = Labelling(tags=["C", "Q"], links=[(0, 1)])
    tally = export([Post(id="p", clauses=["I am 50.", "Which plan?"], gold=gold)], tmp_path / "hf", to="hf")
    assert tally.written == {"posts": 1, "segments": 1}
    assert load()["train"][0]["clauses"] == ["I am 50.", "Which plan?"]
    assert load("segments")["train"][0]["context"] == ["I am 50."]
    assert {path.name for path in (tmp_path / "hf/data").iterdir()} == {"posts", "segments"}


def test_a_folder_of_splits_keeps_them_and_gives_the_same_bytes_again(qads, tmp_path, load):
    for name in "train", "dev", "test":
        write_records([session("PD", id=name)], tmp_path / f"splits/{name}.jsonl")
    qads("export", tmp_path / "splits", "--to", "hf", "-o", tmp_path / "hf")
    assert {name: split[0]["id"] for name, split in load().items()} == {"train": "train", "dev": "dev", "test": "test"}
    before = contents(tmp_path / "hf")
    qads("export", tmp_path / "splits", "--to", "hf", "-o", tmp_path / "hf")
    assert contents(tmp_path / "hf") == before


def test_an_annotators_address_is_replaced_before_their_first_labelling(tmp_path):
    early = session("PD", id="early", **{"zhao@example.org": "Q A0"})
    early.meta = {"assigned": "Wu@example.org", "customer": "kim@example.org"}
    write_records([early], tmp_path / "splits/train.jsonl")
    write_records([session("PD", id="late", **{"wu@example.org": "Q A0"})], tmp_path / "splits/test.jsonl")
    export([tmp_path / "splits/train.jsonl", tmp_path / "splits/test.jsonl"], tmp_path / "hf", to="hf")
    published = {record.id: record for record in read_records(tmp_path / "hf")}
    assert published["early"].meta == {"assigned": "annotator-2", "customer": "kim@example.org"}
    assert [published[name].annotations[0].by for name in ("early", "late")] == ["annotator-1", "annotator-2"]


def test_someone_elses_readme_is_not_replaced(tmp_path):
    (tmp_path / "README.md").write_text("My notes")
    with pytest.raises(OutputError, match="another folder"):
        export([session("PD")], tmp_path, to="hf")
    assert list(contents(tmp_path).values()) == [b"My notes"]


def test_a_second_export_leaves_none_of_the_first_and_all_of_the_users(tmp_path):
    write_hf({name: [session("PD", "Q A0", id=name)] for name in ("train", "test")}, tmp_path)
    (tmp_path / "data/sessions/notes.txt").write_text("mine")
    export([session("PD", id="new")], tmp_path, to="hf")
    assert set(map(str, contents(tmp_path))) == {"README.md", "data/sessions/train.parquet", "data/sessions/notes.txt"}
    assert [record.id for record in read_records(tmp_path / "data/sessions/train.parquet")] == ["new"]


def test_also_answers_reach_the_sessions_and_the_rows_but_not_the_pairs(tmp_path, load):
    export([record := session("PDP", "Q Q>0 A1")], tmp_path / "hf", to="hf")
    assert list(read_records(tmp_path / "hf")) == [record]
    assert load("qa")["train"]["answer_turns"] == [[1], [2]]
    assert [(pair["question"], pair["candidate"]) for pair in load("pairs")["train"]] == [(1, 2)]
