"""Small files in the shapes of real exports and corpora, each read with no option."""

from pathlib import Path

import pytest

from qads.dataset import ReadOptions, read_records

EXPORTS = Path(__file__).parent / "exports"

# The turns of each session, the roles, and the last turn's text.
RIGHT = {
    "bracket-speakers.csv": ([2], "doctor|patient", "my knee ."),
    "call.vtt": ([4], "Nora Quill|Owen Marsh", "We can."),
    "convokit-utterances.jsonl": ([2, 2], "nora_q|owen_m|ida_r", "About 950 C."),
    "discord.json": ([2], "nora_q|owen.m", "The clear one."),
    "eou.txt": ([2], "A|B", "Yes , go ahead ."),
    "field-name-pseudonym.txt": ([2], "病情描述|医生", "这种疾病不传染"),
    "intercom.json": ([2], "customer|agent", "Yes, since Monday."),
    "irc.txt": ([2], "nora_q|owen", "nora_q: the clear one"),
    "jd-dongdong.txt": ([3, 2], "l****he|陶然自营-小周|q****90", "周一发"),
    "keyed-by-id.json": ([2, 2], "医生|患者", "两岁"),
    "keyed-messages.json": ([2, 2], "usr|sys", "可以"),
    "meddg.json": ([3], "Patients|Doctor", "一周"),
    "meddialog-zh.txt": ([2, 1], "医生|病人", "建议先查幽门螺杆菌"),
    "pairs-list.json": ([2], "customer|agent", "Yes."),
    "qianniu-copied.txt": ([4], "tb_linhe88|陶然旗舰店:小周", "可以的"),
    "qianniu.txt": ([4, 2], "customer|agent", "周一发"),
    "qq-export.txt": ([4, 2], "林小禾|陶然小店|周青", "不开"),
    "qq-group.txt": ([4], "林小禾|周青", "八小时"),
    "qq-name-first.txt": ([4], "林小禾|陶然小店", "可以"),
    "sgd.json": ([2], "USER|SYSTEM", "At seven."),
    "slack-day.json": ([2, 1], "nora|owen|ida", "Is the kiln free on Friday?"),
    "spaced-turns.txt": ([4], "Doctor|Patient", "Tuesday."),
    "telegram-no-service.json": ([2], "Nora Quill|Kiln Shop", "Yes, since Monday."),
    "telegram-result.json": ([2], "Nora Quill|Kiln Shop", "Yes, since Monday."),
    "wechat-memotrace.txt": ([4], "林小禾|陶然小店", "可以"),
    "whatsapp-android.txt": ([5], "Nora Quill|Kiln Shop", "<Media omitted>"),
    "whatsapp-colon-line.txt": ([2], "Nora Quill|Kiln Shop", "Yes."),
    "whatsapp-ios-12h.txt": ([4], "Nora Quill|Kiln Shop", "We can."),
    "whatsapp-ios.txt": ([5], "+44 7700 900123|Kiln Shop|Nora", "That one."),
    "whatsapp-long-name.txt": ([5], "Kiln Shop|+86 138 1234 5678|Maria de la Cruz", "We do."),
    "whatsapp-lowercase-am.txt": ([4], "Nora Quill|Kiln Shop", "We can."),
    "whatsapp-system-line.txt": ([5], "Kiln Shop|+44 7700 900123", "We can."),
    "whatsapp-zh.txt": ([4], "林小禾|陶然小店", "可以"),
    "zendesk-chat.txt": ([4], "Nora Quill|Owen", "We can."),
    "zendesk-tickets.json": ([2, 2], "customer|agent", "No."),
}


def sessions_of(name):
    return list(read_records(EXPORTS / name))


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.iterdir()))
def test_each_export_gives_its_sessions_roles_and_turns(name, caplog):
    sessions = sessions_of(name)
    roles = "|".join(dict.fromkeys(role for session in sessions for role in session.roles))
    assert ([len(session.turns) for session in sessions], roles, sessions[-1].texts[-1]) == RIGHT[name]
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("name", "turn", "text"),
    [
        ("whatsapp-android.txt", 2, "Two things.\n\nCan you gift wrap it?\nAddress: 4 Elm Row"),
        ("whatsapp-system-line.txt", 2, "Yes, since Monday."),
        ("jd-dongdong.txt", 1, "帮您查到了\n预约上门时间： 2024-03-16 16:00:00"),
        ("jd-dongdong.txt", 2, "好的"),
        ("qq-export.txt", 3, "可以"),
        ("telegram-result.json", 0, "Is the blue teapot back? Call 415-555-0132"),
        ("slack-day.json", 1, "@nora the clear one, see the list (https://example.org/g) or owen@example.org"),
    ],
)
def test_a_turn_has_its_own_text_and_no_more(name, turn, text):
    assert sessions_of(name)[0].texts[turn] == text


@pytest.mark.parametrize(
    ("name", "details"),
    [
        ("telegram-no-service.json", ["555000", "text_entities"]),
        ("slack-day.json", ["U01NORA", "Nora Quill"]),
        ("qq-group.txt", ["523400871", "example.com"]),
        ("zendesk-tickets.json", ["example.org"]),
    ],
)
def test_accounts_and_profiles_stay_out_of_the_records(name, details):
    written = "".join(session.model_dump_json() for session in sessions_of(name))
    assert [detail for detail in details if detail in written] == []


def test_a_consultations_description_is_kept_apart():
    assert (
        sessions_of("meddialog-zh.txt")[1].meta["description"]
        == "疾病： 胃胀\n病情描述： 饭后胃胀，要做胃镜吗\n患病多久： 一月内"
    )


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("sgd.json", {"role": "speaker"}),
        ("convokit-utterances.jsonl", {"session": "conversation_id"}),
        ("pairs-list.json", {"transcript": "original"}),
        ("zendesk-tickets.json", {"transcript": "comments"}),
        ("slack-day.json", {"session": "thread_ts"}),
    ],
)
def test_a_column_that_says_what_was_understood_changes_no_turn(name, columns, caplog):
    chosen = read_records(EXPORTS / name, ReadOptions(columns=columns))
    assert ([session.turns for session in chosen], caplog.messages) == ([s.turns for s in sessions_of(name)], [])
