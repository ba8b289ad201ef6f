import gzip
import json

from qads.dataset import read_records
from qads.exports.formats.registry import export
from tests.builders import session


def test_the_authors_file_survives_import_and_export(tmp_path, dev_100):
    export(dev_100, tmp_path / "dev.json", to="jia", history=False)
    assert list(read_records(tmp_path / "dev.json")) == dev_100
    pairs = json.loads((tmp_path / "dev-pairs.json").read_text())
    assert (len(pairs), sum(pair["gold_label"] == "True" for pair in pairs)) == (16_015, 1_125)
    order = [(pair["sessionID"], pair["sentence2ID"], pair["sentence1ID"]) for pair in pairs]
    assert order == sorted(order)


def test_typed_text_is_split_into_words(tmp_path):
    typed = session("PPDD", "Q O O A0", texts=["宝宝可以吃蛋黄吗", "谢谢 医生", "I don't know", "现在不可以"])
    export([session("P", id="unlabelled"), typed], tmp_path / "train.json.gz", to="jia")
    bare, item = json.loads(gzip.decompress((tmp_path / "train.json.gz").read_bytes()))["data"]
    assert "label" not in bare
    assert (item["role"], item["label"]) == (list("PPDD"), ["Q1", "O", "O", "A1"])
    assert json.loads(gzip.decompress((tmp_path / "train-pairs.json.gz").read_bytes()))[-1] == {
        "sessionID": 2,
        "sentence1ID": 0,
        "sentence2ID": 3,
        "sentence1": "宝宝 可以 吃 蛋黄 吗",
        "sentence2": "现在 不 可以",
        "distance": 3,
        "gold_label": "True",
        "historyQ": ["谢谢 医生"],
        "historyA": ["I don't know"],
    }


def test_a_corpus_that_is_split_already_is_left_whole(tmp_path):
    texts = ["宝宝 能 吃 蛋黄 吗 , 要 等 多 久", "现在不行"]
    export([session("PD", texts=texts)], tmp_path / "train.json", to="jia")
    assert json.loads((tmp_path / "train.json").read_text())["data"][0]["sent"] == texts


def test_also_answers_stand_beside_the_papers_labels_and_import_back(tmp_path):
    export([record := session("PDP", "Q Q>0 A1")], tmp_path / "train.json", to="jia")
    assert json.loads((tmp_path / "train.json").read_text())["data"][0]["label"] == ["Q1", "Q2", "A2"]
    assert list(read_records(tmp_path / "train.json")) == [record]
