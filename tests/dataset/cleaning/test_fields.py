import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset import read_records
from qads.dataset.cleaning.exposure import personal_details
from qads.dataset.cleaning.pii.kinds import ALL_KINDS
from qads.schemas import Post
from qads.schemas.parsing import dump_record
from qads.schemas.records import Segment
from tests.builders import session

PIECES = [
    *(
        "138",
        "1234",
        "5678",
        "@",
        "a.com",
        "QQ",
        "微信",
        "电话",
        "姓名",
        "我叫",
        "李明",
        "地址",
        "望京街",
        "10号",
        "ann_7",
    ),
    *("my name is ", "Ann", "Lee", " ", ":", ",", "\n", "\0", "İ", "https://", "/", "[NAME]", "<b>", "Street", "１"),
]
messy = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)
values = st.recursive(
    messy | st.sampled_from([None, True, 3, 13812345678, 1.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["phone", "author", "x"]), inner),
    max_leaves=4,
)


def test_details_go_at_any_depth_and_of_any_type(cleaned):
    record = session("PD", "Q A0")
    record.meta = {
        "customer": {"phone": "62345678", "contacts": [{"value": "kim@example.org"}], "age": 3},
        "mobile": 13900003333,
        "from_pandas": 13900004444.0,
        "calls": {"13900005555": 2},
        "url": "https://example.org/t/637212345678901234?tel=4155550132",
        "created_at": 1710378150123,
    }
    record.turns[1].meta, record.gold.meta = {"checked_by": "ann@example.org"}, {"note": "rang 62345678"}
    [kept], _, _ = cleaned([record])
    assert kept.meta["customer"] == {"phone": "[PHONE]", "contacts": [{"value": "[EMAIL]"}], "age": 3}
    assert kept.meta["mobile"] == kept.meta["from_pandas"] == "[PHONE]"
    assert [(key[:5], count) for key, count in kept.meta["calls"].items()] == [("user_", 2)]
    assert kept.meta["url"] == "https://example.org/t/637212345678901234?tel=[PHONE]"
    assert kept.meta["created_at"] == 1710378150123
    assert (kept.turns[1].meta, kept.gold.meta) == ({"checked_by": "[EMAIL]"}, {"note": "rang [PHONE]"})
    assert cleaned([record], keep_fields=["mobile"])[0][0].meta["mobile"] == 13900003333


def test_no_real_name_or_account_id_stays_beside_a_pseudonym(cleaned):
    record = session(["mei_88", "agent"], id="chat-mei_88", texts=["hello", "<@411000000000000001> hi"])
    profile = {"real_name": "Mei Tanaka", "tz": "Asia/Tokyo"}
    record.turns[0].meta = {"AuthorID": 411000000000000001, "昵称": "青", "备注": "林小禾", "user_profile": profile}
    line = dump_record(cleaned([record])[0][0]).decode()
    assert [name for name in ("mei_88", "4110", "青", "林小禾", "Tanaka") if name in line] == []
    assert "Asia/Tokyo" in line


def test_ids_that_hold_a_detail_stay_distinct(cleaned):
    records = [session("PD", id=f"kim@example.org#{n}", texts=[f"q{n}", "a"]) for n in (1, 2)]
    one, two = (record.id for record in cleaned([*records, session("PD", id="13812345678")])[0][:2])
    assert (one[:5], one[-2:], two) == ("user_", "#1", f"{one[:-1]}2")


@pytest.mark.parametrize(
    ("clauses", "secrets"),
    [
        (
            ["我的电话，", "就是，", "62345678。", "微信，", "号码是，", "kimmy_2020，", "请问怎么办？"],
            ["62345678", "kimmy"],
        ),
        (["Write to kim @ example .", "com .", "How do I fix it ?"], ["kim", "example"]),
    ],
)
def test_what_a_description_loses_its_clauses_and_segments_lose(cleaned, clauses, secrets):
    text, last = (" " if clauses[0].isascii() else "").join(clauses), len(clauses) - 1
    segment = Segment(question=last, context=list(range(last)), text=text)
    line = dump_record(cleaned([Post(id="p", description=text, clauses=clauses, segments=[segment])])[0][0]).decode()
    assert [secret for secret in secrets if secret in line] == []


@given(st.lists(messy, min_size=2, max_size=3), values, st.sampled_from(["P", "ann_7", "Ann Lee", "李明"]))
def test_any_record_is_cleaned_once_for_all(cleaned, texts, value, role):
    record = session([role, "D", role][: len(texts)], texts=texts)
    record.meta = {"field": value}
    personal_details(record)
    kept, rejects, _ = cleaned([record], mask=ALL_KINDS)
    assert kept or rejects
    assert not any(map(personal_details, kept))


@pytest.mark.parametrize(
    ("name", "gone", "staying"),
    [
        ("brand-name.csv", ["王芳", '"ann"'], ["Google keeps", "support.google.com", "283746591023"]),
        ("field-name-pseudonym.txt", [], ["这个疾病会传染吗", "这种疾病不传染"]),
        ("telegram-no-service.json", ["415-555"], ["blue teapot"]),
    ],
)
def test_real_shapes(cleaned, shared, name, gone, staying):
    kept = cleaned(list(read_records(shared / "inputs" / name)))[0]
    text = json.dumps([record.model_dump() for record in kept], ensure_ascii=False)
    assert [word for word in gone + staying if word in text] == staying
