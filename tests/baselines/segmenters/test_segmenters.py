"""One suite for every segmenter."""

import pickle
import shutil
from collections import Counter
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.baselines import Training, evaluate, load_model, predict, train
from qads.baselines.model import BUNDLED
from qads.baselines.segmenters.base import MAX_CONTEXT
from qads.baselines.segmenters.cps.segmenter import STAGES
from qads.dataset import read_records
from qads.schemas import DataError, Labelling, Post, UsageError

LEARNED = ["segmenter", "cps", "mqs"]
KINDS = [*LEARNED, "nss"]
PIECES = [
    "我发烧了，",
    "吃什么药？",
    "吃什么药好？",
    "谢谢！",
    "要去医院吗",
    "孩子三岁。",
    "\n",
    "Is it bad? ",
    "I fell, ",
    "😀",
    "3",
]

bundled = cache(load_model)


def segment(kind, text):
    [post] = predict([Post(id="p", description=text)], bundled(kind))
    return post


def check(post):
    Post.model_validate(post.model_dump())
    tags, dropped = post.prediction.tags, dict(post.prediction.duplicates)
    asked = [each.question for each in post.segments]
    questions = {dropped.get(i, i) for i, tag in enumerate(tags) if tag == "Q"}
    first_halves = {i for segment in post.segments for i in segment.context if i + 1 in questions}
    assert questions - first_halves <= set(asked) <= questions
    for segment in post.segments:
        own = "".join(post.clauses[i] for i in sorted([segment.question, *segment.context]))
        if post.prediction.by == "segmenter":
            assert letters(segment.text) <= letters(own)
        else:
            assert segment.text.replace(" ", "") == own.replace(" ", "")


def letters(text):
    return Counter(filter(str.isalnum, text.upper().casefold()))


@pytest.fixture(scope="module")
def labelled(shared):
    return {part: list(read_records(shared / f"data/posts/{part}.jsonl")) for part in ("train", "dev")}


@pytest.mark.parametrize("kind", KINDS)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=10).map("".join))
def test_every_question_is_asked_in_the_posts_own_words(kind, text):
    check(segment(kind, text))


@pytest.mark.parametrize("kind", KINDS)
def test_given_clauses_may_be_anything(kind):
    [post] = predict([Post(id="p", clauses=["", " ", "？", "好" * 19_999 + "吗", "?"])], bundled(kind))
    check(post)
    assert post.prediction.tags[3] == "Q"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("text", ["", "？？", "你好，谢谢", "今天天气很好，我去了公园。", "It works now. Thanks!"])
def test_no_question_gives_no_segment(kind, text):
    assert segment(kind, text).segments == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "text",
    [
        "北京天气怎么样？上海天气怎么样？",
        "高血压能吃党参吗？低血压能吃党参吗？",
        "孕妇能吃螃蟹吗？孕妇能吃西瓜吗？",
        "孕妇能吃什么？孕妇不能吃什么？",
        "北京到上海多少钱？上海到北京多少钱？",
        "什么时候去看熊猫？怎么去看熊猫？",
        "2岁能吃吗？3岁能吃吗？",
        "How much is a ticket to Paris? How much is a ticket to Rome?",
    ],
)
def test_questions_that_only_look_alike_are_both_asked(kind, text):
    assert [each.question for each in segment(kind, text).segments] == [0, 1]


@pytest.mark.parametrize("kind", ["segmenter", "cps"])
@pytest.mark.parametrize("text", ["车险怎么理赔？请问车险如何理赔？", "How do I reset it? How can I reset it?"])
def test_a_repeated_question_is_asked_once(kind, text):
    assert len(segment(kind, text).segments) == 1


def test_the_default_shares_context_and_drops_pleasantries():
    post = segment("segmenter", "医生您好，宝宝六个月了，能吃蛋黄吗？另外疫苗什么时候打？谢谢！")
    assert [each.text for each in post.segments] == ["宝宝六个月了，能吃蛋黄吗？", "宝宝六个月了，疫苗什么时候打？"]
    assert [each.context for each in segment("segmenter", "北京天气怎么样？上海天气怎么样？").segments] == [[], []]


def test_a_question_is_not_lost_to_one_that_shares_its_words():
    post = segment("segmenter", "高血压能吃烤鸭吗？会增高血压吗？")
    assert [each.text for each in post.segments] == ["高血压能吃烤鸭吗？", "高血压吃烤鸭，会增高血压吗？"]


def test_a_description_that_copies_its_title_adds_nothing():
    text = "倒车撞了邻居的墙,我全责,修墙花了三千,保险能赔多钱"
    [post] = predict([Post(id="p", title=text, description=text)], bundled("segmenter"))
    [only] = post.segments
    assert only.text.count("倒车撞了邻居的墙") == 1


