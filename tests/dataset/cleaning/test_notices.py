import pytest

from qads.dataset.cleaning.lexicon import data
from tests.builders import session


@pytest.mark.parametrize(
    "text",
    [
        "您的免费咨询次数已用完，请付费后继续咨询。",
        "温馨提示：如需继续追问，请支付10元",
        "请先支付咨询费用",
        "请对本次服务进行评价",
        "请 对 医生 的 服务 做出 评价 , 谢谢 !",
        "如果满意，请给个五星好评哦～",
        "张医生已加入会话",
        "“小雨”退出了群聊",
        "对方撤回了一条消息",
        "【系统消息】医生将在十分钟内回复",
        "本次咨询已结束",
        "正在为您转接人工客服，请稍候",
        "辛苦您给小妹做个评价哦~点击表情栏旁边的“+”，祝您生活愉快",
        "感谢您对小店的支持，麻烦您点击小红心，对我的服务做出评价，再见",
        "当前咨询人数较多，请耐心等待",
        "您的免费咨询时间已到",
        "Messages and calls are end-to-end encrypted. No one outside of this chat can read them.",
        "Dr. Lee has joined the chat.",
        "*** sam left the conversation ***",
        "sam (~sam@host) has quit (Ping timeout)",
        "Please rate this doctor!",
        "Thank you for chatting with us. Please take a moment to rate your experience.",
        "Please pay $5 to continue this consultation.",
        "This chat has ended.",
        "This is an automated message, please do not reply.",
        "Sent from my iPhone",
    ],
)
def test_notices_go(turn_after, text):
    assert turn_after(text) is None
    assert turn_after(text, notices=False) == text


@pytest.mark.parametrize(
    "text",
    [
        "好的",
        "谢谢医生，再见",
        "请问需要付费吗",
        "我已经支付了",
        "请先支付运费",
        "怎么给医生评价？",
        "我会给你好评的",
        "多喝水，请给个好评",
        "可以，请给个好评",
        "请医生评价一下这张化验单",
        "我不小心退出了咨询",
        "神经系统：未见异常",
        "退款三天到账，辛苦您给小妹做个评价哦",
        "还有其他问题吗？麻烦您给个评价",
        "已经评价了",
        "I left the chat",
        "My husband has left the room",
        "Please pay attention to your heart rate.",
        "How would you rate your pain?",
        "Please review the answer",
        "Take it with food. Please rate this doctor.",
        "Do I have to pay to continue?",
        "System: Ubuntu 22.04",
    ],
)
def test_real_replies_stay(turn_after, text):
    assert turn_after(text) == text


def test_a_notice_costs_only_its_line(turn_after):
    assert turn_after("Take it with food.\nTwice a day.\n\nSent from my iPhone") == "Take it with food.\nTwice a day."


def test_own_lines_patterns_and_roles(turn_after):
    assert turn_after("本店 周日 休息", notice_lines=["本店周日休息"]) is None
    assert turn_after("本店周日休息吗", notice_lines=["本店周日休息"]) == "本店周日休息吗"
    assert turn_after("TICKET 12 opened", notice_patterns=[r"^ticket \d+"]) is None
    assert turn_after("Hotline [PHONE]", notice_lines=["Hotline [PHONE]"]) is None
    assert turn_after("Hotline 13812345678", notice_lines=["Hotline [PHONE]"]) is None


def test_a_phrase_of_the_users_goes_alone(turn_after):
    phrases = [r"\^[A-Z]{2}$", "亲亲[，~]?"]
    assert turn_after("It ships today. ^JS", notice_phrases=phrases) == "It ships today."
    assert turn_after("亲亲，明天到", notice_phrases=phrases) == "明天到"


def test_every_bundled_pattern_has_a_cue():
    notices = data("notices")
    patterns = notices["whole"] + notices["phrases"]
    assert [pattern for pattern in patterns if not any(cue in pattern for cue in notices["cues"])] == []


def test_a_role_of_notices(cleaned):
    [kept], _, _ = cleaned([session(["P", "系统消息", "D"], "Q O A0")])
    assert (kept.roles, kept.gold.links) == (["P", "D"], [(1, 0)])


def test_repeated_lines_are_reported_and_kept(cleaned):
    hours = "本店周日休息，敬请谅解"
    records = [session("PDPD", id=f"s{n}", texts=[f"问题{n}", hours, "好的", hours]) for n in range(30)]
    kept, _, report = cleaned([*records, *(each.model_copy(update={"id": f"{each.id}b"}) for each in records)])
    assert [record.turns for record in kept] == [record.turns for record in records]
    assert report.to_json()["repeated_lines"] == [{"text": hours, "records": 30}]


def test_no_real_question_or_answer_is_taken_for_a_notice_or_masked(cleaned, train_700, dev_100):
    originals = {each.id: each for each in train_700 + dev_100}
    kept, rejects, report = cleaned(originals.values())
    places = [each.meta["rejected"] for each in rejects]
    assert len(kept) == 800
    assert {originals[place["record"]].gold.tags[place["turn"]] for place in places} == {"O"}
    assert set(report.changed) == {"markup", "entity"}
    assert sum(len(each.gold.links) for each in kept) == 7534 + 1125
