from qads.dataset.cleaning.exposure import personal_details
from qads.schemas import Post
from tests.builders import session


def test_each_place_that_holds_a_detail_is_named_and_the_record_stays_as_it_was():
    record = session("PD", "Q A0", texts=["电话13812345678", "好的"])
    record.turns[0].speaker, record.turns[1].meta = "kim@example.org", {"checked_by": "ann@example.org", "n": 1}
    record.gold.meta = {"note": "asked bo@example.org"}
    record.meta = {"customer": {"phones": [13900003333]}, "shop": "north"}
    before = record.model_copy(deep=True)
    assert personal_details(record) == {
        "text": {"phone"},
        "speaker": {"email"},
        "meta.customer": {"phone"},
        "turns.meta.checked_by": {"email"},
        "labellings.meta.note": {"email"},
    }
    assert record == before


def test_a_detail_that_only_the_clauses_still_hold():
    post = Post(id="p", description="座机，[PHONE]", clauses=["座机，", "62345678"])
    assert personal_details(post) == {"text": {"phone"}}


def test_a_cleaned_record_holds_none(cleaned):
    record = session(["kim_88", "agent"], texts=["QQ 87654321, kim@example.org", "kim_88, call 415-555-0132"])
    record.meta = {"mobile": 13900003333.0}
    assert personal_details(cleaned([record])[0][0]) == {}


def test_names_and_addresses_that_stay_are_pointed_out(cleaned, caplog):
    records = [session("PD", id="parcel", texts=["我叫李明，地址是北京市朝阳区望京街10号", "好的"])]
    cleaned(records, mask=["phone", "name"])
    assert "street addresses stay in the text, as in record parcel; to mask them, add --mask address" in caplog.text
    assert "names stay" not in caplog.text
    caplog.clear()
    cleaned([session("PD", texts=["地址怎么改？姓名写错了", "在订单页面改"])])
    assert not caplog.text
