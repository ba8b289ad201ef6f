import json

import numpy as np
import pytest

from qads.dataset import write_records
from qads.exports import build_faq
from qads.exports.faq import grouping
from qads.exports.faq.vectors import answer_vectors, term_vectors
from qads.schemas import DataError, Post, UsageError
from tests.exports.faq.chats import DELIVERY, GIFT_CARD, PASSWORD, chat, chats

ONE_ORDER = "Where is my order 4821377? It was due yesterday", "Please DM us your address."


def test_paraphrases_make_one_entry_with_the_answer_that_most_agents_gave(qads, tmp_path):
    other = "How long will the delivery take", "Standard delivery takes 7 working days."
    write_records(
        chats(other, DELIVERY, ("Hi! how long does delivery take", DELIVERY[1]), PASSWORD), tmp_path / "in.jsonl"
    )
    entries = [json.loads(line) for line in qads("faq", tmp_path / "in.jsonl").stdout.splitlines()]
    assert sorted(entries, key=lambda entry: -entry["score"]) == entries and len(entries) == 2
    [entry] = [entry for entry in entries if entry["count"] == 3]
    assert (entry["question"], entry["answer"], entry["variants"]) == (*DELIVERY, [other[0]])
    assert [source["session"] for source in entry["sources"]] == ["1", "0", "2"]
    assert entry["answers_disagree"] and entry["other_answers"] == [{"answer": other[1], "count": 1}]


@pytest.mark.parametrize(
    "pairs",
    [
        [
            ("How do I cancel my order?", "Open Orders and choose Cancel."),
            ("How do I track my order?", "Use the link in the dispatch email."),
        ],
        [("怎么取消订单", "在订单页面点击取消。"), ("怎么修改订单", "打开详情页，看有没有修改按钮。")],
    ],
)
def test_alike_questions_with_unlike_answers_stay_apart(pairs):
    assert [entry.count for entry in build_faq(chats(*pairs)).entries] == [1, 1]


def test_a_pair_about_one_order_is_dropped_and_counted_unless_all_are_kept():
    faq = build_faq(chats(ONE_ORDER, GIFT_CARD))
    assert ([entry.question for entry in faq.entries], faq.dropped) == ([GIFT_CARD[0]], {"of no use to others": 1})
    assert len(build_faq(chats(ONE_ORDER, GIFT_CARD, ("Hello?", "Hi!")), keep_all=True).entries) == 3


def test_frequent_questions_without_a_usable_answer_are_gaps():
    asked = "Do you ship to Norway?"
    faq = build_faq([chat(1, [asked, "One moment please."]), chat(2, [asked], "Q"), chat(3, ["Is it vegan?"], "Q")])
    assert (faq.entries, [(gap.question, gap.count) for gap in faq.gaps]) == ([], [(asked, 2)])


def test_the_staffs_questions_are_left_out_and_a_turn_that_asks_back_gives_its_answer():
    texts = [DELIVERY[0], f"{DELIVERY[1]} Which town are you in?", "Leeds"]
    [entry] = build_faq([chat(1, texts, "Q Q>0 A1")], keep_all=True).entries
    assert (entry.question, entry.answer) == DELIVERY
    [entry] = build_faq([chat(1, texts, "Q Q>0 A1")], keep_all=True, asker="agent").entries
    assert entry.answer == "Leeds"


def test_a_question_that_needs_it_gets_its_context():
    texts = ["密码忘记了", "怎么办", "在登录页点忘记密码重置"]
    [entry] = build_faq([chat(1, texts, "O Q A1", ["顾客", "顾客", "客服"])]).entries
    assert (entry.question, entry.sources) == ("密码忘记了，怎么办", [("1", 1)])


def test_a_link_that_the_matcher_doubts_ranks_lower():
    sure, doubted = chats(DELIVERY, DELIVERY)
    doubted.gold.scores = [1, 0.25]
    [high], [low] = (build_faq([record]).entries for record in (sure, doubted))
    assert low.score == pytest.approx(high.score / 2, abs=1e-3)


def test_a_question_with_an_answer_of_its_own_is_not_pasted_into_the_next():
    texts = ["会不会粘锅", "保修多久", "会有一点粘", "整机保修一年"]
    faq = build_faq([chat(1, texts, "Q Q A0 A1", ["顾客", "顾客", "客服", "客服"])], keep_all=True)
    assert {entry.question: entry.answer for entry in faq.entries} == dict(zip(texts[:2], texts[2:]))


def test_a_question_that_asks_two_things_is_split():
    texts = [f"{DELIVERY[0]} {PASSWORD[0]}", DELIVERY[1], PASSWORD[1]]
    faq = build_faq([chat(1, texts, "Q A0 A0", ["customer", "agent", "agent"])])
    assert {(entry.question, entry.answer) for entry in faq.entries} == {DELIVERY, PASSWORD}


def test_raw_chats_are_matched_and_gold_comes_before_a_prediction():
    raw, labelled = chat(1, DELIVERY, None), chat(2, PASSWORD, "O O")
    labelled.prediction = chat(2, PASSWORD).gold
    assert [entry.answer for entry in build_faq([raw, labelled]).entries] == [DELIVERY[1]]


def test_by_keeps_brands_apart_and_ids_stay_when_chats_are_added():
    sessions = [chat(1, DELIVERY, brand="a"), chat(2, DELIVERY, brand="b"), chat(3, DELIVERY, brand="a")]
    before, after = (
        {entry.group: entry for entry in build_faq(some, by="brand").entries} for some in (sessions[:2], sessions)
    )
    assert [(after[brand].id, after[brand].count) for brand in "ab"] == [(before["a"].id, 2), (before["b"].id, 1)]
    assert before["a"].id != before["b"].id


@pytest.mark.parametrize(
    ("records", "options", "error", "message"),
    [
        (chats(DELIVERY), {"by": "brand"}, DataError, "no record has meta.brand"),
        (chats(DELIVERY), {"asker": "buyer"}, DataError, "no turn has the role buyer; some roles: agent, customer"),
        (chats(DELIVERY), {"threshold": 2}, UsageError, "above 0 and up to 1"),
        ([Post(id="p", title="Why?")], {}, DataError, "is a post"),
    ],
)
def test_a_fault_is_named(records, options, error, message):
    with pytest.raises(error, match=message):
        build_faq(records, **options)


def test_chats_that_were_never_cleaned_are_pointed_out(caplog):
    build_faq([chat(1, DELIVERY, cleaning={})])
    assert "never cleaned" not in caplog.text
    build_faq(chats(DELIVERY))
    assert "never cleaned" in caplog.text


def test_no_chats_give_no_entries():
    assert build_faq([]).entries == []


def test_clustering_in_blocks_finds_nearly_the_same_groups(monkeypatch):
    random = np.random.default_rng(0)
    topics = np.repeat(np.arange(40), 6)
    texts = [" ".join(f"t{topic}w{word}" for word in random.permutation(6)[:5]) for topic in topics]
    vectors, answers = term_vectors(texts), answer_vectors("" for _ in texts)
    monkeypatch.setattr(grouping, "_EXACT_UP_TO", 50)
    monkeypatch.setattr(grouping, "_BLOCK", 50)
    groups = grouping.cluster(vectors, answers, grouping.THRESHOLD)
    assert len(set(zip(groups, topics))) == len(set(groups)) <= 44
