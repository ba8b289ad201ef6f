import pytest

from qads.schemas import Session, Turn
from tests.builders import session


def test_one_pseudonym_for_each_account_everywhere(cleaned):
    first = session(["ann_7", "Bob", "bob"], "Q A0 A0", texts=["Hi Bob", "@ANN_7 bobsleigh", "ann_7: ask bob"])
    first.turns[1].meta = {"to": "ann_7", "time": "9:00"}
    (one, two), _, report = cleaned([first, session(["Bob", "小雨"], id="s2", texts=["谢谢小雨了", "嗯"])])
    ann, big, small = one.roles
    assert len({ann, big, small, "ann_7", "Bob", "bob"}) == 6
    assert one.texts == [f"Hi {big}", f"@{ann} bobsleigh", f"{ann}: ask {small}"]
    assert one.turns[1].meta == {"to": ann, "time": "9:00"}
    assert one.gold == first.gold
    assert (two.roles[0], two.texts[0]) == (big, f"谢谢{two.roles[1]}了")
    assert report.changed == {"account": 5, "mention": 5}


@pytest.mark.parametrize("roles", [["P", "D"], ["患者", "医生"], ["Customer", "Agent 2"], ["user", "assistant"]])
def test_sides_keep_their_names(cleaned, roles):
    assert cleaned([session(roles)])[0][0].roles == roles


def test_a_role_with_speakers_is_a_side(cleaned):
    turns = [Turn(role="tier two", speaker="kim88", text="a"), Turn(role="P", text="b")]
    [kept], _, _ = cleaned([Session(id="s", turns=turns, meta={"author": "kim88", "title": "kim88 13812345678"})])
    name = kept.turns[0].speaker
    assert (kept.roles, name[:5]) == (["tier two", "P"], "user_")
    assert (kept.meta["author"], kept.meta["title"]) == (name, f"{name} [PHONE]")


def test_a_name_that_is_a_word_or_a_dose_is_replaced_only_as_an_address(cleaned):
    [kept], _, _ = cleaned([session(["will", "500"], texts=["@500 I will take 500 mg", "will: it will do"])])
    will, number = kept.roles
    assert kept.texts == [f"@{number} I will take 500 mg", f"{will}: it will do"]


def test_salt_and_exceptions(cleaned):
    def roles(**settings):
        return cleaned([session(["ann", "bob"])], **settings)[0][0].roles

    assert roles(salt="x") == roles(salt="x") != roles()
    assert roles(keep_names=["bob"]) == [roles()[0], "bob"]
    assert roles(pseudonyms=False) == ["ann", "bob"]


def test_an_unknown_side_is_pointed_out(cleaned, caplog):
    cleaned([session(["P", "sommelier"], id=f"s{n}") for n in range(5)])
    assert "sommelier was replaced in most sessions" in caplog.text


@pytest.mark.parametrize(
    ("speaker", "text"),
    [
        ("Google", "Google keeps crashing, see https://support.google.com/a/1"),
        ("Zorblat", "Zorblat keeps crashing"),
        ("AcmeSupport", "@AcmeSupport my kettle leaks"),
        ("kettle_co", "See https://kettle_co.example.org/kettle_co-manual.pdf"),
        ("zoom_us", "@zoom_us the call drops"),
        ("acmecare", "acmecare my kettle leaks"),
        ("Chase", "@Chase I cannot log in at chase.com"),
        ("Sunshine", "No Sunshine today"),
        ("疾病", "这种疾病不传染"),
    ],
)
def test_a_brand_a_word_or_a_link_is_never_rewritten(cleaned, speaker, text):
    turns = [Turn(role="customer", text=text), Turn(role="agent", speaker=speaker, text="ok")]
    [kept], _, _ = cleaned([Session(id="s", turns=turns)])
    assert (kept.texts[0], kept.turns[1].speaker[:5]) == (text, "user_")


def test_a_persons_first_name_and_profile_link_go(cleaned):
    texts = ["hi", "Thanks İ Priya! Is https://example.org/u/priya_k/posts yours?", "yes"]
    [kept], _, _ = cleaned([session(["Priya Kumar", "agent", "priya_k"], texts=texts)])
    assert kept.texts[1] == f"Thanks İ {kept.roles[0]}! Is https://example.org/u/{kept.roles[2]}/posts yours?"
