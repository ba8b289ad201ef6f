import pytest

from qads.baselines.segmenters.clauses import read_clauses
from qads.baselines.segmenters.lexicon import lexicon
from qads.baselines.segmenters.rules import rule_tags
from qads.dataset.labels.clauses import as_post
from qads.schemas import Post


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("医生您好，我咳嗽三天了，要不要拍片，谢谢", "OCQO"),
        ("我什么都不会，也没什么钱，该去哪里学", "CCQ"),
        ("是坐火车，还是坐飞机？有人知道吗？", "QQO"),
        ("怎么起诉？要请律师吗？", "QQ"),
        ("请推荐几本入门书", "Q"),
        ("請問這樣可以報銷嗎", "Q"),
        ("Hi all, my disk is full. how do I clean it. Please explain what du does. Thanks in advance!", "OCQQO"),
        ("I know what you did. When I woke up, it was gone. What a day!", "CCCC"),
        ("The printer jams. Any ideas?", "CQ"),
        ("Why does it jam? Any ideas?", "QO"),
    ],
)
def test_tags(text, tags):
    assert "".join(rule_tags(read_clauses(as_post(Post(id="p", description=text))))) == tags


def test_both_languages_have_the_same_cues():
    assert lexicon("chinese").cues.keys() == lexicon("english").cues.keys()
