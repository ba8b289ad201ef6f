import json
import os
import subprocess
import sys

import pytest

from qads.dataset import read_records, write_records
from qads.schemas import Labelling, Post
from tests.builders import session

TEXT = "宝宝六个月了，能吃蛋黄吗？另外疫苗什么时候打？"


def test_text_gives_a_record_and_shows_its_segments(qads):
    result = qads("segment", "--text", TEXT)
    assert [each["question"] for each in json.loads(result.stdout)["segments"]] == [1, 2]
    assert "1. 宝宝六个月了，能吃蛋黄吗？\n2. " in result.stderr
    assert "no question" in qads("segment", "--text", "").stderr


def test_sessions_become_posts(qads, tmp_path):
    write_records([session("PD", "Q A0", texts=[TEXT, "可以"])], path := tmp_path / "in.jsonl")
    qads("segment", path, "-o", path)
    [post] = read_records(path)
    assert (post.id, post.description, len(post.segments), post.prediction.by) == ("s1", TEXT, 2, "segmenter")


@pytest.mark.parametrize("model", ["segmenter", "cps", "mqs", "nss"])
def test_gold_tags(qads, model):
    gold = Labelling(tags=["C", "Q", "Q"], duplicates=[(2, 1)])
    line = Post(id="p", clauses=["吗？", "甲", "乙"], gold=gold).model_dump_json()
    post = json.loads(qads("segment", "-", "--gold-tags", "--model", model, input=line).stdout)
    assert (post["prediction"]["tags"], post["prediction"]["duplicates"]) == (gold.tags, [[2, 1]])
    assert [each["question"] for each in post["segments"]] == [1]


def test_workers_give_the_same_bytes(qads, tmp_path):
    write_records(
        [Post(id=str(n), title=f"{n}天了", description=TEXT) for n in range(5)], path := tmp_path / "in.jsonl"
    )
    one, two = (qads("segment", path, "--model", "cps", "--without", "svm", "--jobs", n).stdout for n in (1, 2))
    assert one == two
    assert one.count('"by":"cps-without-svm"') == 5


def test_too_many_clauses(qads, tmp_path):
    write_records([Post(id="long", title="好，" * 501), Post(id="short", title=TEXT)], path := tmp_path / "in.jsonl")
    assert "post long has 501 clauses" in qads("segment", path, "-o", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()
    result = qads("segment", path, "--skip-invalid")
    assert json.loads(result.stdout)["id"] == "short"
    assert "Skipped 1 " in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either IN or --text"),
        (["-", "--text", "a"], "either IN or --text"),
        (["--text", "a", "--gold-tags"], "no gold"),
        (["--text", "a", "--model", "gd1"], "is a matcher"),
        (["--text", "a", "--without", "svm"], "add --model cps"),
        (["--text", "a", "--model", "mqs", "--without", "authority"], "has no stage authority"),
    ],
)
def test_bad_usage(qads, arguments, message):
    assert message in qads("segment", *arguments, status=2).stderr


def test_posts_that_gave_nothing_are_counted(qads, tmp_path):
    texts = [TEXT, "谢谢！", "It works now."]
    write_records([Post(id=text, description=text) for text in texts], path := tmp_path / "in.jsonl")
    assert "2 posts gave no segment" in qads("segment", path).stderr
    assert "no segment" not in qads("segment", "-", input=Post(id="p", title=TEXT).model_dump_json()).stderr


def test_a_jieba_cache_that_cannot_be_replaced_does_not_matter(tmp_path):
    (tmp_path / "jieba.cache").mkdir()
    command = [sys.executable, "-m", "qads.cli", "segment", "--text", TEXT]
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONUTF8": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=True)
    assert run.stderr == "1. 宝宝六个月了，能吃蛋黄吗？\n2. 宝宝六个月了，疫苗什么时候打？\n"
