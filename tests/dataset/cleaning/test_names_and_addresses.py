import pytest

from qads.dataset.cleaning.pii.kinds import ALL_KINDS
from tests.builders import session


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你好 我叫林小禾 怎么改地址", "你好 我叫[NAME] 怎么改地址"),
        ("收件人：欧阳若溪，电话13812345678", "收件人：[NAME]，电话[PHONE]"),
        ("收货人姓名雪莹手机号码13812345678", "收货人姓名[NAME]手机号码[PHONE]"),
        ("收货人：阿依古丽·买买提", "收货人：[NAME]"),
        ("配送员:小胖子已出发", "配送员:[NAME]已出发"),
        ("李先生您好，免贵姓周", "[NAME]先生您好，免贵姓[NAME]"),
        ("我 是 马静芳 医生", "我 是 [NAME] 医生"),
        ("麻烦转告张伟明一声", "麻烦转告[NAME]一声"),
        ("林小禾13812345678元宝山区梧桐路4号", "[NAME][PHONE][ADDRESS]"),
        ("地址是北京市朝阳区望京街10号，谢谢", "地址是[ADDRESS]，谢谢"),
        ("寄到成都市武侯区锦绣江南5栋2单元301吧", "寄到[ADDRESS]吧"),
        ("改成平山县温塘镇梅坡村3组", "改成[ADDRESS]"),
        ("我住在朝阳区京顺路79号", "我住在[ADDRESS]"),
        ("My name is Oluwaseun Adeyemi and I need help", "My name is [NAME] and I need help"),
        ("my name is jayanthi", "my name is [NAME]"),
        ("Hi Priya, Dr. Okonkwo will call. ^Sam", "Hi [NAME], Dr. [NAME] will call. ^[NAME]"),
        ("Send it to 221B Baker Street, London NW1 6XE please", "Send it to [ADDRESS] please"),
        ("address should be changed to 7 elm row in new york", "address should be changed to [ADDRESS]"),
        ("hello name is raghuvir", "hello name is [NAME]"),
        ("my new address is 12 oak hollow road apt 3 norwich ny 11732", "my new address is [ADDRESS]"),
    ],
)
def test_they_go_when_mask_lists_them(turn_after, text, expected):
    assert turn_after(text, mask=ALL_KINDS) == expected
    assert "[NAME]" not in turn_after(text)
    assert "[ADDRESS]" not in turn_after(text)


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("请问您贵姓？", "覃", "[NAME]"),
        ("麻烦提供一下姓名和电话", "子琳 13812345678", "[NAME] [PHONE]"),
        ("请问您贵姓？", "不方便说", "不方便说"),
        ("这个药叫什么", "沐舒坦", "沐舒坦"),
        ("您的地址是哪里？", "武汉大学信息学部", "[ADDRESS]"),
        ("您的地址是哪里？", "稍等我看一下", "稍等我看一下"),
        ("May I have your name?", "sure, it's ratan jyoti", "sure, it's [NAME]"),
        ("May I have your name?", "Why do you need it?", "Why do you need it?"),
        ("Please DM your full name", "BritishAirways Done", "BritishAirways Done"),
        ("And your address?", "9821 clay drive", "[ADDRESS]"),
        ("Your name and address?", "Priya Nair, 18 Elm Road, Bristol", "[NAME], [ADDRESS]"),
        ("And your address?", "Tesco I sent it already", "Tesco I sent it already"),
    ],
)
def test_a_reply_is_read_by_what_was_asked(turn_after, question, reply, expected):
    assert turn_after(reply, before=question, mask=ALL_KINDS) == expected


@pytest.mark.parametrize(
    "text",
    [
        "谢谢医生，主任医师说没事",
        "医生叫我吃降压药",
        "马应龙 痔疮膏 外用",
        "姓名写错了，收件人：保密",
        "地址那边现在在修路",
        "上海预计15号到，坐2号线",
        "My name is wrong on the ticket",
        "My address is new",
        "The address has changed",
        "Thanks, Ive flown to San Francisco",
        "Hi Cox, is @CoxHelp there?",
        "I have a 2 TB hard drive, 5 miles down the road",
        "See https://example.org/people/john/12-main-street",
    ],
)
def test_words_brands_and_places_stay(turn_after, text):
    assert turn_after(text, mask=ALL_KINDS) == text


def test_what_is_found_once_goes_wherever_it_stands(cleaned):
    record = session("PDP", texts=["Adeyemi here", "Who?", "My name is Oluwaseun Adeyemi"])
    record.meta = {"note": "call Oluwaseun", "shipping": {"address": "Rue Haute 9"}, "email_address": "none"}
    [kept], _, _ = cleaned([record], mask=ALL_KINDS)
    assert kept.texts == ["[NAME] here", "Who?", "My name is [NAME]"]
    assert kept.meta.pop("cleaning") == {"name": 3, "address": 1}
    assert kept.meta == {"note": "call [NAME]", "shipping": {"address": "[ADDRESS]"}, "email_address": "none"}


def test_a_list_of_cities_is_no_address(turn_after):
    assert turn_after("北京市" * 300, mask=ALL_KINDS) == "北京市" * 300
