import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.exports.faq.stock_phrases import Trimmer, learn_trimmer, phrases
from tests.exports.faq.chats import chat


@pytest.mark.parametrize(
    ("text", "trimmed"),
    [
        ("@kim_01 Hi Kim! Sorry to hear that. Restart the router. Hope this helps! ^JS", "Restart the router."),
        ("Thanks for asking, it ships on Fridays. Let us know if you need more.", "it ships on Fridays."),
        ("See https://example.org/a?b=1 Have a great day!", "See https://example.org/a?b=1"),
        ("亲爱的，请您稍等哦。满99元包邮的哦~请问还有其他可以帮到您的吗?", "满99元包邮的哦~"),
        ("您好，非常抱歉，拆封后不能退，还请您谅解", "拆封后不能退"),
        ("One moment please.", ""),
        ("[订单x] 发票咨询 能开专票吗 在吗美女", "能开专票吗"),
        ("是这样的，签收后才能换开 你看可以吗", "签收后才能换开"),
        ("<Media omitted>", ""),
    ],
)
def test_greetings_signatures_and_holding_lines_go(text, trimmed):
    assert Trimmer().answer(text) == trimmed


@pytest.mark.parametrize(
    "text",
    [
        "No.",
        "可以的",
        "Sorry, we don't ship there.",
        "Sorry to hear it cannot be refunded.",
        "If you have any fever, see a doctor.",
        "Thanks for waiting 10 days.",
        "Restart it. Twice",
        "History is kept for a year.",
        "亲子装也有货",
        "问题不大",
        "人工费另算",
    ],
)
def test_what_an_answer_says_stays(text):
    assert Trimmer().answer(text) == text


_PIECES = [
    "Hi Kim",
    "no",
    "亲",
    "您好",
    "不能退",
    "Thanks",
    "@a_b",
    "^JS",
    " ",
    "，",
    ". ",
    "!",
    "\n",
    "稍等",
    "30 days",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_trimming_only_removes(text):
    assert "".join(phrases(text)) == text
    remaining = iter(text)
    assert all(character in remaining for character in Trimmer().answer(text))


def test_where_agents_sign_with_initials_new_and_numbered_ones_go_but_no_unit():
    trimmer = Trimmer(signatures=frozenset(f"J{letter}" for letter in "ABCDEFGH"))
    for ending in ". XY", " 1 JA", " 2/2 XY", " XY 22":
        assert trimmer.answer(f"Restart it{ending}").rstrip(".") == "Restart it"
    for text in "You get 2 GB", "Turn on the VPN", "Come at 3 PM", "Which country? UK":
        assert trimmer.answer(text) == text
    assert Trimmer().answer("Buy 2 LED") == "Buy 2 LED"
    assert trimmer.question("AppleSupport how do I log in? hulusupport") == "how do I log in?"


def test_a_brand_goes_only_where_it_is_addressed():
    openings = ["Delta how early must I come?", "Today I fly", "Refund my fare"] * 3
    sessions = [chat(n, [text, "See the desk"]) for n, text in enumerate(openings)]
    trimmer = learn_trimmer((session, session.gold, {"customer"}) for session in sessions)
    assert trimmer.question("Delta can I bring a cat? thanks") == "can I bring a cat?"
    for text in "Delta flies to Oslo?", *openings[1:3]:
        assert trimmer.question(text) == text


def test_a_corpus_teaches_its_own_stock_phrases_but_a_canned_answer_is_none():
    topics = ["parking", "towels", "breakfast", "pets", "laundry", "wifi", "taxis", "cots", "gym", "pool"]
    answers = [f"Ask reception about {topic}. Sleep well at Harbour Inn! Mira" for topic in topics]
    sessions = [chat(n, [f"HarbourInn {topic}?", answer]) for n, (topic, answer) in enumerate(zip(topics, answers))]
    sessions += [
        chat(f"r{n}", [f"refund for {topic}?", f"Fine by {topic}. Refunds take a week."])
        for n, topic in enumerate(topics)
    ]
    trimmer = learn_trimmer((session, session.gold, {"customer"}) for session in sessions)
    assert trimmer.answer(answers[0]) == "Ask reception about parking."
    assert trimmer.answer("Fine. Refunds take a week.") == "Fine. Refunds take a week."
    assert trimmer.question("HarbourInn is there a lift?") == "is there a lift?"
