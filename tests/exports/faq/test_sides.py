"""Whose questions count, and which chats go together, in exports as they come."""

from qads.exports import build_faq
from qads.schemas import Session
from tests.exports.faq.chats import DELIVERY, GIFT_CARD, PASSWORD, chat, chats


def test_everyone_but_the_account_that_answers_them_all_is_a_customer(caplog):
    roles = ["Ann", "Kiln", "Bo", "Kiln", "Cy", "Kiln"]
    faq = build_faq([chat(1, [*DELIVERY, *PASSWORD, *GIFT_CARD], "Q A0 Q A2 Q A4", roles)])
    assert {entry.question for entry in faq.entries} == {DELIVERY[0], PASSWORD[0], GIFT_CARD[0]}
    assert "Kiln, who talks with everyone, is taken for the staff" in caplog.text


def test_one_customer_of_many_agents_is_not_the_staff(caplog):
    faq = build_faq([chat(name, DELIVERY, roles=["Ann", name]) for name in ("Bo", "Cy", "Di")])
    assert [entry.count for entry in faq.entries] == [3]
    assert "in 3 of the sessions, so whoever asks first" in caplog.text


def test_askers_are_named_in_any_case_and_an_unknown_one_is_pointed_out(caplog):
    assert len(build_faq(chats(DELIVERY), asker=["Customer", "buyer"]).entries) == 1
    assert "no turn has the role buyer" in caplog.text and "named like" not in caplog.text


def test_an_endless_chat_is_pointed_out(caplog):
    turns = [{"role": role, "text": "ok", "meta": {"time": "09:00"}} for role in ["customer", "agent"] * 100]
    build_faq([Session(id="1", turns=turns)])
    assert "give --gap 6" in caplog.text


def test_by_takes_values_as_people_would():
    values = ["Web", " web", 3, 3.0, "3", ["b", "中"], ["中", "b"], True, None, ""]
    faq = build_faq([chat(number, DELIVERY, Product=value) for number, value in enumerate(values)], by="product")
    assert {entry.group: entry.count for entry in faq.entries} == {"Web": 2, "3": 3, "b, 中": 2, "true": 1, "": 2}
