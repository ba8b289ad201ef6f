import pytest


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        *[
            (phone, "PHONE")
            for phone in (
                *("13812345678", "138 1234 5678", "138-1234-5678", "+86 138 1234 5678", "+8613812345678"),
                *("１３８１２３４５６７８", "１３８　１２３４　５６７８", "1 3 8 1 2 3 4 5 6 7 8", "138.1234.5678"),
                *("幺三八一二三四五六七八", "010-62345678", "（0571）88886666", "0755 8888 6666", "400-123-4567"),
                *("(415) 555-0132", "415-555-0132", "+1 415 555 0132", "+44 20 7946 0958", "07700 900123"),
            )
        ],
        ("11010519491231002X", "ID_NUMBER"),
        ("110105 19491231 002x", "ID_NUMBER"),
        ("1101 0519 4912 3100 21", "ID_NUMBER"),
        ("１１０１０５１９４９１２３１００２Ｘ", "ID_NUMBER"),
        ("4111111111111111", "BANK_CARD"),
        ("4111-1111-1111-1111", "BANK_CARD"),
        ("6222 0212 3456 7890 123", "BANK_CARD"),
        ("3782 822463 10005", "BANK_CARD"),
        ("６２２２０２１２３４５６７８９０", "BANK_CARD"),
        ("a.b+c@mail.example.org", "EMAIL"),
        ("13812345678@example.com", "EMAIL"),
        ("ab12 @ example . com", "EMAIL"),
        ("ａｂ＠ｅｘａｍｐｌｅ．ｃｏｍ", "EMAIL"),
        ("2223 0031 2200 3222", "BANK_CARD"),
        ("2223003122003222", "BANK_CARD"),
        ("GB82 WEST 1234 5698 7654 32", "BANK_CARD"),
        ("0461 367 577", "PHONE"),
        ("06 17 18 85 27", "PHONE"),
        ("sean.o'brien@example.org", "EMAIL"),
        ("josé.garcía@example.org", "EMAIL"),
        ("ann at example dot org", "EMAIL"),
        ("ann[at]example.com", "EMAIL"),
        ("wxid_a1b2c3d4", "WECHAT"),
        ("192.0.2.17", "IP"),
        ("192 . 0 . 2 . 17", "IP"),
        ("１９２．０．２．１７", "IP"),
        ("2001:db8::8a2e:370:7334", "IP"),
    ],
)
def test_details_known_by_their_form(turn_after, written, kind):
    assert turn_after(f"这是{written}，谢谢") == f"这是[{kind}]，谢谢"
    assert turn_after(f"Try {written}.") == f"Try [{kind}]."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我的QQ号是123456789", "我的QQ号是[QQ]"),
        ("加 我 qq ： 12345 6789", "加 我 qq ： [QQ]"),
        ("ＱＱ：１２３４５６", "ＱＱ：[QQ]"),
        ("87654321是我的QQ", "[QQ]是我的QQ"),
        ("加微信abc_123详聊", "加微信[WECHAT]详聊"),
        ("微 信号 : sunnyday", "微 信号 : [WECHAT]"),
        ("My WeChat ID is sunnyday", "My WeChat ID is [WECHAT]"),
        ("vx13812345678", "vx[PHONE]"),
        ("电话：62345678", "电话：[PHONE]"),
        ("call me at 4155550132", "call me at [PHONE]"),
        ("身份证号110105491231002", "身份证号[ID_NUMBER]"),
        ("卡号 1234 5678 9012 3456", "卡号 [BANK_CARD]"),
        ("card 4111 1111 1111 1111 12/27", "card [BANK_CARD] 12/27"),
        ("13812345678/13912345678 15012345678", "[PHONE]/[PHONE] [PHONE]"),
        ("138<b>1234</b>\u200b5678", "[PHONE]"),
        ("dns 9.9.9.9", "dns [IP]"),
        ("You can reach me at 4155550132", "You can reach me at [PHONE]"),
        ("my cell is 4155550132", "my cell is [PHONE]"),
        ("call 00447700900123, phone 0170/5550123, or +43 5550 1234 5678", "call [PHONE], phone [PHONE], or [PHONE]"),
        ("林小禾13812345678元宝山区梧桐路4号", "林小禾[PHONE]元宝山区梧桐路4号"),
        ("1.13812345678", "1.[PHONE]"),
        ("手机13812345678元旦后联系", "手机[PHONE]元旦后联系"),
        ("电话13812345678单位是协和", "电话[PHONE]单位是协和"),
        ("my phone is 13812345678 u can call", "my phone is [PHONE] u can call"),
        ("电话 150 1250 3400", "电话 [PHONE]"),
        ("取消订单 138 1234 5678", "取消订单 [PHONE]"),
        ("订单11010519491231002X", "订单[ID_NUMBER]"),
        ("passport no. X1234567, ssn 4356", "passport no. [ID_NUMBER], ssn [ID_NUMBER]"),
        ("https://wa.me/14155550132?text=hi", "https://wa.me/[PHONE]?text=hi"),
        ("https://example.org/u?mail=kim%40example.org&a=1", "https://example.org/u?mail=[EMAIL]&a=1"),
    ],
)
def test_details_known_by_the_words_around(turn_after, text, expected):
    assert turn_after(text) == expected


def test_a_detail_that_answers_the_turn_before(turn_after):
    assert turn_after("123456789", before="你的QQ是多少？") == "[QQ]"
    assert turn_after("sunny_88", before="有微信吗") == "[WECHAT]"
    assert turn_after("123456789", before="病毒量是多少？") == "123456789"
    assert turn_after("sometimes", before="Do you use WeChat?") == "sometimes"


@pytest.mark.parametrize(
    "text",
    [
        "每次0.25g，一天3次，600-1200mg/d",
        "titrate 400 800 1200",
        "血压 135 85 140 90 5",
        "130 140 150 160",
        "135 145 15000",
        "白细胞 3500 4200 5100 6000",
        "HBV-DNA 13500000000 IU/ml，上次20807000",
        "病毒载量15600000000",
        "2019-10-11 13:45:10，20100918，2020.1.15，10/11/2019",
        "花了13800元，¥15000000000，$1,299.00",
        "手机3000-4000的，电话 2019-10-11 打的",
        "订单号 4111111111111111",
        "两对半1.3.4.5阳性",
        "kernel 2.6.24.19, version 10.0.1.2, 127.0.0.1, 255.255.255.0, 300.1.2.3",
        "my WeChat is broken, 微信转账100000元，QQ上说的",
        "Wed @ 2 or so, std::vector",
        "WeChat version 8.0 will not open",
        "Player 1.0.64.199 crashes; my IMEI is 490154203237518",
        "logo@2x.png is missing from git@example.org:a/b.git",
        "see https://example.org/help?visit_id=637212345678901234-1680000001",
        "Call me, @Alice21897817",
        "一三五吃，二四六停",
    ],
)
def test_doses_dates_values_and_prices_stay(turn_after, text):
    assert turn_after(text) == text


def test_only_the_kinds_asked_for_are_masked(turn_after):
    text = "13812345678 13912345678@example.org"
    assert turn_after(text, mask=["phone"]) == "[PHONE] 13912345678@example.org"
    assert turn_after(text, mask=False) == text