@pytest.mark.parametrize("kind", KINDS)
def test_the_longest_post(kind):
    post = segment(kind, "".join(f"我买了{n}号保险，第{n}份怎么退？" for n in range(250)))
    check(post)
    assert len(post.segments) == 250
    assert max(len(each.context) for each in post.segments) <= MAX_CONTEXT


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_depends_on_its_post_alone(kind, labelled):
    posts, copy = labelled["dev"][:12], pickle.loads(pickle.dumps(bundled(kind)))
    assert list(predict(posts, bundled(kind))) == [next(predict([post], copy)) for post in posts]


def test_the_bundled_models_rank_as_documented(labelled):
    results = evaluate(labelled["dev"], KINDS).results
    gold, raw = ([result.scores["link_f1"] for result in part] for part in (results[:4], results[4:]))
    assert round(gold[3], 3) == 0.403
    assert gold[0] > 0.62
    assert raw == sorted(raw, reverse=True)


@pytest.mark.parametrize("kind", ["cps", "mqs"])
def test_the_bundled_weights_are_what_training_gives(kind, labelled):
    """If this fails after a change to the features or word lists, run python -m benchmarks.segmenter_weights."""
    ours, theirs = (list(predict(labelled["dev"], model)) for model in (train(kind, labelled["train"]), bundled(kind)))
    # Another version of scikit-learn may stop a little earlier or later.
    assert sum(one.segments != other.segments for one, other in zip(ours, theirs)) <= 5
    assert not any(map(bundled(kind).has_learned, labelled["dev"]))
    assert "model-labelled" in (BUNDLED / kind / "README.md").read_text(encoding="utf-8")


def test_the_default_scores_what_its_card_says(labelled):
    """If this fails after a change to the features or word lists, saved models have changed too."""
    given, raw = (result.scores for result in evaluate(labelled["dev"], ["segmenter"]).results)
    card = (BUNDLED / "segmenter" / "README.md").read_text(encoding="utf-8")
    assert f"| links, given gold tags and duplicates | {given['link_f1']:.3f} |" in card
    assert f"| links, from raw text | {raw['link_f1']:.3f} |" in card
    assert not any(map(bundled("segmenter").has_learned, labelled["dev"]))
    assert all(term in card for term in ("model-labelled", "CC BY 4.0", "MIT", "none stated"))


def test_training_is_repeatable_and_survives_saving(labelled, tmp_path):
    """These are enough posts for the MLPs, which draw at random."""
    models = [train("segmenter", labelled["train"][:120]) for _ in range(2)]
    for name, model in zip("ab", models):
        model.save(tmp_path / name)
    assert (tmp_path / "a" / "weights.npz").read_bytes() == (tmp_path / "b" / "weights.npz").read_bytes()
    for stored, fresh in zip(*(predict(labelled["dev"][:20], model) for model in (tmp_path / "a", models[0]))):
        assert (stored.segments, stored.prediction.scores) == (fresh.segments, fresh.prediction.scores)


@pytest.mark.parametrize("kind", LEARNED)
def test_damaged_weights_are_named(kind, tmp_path):
    shutil.copytree(BUNDLED / kind, folder := tmp_path / kind)
    whole = (folder / "weights.npz").read_bytes()
    for damaged in whole[:60] + bytes(40) + whole[100:], whole[: len(whole) // 2], b"":
        (folder / "weights.npz").write_bytes(damaged)
        with pytest.raises(DataError, match="is damaged"):
            load_model(folder)


@pytest.mark.parametrize("kind", LEARNED)
def test_one_post_is_enough_to_train_and_save(kind, tmp_path):
    post = Post(id="p", clauses=["我发烧了，", "怎么办"], gold=Labelling(tags=["C", "Q"], links=[(0, 1)]))
    model = train(kind, [post])
    model.save(tmp_path / kind)
    [found] = predict([post], tmp_path / kind)
    assert found == next(predict([post], model))
    assert found.prediction.links == [(0, 1)]
    with pytest.raises(DataError, match="no post has a link"):
        train(kind, [post.model_copy(update={"gold": Labelling(tags=["C", "Q"])})])


def test_english_is_learned_where_there_is_enough_of_it():
    gold = Labelling(tags=["C", "Q"], links=[(0, 1)])
    posts = [Post(id=str(n), clauses=[f"Order {n} is late.", "Status update needed."], gold=gold) for n in range(60)]
    assert next(predict(posts, train("segmenter", posts[:5]))).prediction.tags == ["C", "C"]
    assert next(predict(posts, train("segmenter", posts))).prediction.tags == ["C", "Q"]


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_of_cps_matters(stage, labelled):
    def differs(post):
        [whole], [less] = (predict([post], model) for model in (bundled("cps"), bundled("cps").without(stage)))
        check(less)
        return whole.segments != less.segments

    assert any(map(differs, labelled["train"]))


def test_stages_are_stored_with_a_model(labelled, tmp_path):
    train("cps", labelled["train"][:20], training=Training(options={"compression": False})).save(tmp_path)
    assert not any(post.prediction.duplicates for post in predict(labelled["train"][:20], tmp_path))
    with pytest.raises(UsageError, match="svm=true or svm=false"):
        train("cps", labelled["train"][:5], training=Training(options={"svm": "off"}))
