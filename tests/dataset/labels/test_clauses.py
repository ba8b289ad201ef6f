import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset import read_records
from qads.dataset.labels.clauses import as_post, cut_clauses, sentence_numbers, title_length
from qads.dataset.language import language_of
from qads.schemas import DataError, Post
from tests.builders import session


@pytest.mark.parametrize(
    "written",
    [
        "我发烧了，|吃什么药？？！|谢谢",
        "花了1,200元，|3。5天到,|行吗",
        "打不开 http://a.cn/x?id=3 了，|怎么办?",
        "Hi,| I bought apples, pears and figs.| Dr. Li said 2.5 kg, e.g. a bag, is fine.| Is it?",
        "My disk is full,| what can I delete,| and how do I find it?|Thanks!",
        'It says "no space."| See http://a.org/x?id=3 for logs, files etc. and more...| any idea',
        "1. Is 北京 cold in May?| 2. Do I need a coat?",
    ],
)
def test_cuts(written):
    assert cut_clauses(written.replace("|", "")) == [piece.strip() for piece in written.split("|")]


def test_line_breaks_cut_and_pieces_without_words_go():
    assert cut_clauses(" 标题 ", "第一行\r\n？？\n:-)\n第二行") == ["标题", "第一行", "第二行"]


@given(st.text("ab I.,?!，。？ \n1好吗"))
def test_no_word_is_lost_or_moved(text):
    assert [c for c in "".join(cut_clauses(text)) if c.isalnum()] == [c for c in text if c.isalnum()]


def test_reproduces_the_clauses_of_the_labelled_posts(shared):
    posts = list(read_records(shared / "data/posts"))
    assert {language_of(post.description) for post in posts} == {"zh", "en"}
    assert [cut_clauses(post.title, post.description) for post in posts] == [post.clauses for post in posts]


def test_given_clauses_are_kept():
    assert as_post(Post(id="p", title="一，二", clauses=["一，二"])).clauses == ["一，二"]


def test_a_session_gives_its_opening_turn():
    chat = session("PD", "Q A0", texts=["头疼，怎么办", "休息"]).model_copy(update={"meta": {"url": "u"}})
    assert as_post(chat) == Post(id="s1", description="头疼，怎么办", clauses=["头疼，", "怎么办"], meta={"url": "u"})


def test_the_limit():
    assert len(as_post(Post(id="p", description="好，" * 500)).clauses) == 500
    with pytest.raises(DataError, match="post p has 501 clauses, and the limit is 500"):
        as_post(Post(id="p", description="好，" * 501))


def test_the_title_ends_a_sentence_even_where_the_description_repeats_it():
    post = as_post(Post(id="p", title="头疼，", description="头疼，怎么办？急"))
    assert (title_length(post), sentence_numbers(post)) == (1, [0, 1, 1, 2])
