import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset.labels.segments import segments_of
from qads.dataset.labels.wording import units
from qads.schemas import Labelling, Post


def texts(clauses, tags):
    """The segments of clauses parted by |, where each question needs every statement and every earlier question."""
    links = [
        (source, target)
        for target, tag in enumerate(tags)
        for source in range(len(tags))
        if tag == "Q" and (tags[source] == "C" or (tags[source] == "Q" and source < target))
    ]
    post = Post(id="p", clauses=clauses.split("|"))
    return [segment.text for segment in segments_of(post, Labelling(tags=list(tags), links=links))]


@pytest.mark.parametrize(
    ("clauses", "tags", "last"),
    [
        ("要报警吗|昨天撞了墙,|人没事。", "QCC", "昨天撞了墙，人没事。要报警吗？"),
        ("谢谢，|但是房东不退押金，|怎么办？？？", "OCQ", "房东不退押金，怎么办？"),
        ("孩子发烧，|医生说，|谢谢，|吃什么药？", "CCOQ", "孩子发烧，吃什么药？"),
        ("感冒能吃鸡蛋|感冒能吃鸡蛋吗？", "CQ", "感冒能吃鸡蛋吗？"),
        ("孕妇能不能吃螃蟹？|有什么影响？", "QQ", "孕妇吃螃蟹，有什么影响？"),
        ("可以退吗？|如果可以，|多久到账？", "QCQ", "可以退吗？如果可以，多久到账？"),
        ("腰疼（坐久了，|好，|挂什么科？", "COQ", "腰疼，坐久了，挂什么科？"),
        ("房东要涨租，|怎么办？|合同还没到期，|如果搬走，", "CQCC", "房东要涨租，合同还没到期。怎么办？"),
        ("如果搬走，|押金退吗？|合同还没到期", "CQC", "合同还没到期。如果搬走，押金退吗？"),
        ("每年交五千，|会不会亏？|收益怎么样？", "CQQ", "每年交五千，收益怎么样？"),
        ("求推荐一本字典", "Q", "求推荐一本字典。"),
        ("can i fly|my ear hurts,|thanks", "QCO", "My ear hurts. Can i fly?"),
        ("iPhone died.|And how do I charge it?", "CQ", "iPhone died. How do I charge it?"),
        ("Can I take aspirin with wine?|Is it risky?", "QQ", "Aspirin with wine: Is it risky?"),
        ("What does smoking cause?|Also,|is it curable?", "QCQ", "Smoking: is it curable?"),
        ("How long does delivery take?|Can I pay by card?", "QQ", "Can I pay by card?"),
        ("Can I return shoes?|If so,|who pays?", "QCQ", "Can I return shoes? If so, who pays?"),
        ("When I run,|hello,|Please send the leaflet", "COQ", "Please send the leaflet."),
    ],
)
def test_a_segment_reads_as_sentences(clauses, tags, last):
    assert texts(clauses, tags)[-1] == last


@pytest.mark.parametrize(
    ("clauses", "count"),
    [
        ("该买房，|还是租房？", 1),
        ("为什么猫喜欢盒子，|却不喜欢窝？", 1),
        ("能退吗，|怎么退？", 2),
        ("Should I call,|or is it better to write?", 1),
    ],
)
def test_the_halves_of_one_question_make_one_segment(clauses, count):
    found = texts(clauses, "QQ")
    assert len(found) == count
    assert count == 2 or units(found[0]) == units(clauses)


def test_long_context_is_cut_to_a_few_sentences():
    facts = [f"Fact number{n} concerns item{n} and part{n}." for n in range(20)]
    [text] = texts("|".join([*facts, "What now?"]), "C" * 20 + "Q")
    assert text == " ".join([*facts[-3:], "What now?"])


@given(
    st.lists(
        st.tuples(st.text("吗还是但，。？（）」 aif so,.?)", min_size=1, max_size=8), st.sampled_from("QCO")),
        min_size=1,
        max_size=6,
    )
)
def test_no_letter_is_added(post):
    clauses, tags = "|".join(clause for clause, _ in post), [tag for _, tag in post]
    for text in texts(clauses, tags):
        assert all(text.lower().count(letter) <= clauses.count(letter) for letter in text.lower() if letter.isalpha())
