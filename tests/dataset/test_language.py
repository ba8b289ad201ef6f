import os
import subprocess
import sys

import pytest

from qads.dataset.language import language_of, takes_english_rules


@pytest.mark.parametrize(
    ("text", "language", "english_rules"),
    [
        ("宝宝做了CT，能吃蛋黄吗", "zh", False),
        ("iPhone 能退吗", "zh", False),
        ("What is 退 here?", "en", False),
        ("Is the hotel in 北京 near the old station, or far from it?", "en", True),
        ("Haben Sie Fieber?", "en", True),
        ("", "en", True),
    ],
)
def test_language(text, language, english_rules):
    assert (language_of(text), takes_english_rules(text)) == (language, english_rules)


def test_a_jieba_cache_that_cannot_be_replaced_is_left_alone(tmp_path):
    (tmp_path / "jieba.cache").mkdir()
    code = "from qads.dataset.language import chinese_tokenizer as t; print(len(t().lcut('我想退货')))"
    command = [sys.executable, "-W", "ignore", "-c", code]
    run = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("3\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["jieba.cache"]
