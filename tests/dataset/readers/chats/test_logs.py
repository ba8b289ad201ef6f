import pytest

from qads.dataset import ReadOptions, read_records
from qads.schemas.errors import DataError

TWO = [[("Ann", "a"), ("Bo Li", "b")]]


@pytest.mark.parametrize(
    ("evening", "morning"),
    [
        ("[14/03/2024, 23:02:11]", "[15/03/2024, 05:02:11]"),
        ("[3/14/24, 11:02:11\u202fPM]", "[3/15/24, 5:02:11\u202fAM]"),
        ("[14.03.24, 23:02:11]", "[15.03.24, 05:02:11]"),
        ("[14-03-2024 23:02:11]", "[15-03-2024 05:02:11]"),
        ("[14/03/24 23.02.11]", "[15/03/24 05.02.11]"),
        ("[2024-03-14, 11:02:11 PM]", "[2024-03-15, 5:02:11 AM]"),
        ("[2024/3/14 晚上11:02:11]", "[2024/3/15 凌晨5:02:11]"),
        ("[14/3/2024 下午11:02:11]", "[15/3/2024 上午5:02:11]"),
        ("14/3/24, 11:02\xa0p.\xa0m. -", "15/3/24, 5:02\xa0a.\xa0m. -"),
        ("14/03/2024 à 23:02 -", "15/03/2024 à 05:02 -"),
        ("14.03.24, 11:02 nachm. -", "15.03.24, 5:02 vorm. -"),
        ("14.3.2024 klo 23.02 -", "15.3.2024 klo 5.02 -"),
        ("14. 03. 2024. 23:02 -", "15. 03. 2024. 05:02 -"),
        ("2024/3/14 23:02 -", "2024/3/15 05:02 -"),
        ("24/03/14, 23:02 -", "24/03/15, 05:02 -"),
        ("2024. 3. 14. 오후 11:02 -", "2024. 3. 15. 오전 5:02 -"),
        ("١٤\u200f/٣\u200f/٢٠٢٤، ١١:٠٢ م -", "١٥\u200f/٣\u200f/٢٠٢٤، ٥:٠٢ ص -"),
        ("Mar 14, 2024, 11:02 PM -", "Mar 15, 2024, 5:02 AM -"),
        ("1/2/24, 23:02 -", "2/2/24, 05:02 -"),
        ("1/2/24, 23:02 -", "1/3/24, 05:02 -"),
        ("[23:02]", "[05:02]"),
        ("14/03/2016, 23:02:11:", "15/03/2016, 05:02:11:"),
        ("23:02, 14/03/2024 -", "05:02, 15/03/2024 -"),
        ("[11:02 pm, 14/03/2024]", "[5:02 am, 15/03/2024]"),
        ("2024-03-14, 23 h 02 -", "2024-03-15, 05 h 02 -"),
        ("14/3/24, 11:02 μ.μ. -", "15/3/24, 5:02 π.μ. -"),
        ("14/3/24 11:02 de la noche -", "15/3/24 5:02 de la madrugada -"),
        ("14/3/24 23:02 น. -", "15/3/24 05:02 น. -"),
        ("[14/3/24, 3:02:11 PTG]", "[14/3/24, 9:02:11 PTG]"),
    ],
)
def test_times_of_every_locale_open_turns_and_measure_six_hours(chats, evening, morning):
    log = f"{evening} Ann: a\n{morning} Bo Li: b\n"
    assert chats(log, gap=6.01).spoken == TWO
    assert chats(log, gap=6).texts == [["a"], ["b"]]


def test_a_later_date_settles_the_order_of_day_and_month(chats):
    log = "1/2/24, 23:00 - Ann: a\n2/2/24, 01:00 - Bo: b\n{}, 09:00 - Ann: c\n"
    assert chats(log.format("13/2/24"), gap=6).texts == [["a", "b"], ["c"]]
    assert chats(log.format("2/13/24"), gap=6).texts == [["a"], ["b"], ["c"]]


def test_whatsapp_on_android(chats):
    found = chats(
        '14/03/2024, 09:00 - Ann created group "Sale: Friday"\n'
        '14/03/2024, 09:01 - Jo "JJ" Doe: POLL:\nOPTION: yes\n\n'
        "14/03/2024, 09:02 - ООО «Дом»: at 10:30: ok <This message was edited>\n"
        "14/03/2024, 09:03 - Work:Bo: \n10:30 - lunch: soup\n-----\nDoctor: rest\n"
    )
    assert found.spoken == [
        [
            ('Jo "JJ" Doe', "POLL:\nOPTION: yes"),
            ("ООО «Дом»", "at 10:30: ok"),
            ("Work:Bo", "10:30 - lunch: soup\n-----\nDoctor: rest"),
        ]
    ]
    assert (found.format, found.left_out) == ("WhatsApp export", {"system lines": 1})


def test_the_notices_of_an_ios_group_are_left_out_and_its_attachments_stay(chats):
    found = chats(
        "[14.03.24, 09:00:00] Töpfer: \u200eNachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.\n"
        "[14.03.24, 09:00:01] Töpfer: \u200eAnn hat dich hinzugefügt\n"
        "\u200e[14.03.24, 09:01:00] Ann: \u200eBild weggelassen\n"
        "[14.03.24, 09:02:00] ~\u202fBo: \u200eStandort: https://example.org/?q=1\n"
    )
    assert found.spoken == [[("Ann", "Bild weggelassen"), ("Bo", "Standort: https://example.org/?q=1")]]
    assert found.left_out == {"system lines": 2}


def test_a_qq_member_is_known_by_account_and_not_by_name(chats):
    heads = ["【潜水】小林(10001)", "林(^_^)(10001)", "小林(10002)", "(10003)", "大力鬼王(80000000)", "(1000000)"]
    found = chats("".join(f"2024/3/14 星期四 下午 1:0{n}:00 {head}\n好\n\n" for n, head in enumerate(heads)))
    assert found[0].roles == ["小林", "小林", "小林 (2)", "10003", "大力鬼王"]


def test_a_quoted_message_in_another_layout_is_text(chats):
    quote = "周青 2024-03-13 8:00:00\n[08:01] 周青: 早\n2024-03-15 09:00 开会"
    log = f"2024-03-14 9:00:00 A:林\n{quote}\n\n2024-03-14 9:01:00\n你撤回了一条消息\n\n"
    found = chats(log + "2024-03-14 9:02:00 周青\n好\n\n" * 9)
    assert found.spoken == [[("A:林", quote), *[("周青", "好")] * 9]]


QIANNIU = f"""青禾店
{"=" * 64}
即时消息
{"=" * 64}
{"-" * 28}买家甲{"-" * 28}
买家甲(2024-03-14 09:00:00):  在吗
青禾店:小周(2024-03-14 09:01:00):  在的
尺码：M
青禾店(2024-03-14 09:02:00):  请讲
{"=" * 64}
群聊
{"=" * 64}
{"-" * 28}粉丝群{"-" * 28}
买家乙(2024-03-14 10:00:00):  早
"""


def test_qianniu_says_who_is_staff_and_its_recipe_knows_its_encoding(chats):
    found = chats(QIANNIU.encode("gbk"), format="qianniu")
    assert found.spoken == [[("customer", "在吗"), ("agent", "在的\n尺码：M"), ("agent", "请讲")], [("买家乙", "早")]]
    assert chats(QIANNIU.encode("gbk"), encoding="gbk") == chats(QIANNIU, format="qianniu", encoding="utf-8") == found
    assert chats(QIANNIU, roles={"青禾店:*": "客服"})[0].roles == ["customer", "客服", "agent"]
    with pytest.raises(DataError, match="--from qianniu"):
        chats(QIANNIU.encode("gbk"))
    with pytest.raises(DataError, match="--encoding utf-8"):
        chats(QIANNIU, format="qianniu")
    assert chats(QIANNIU, gap=0.01)[1].roles == ["agent"]


def test_an_apps_name_also_reads_its_text_and_its_tables(chats):
    assert chats("(09:00:00 AM) Ann: a\n(09:01:00 AM) Bo Li: b\n", format="zendesk").spoken == TWO
    assert chats("Author,Content\nAnn,a\nBo Li,b\n", "a.csv", format="discord").spoken == TWO


def test_jd_has_entities_and_a_log_extension(chats):
    log = "\ufeff/*****以下为一通会话*****/\njd_1\t2024-03-14 09:00:00\t\n"
    log += "a&nbsp;&amp; b<br/>x?a&copy=1\n下单时间 2024-03-13 08:00:00\n"
    assert chats(log, "chat.log").spoken == [[("jd_1", "a & b\nx?a&copy=1\n下单时间 2024-03-13 08:00:00")]]


@pytest.mark.parametrize(
    "log",
    [
        "--- Log opened\n09:00 <@Ann> a\n09:00 -!- cy has joined\n09:00  * Ann waves\n09:01 < Bo> b\n",
        "2024-03-14 09:00:00\tAnn\ta\n2024-03-14 09:00:00\t-->\tcy has joined\n2024-03-14 09:01:00\t@Bo\tb\n",
        "Ann, [14.03.2024 09:00]\na\n\nBo, [14.03.2024 09:01]\nb\n",
        "<Ann> a\n<@Bo> b\n",
        "Conversation with Shop\nStarted on March 14, 2024 at 09:00 AM CET\n\n--- March 14, 2024 ---\n\n"
        "09:00 AM | Ann: a\n\n09:01 AM | Bo: b\n\n---\nExported from Shop on March 14, 2024 at 10:00 AM CET\n",
        "Dear:\n\n—————  2024-03-14  —————\n\nAnn  09:00\n\na\n\nBo  09:01\n\nb\n",
        "2024-03-14 09:00:00 Ann\na\n\n2024-03-14 09:00:30 以上是打招呼的内容\n\n2024-03-14 09:01:00 Bo\nb\n",
        "14.03.24, 09:00 - Group: Messages and calls are end-to-end encrypted.\n"
        "14.03.24, 09:00 - Ann: a\n14.03.24, 09:01 - Bo: b\n",
        "Ann: 03-14 09:00:00\na\n\nBo: 03-14 09:01:00\nb\n",
        "Ann  0:03\na\n\nBo  1:00:07\nb\n",
        "2024년 3월 14일 오전 9:00, Ann : a\n2024년 3월 14일 오전 9:01, Bo : b\n",
        "WEBVTT\n\nREGION\nid:a\nwidth:4%\nlines:3\nscroll:up\nx:1\n\n00:01.000 --> 00:02.000\n<v Ann>a<v Bo>b\n",
        "Ann 9:00:00\na\nBo 9:01:00\nb\n",
        "Ann  3/14 9:00:00\na\nBo  3/14 9:01:00\nb\n",
        "09:00:00 From Ann to Everyone:\n\ta\n09:01:00 From Bo to Everyone:\n\tb\n",
        "[2024-03-14 09:00:00] Ann: a\n[2024-03-14 09:00:30] Bo joined\n[2024-03-14 09:01:00] Bo: b\n",
        "2024-03-14 09:00:00 Ann：a\n2024-03-14 09:00:30 Bo joined\n2024-03-14 09:01:00 Bo：b\n",
        f"{'=' * 62}\nGuild: G\nChannel: c\n{'=' * 62}\n\n[3/14/2024 9:00 AM] Ann\na\n\n{{Reactions}}\n👍\n\n"
        f"[3/14/2024 9:01 AM] Bo (pinned)\nb\n\n{'=' * 62}\nExported 2 message(s)\n{'=' * 62}\n",
    ],
)
def test_other_layouts(chats, log):
    assert chats(log).spoken == [[("Ann", "a"), ("Bo", "b")]]


def test_blank_lines_and_titles_divide_a_typed_log_and_its_ids_hold(chats):
    found = chats("Visit\n[09:00] Ann: a\n[09:01] Bo: b\n\nDialogue 2\n[10:00] Ann: c\n[10:01] ann: d\n")
    assert found.spoken == [[("Ann", "a"), ("Bo", "b")], [("Ann", "c"), ("Ann", "d")]]
    assert [session.meta for session in found] == [{"title": "Visit"}, {"title": "Dialogue 2"}]
    assert (found[0].id, found[0].turns[0].meta) == (chats("Ann: a\nBo: b")[0].id, {"time": "09:00"})


@pytest.mark.parametrize(
    "typed",
    [
        "[09:00] Ann: a\nBo: b\n",
        "2024-03-14 09:00:00 Visit\nAnn: a\nBo: b\n",
        "Ann: a\nBo: b\nAnn: c\nBo: d\nAnn: e\nBo: f\nAnn:sent 2024-03-14 09:00:00\n",
    ],
)
def test_a_transcript_with_a_few_times_is_no_log(chats, typed):
    found = chats(typed)
    assert (found.format, found[0].roles[:2]) == ("transcript", ["Ann", "Bo"])


def test_blank_lines_divide_what_was_typed_in_whatsapps_layout_but_not_its_export(chats):
    log = "[14/03/2024, 09:00:00] Ann: a\n[14/03/2024, 09:01:00] Bo: b\n\n" * 2
    assert [len(session.turns) for session in chats(log)] == [2, 2]
    assert len(chats(log.replace("09:01", "09:00"))) == 1
    assert len(chats(log, format="whatsapp")) == len(chats("\u200e" + log)) == 1


def test_a_name_is_not_the_half_of_a_day_nor_an_ip_address_a_time(chats):
    assert chats("2024-03-14 09:00:00 am0n: a\n2024-03-14 09:01:00 pm_li: b\n")[0].roles == ["am0n", "pm_li"]
    log = "Ann 2024-03-14 09:00:00\nit is 172.17.42.10\nBo 2024-03-14 09:01:00\nb\n"
    assert chats(log).texts == [["it is 172.17.42.10", "b"]]


def test_turns_of_several_utterances(chats):
    assert chats("a __eou__ b __eou__ __eot__ c __eou__\n").spoken == [[("A", "a\nb"), ("B", "c")]]


def test_a_log_in_a_cell(read):
    cell = "(09:02:30 AM) Ann: a\nAddress: 4 Elm Row\n(09:03:01 AM) *** Bo joined the chat ***\n(09:05:02 AM) Bo: b"
    (session,) = read(f'id,transcript\n1,"{cell}"\n')
    assert (session.roles, session.texts) == (["Ann", "Bo"], ["a\nAddress: 4 Elm Row", "b"])


def test_webvtt_with_voices(chats):
    cues = [
        "NOTE by: me\nsecond line",
        "a1/9-0\n00:01.000 --> 00:02.000 align:start\n<v Quill, Nora>Is the <i>blue</i>\nteapot</v>",
        "00:02.000 --> 00:03.000\n<v Quill, Nora>back?</v>",
        "00:03.000 --> 00:04.000\n<v.loud Owen>Price: 5 &amp; up.\n<v Quill, Nora>Good.",
        "00:04.000 --> 00:05.000\nThanks.",
    ]
    assert chats("\ufeffWEBVTT\n\n" + "\n\n".join(cues), "call.vtt").spoken == [
        [("Quill, Nora", "Is the blue teapot back?"), ("Owen", "Price: 5 & up."), ("Quill, Nora", "Good. Thanks.")]
    ]


def srt(*texts):
    return "".join(f"{n}\r\n00:00:0{n},000 --> 00:00:0{n},900\r\n{text}\r\n\r\n" for n, text in enumerate(texts, 1))


def test_srt_with_names_in_the_text(chats):
    found = chats(
        srt("Maria de la\xa0Cruz: So", "and the point is: 42.", "- 医生：多久了？\r\n- 患者：两天", "7"), "call.srt"
    )
    assert found.spoken == [
        [("Maria de la Cruz", "So and the point is: 42."), ("医生", "多久了？"), ("患者", "两天 7")]
    ]
    assert chats(srt("[SPEAKER_00]: a.", "[SPEAKER_01]: b."), "call.srt")[0].roles == ["SPEAKER_00", "SPEAKER_01"]


def test_subtitles_with_no_names_are_one_role_with_a_warning(chats, caplog):
    assert chats(srt("Is it", "ready?", "Yes."), "a.srt").spoken == [[("unknown", "Is it ready?"), ("unknown", "Yes.")]]
    assert "line 2: no cue names its speaker" in caplog.text


def test_one_colon_among_many_cues_names_no_speaker(chats):
    assert set(chats(srt(*["So."] * 9) + srt("So.", "Remember: no."), "a.srt")[0].roles) == {"unknown"}


def test_text_outside_a_cue_is_counted_but_ids_and_notes_are_not(chats):
    found = chats(srt("Ann: a.\r\n\r\nstray", "Bo: b.\r\n\r\nNOTE\r\nby me", "Ann: c.\r\nNOTE it."), "a.srt")
    assert (found.texts, found.left_out) == ([["a.", "b.", "c. NOTE it."]], {"lines outside any message": 1})


def test_a_log_from_a_pipe(qads):
    log = "1/2/24, 23:00 - Ann: a\n2/2/24, 01:00 - Bo: b\n2/13/24, 09:00 - Ann: c\n"
    for format in "txt", "transcript", "whatsapp":
        assert len(qads("import", "-", "--from", format, "--gap", 6, input=log).stdout.splitlines()) == 3


@pytest.mark.parametrize("format", [None, "whatsapp"])
def test_an_export_with_only_system_lines_has_no_chats_and_counts_them(tmp_path, format):
    path = tmp_path / "chat.txt"
    path.write_text("14/03/2025, 09:00 - Messages are end-to-end encrypted.\n14/03/2025, 09:01 - Nora added you\n")
    corpus = read_records(path, ReadOptions(format=format))
    assert list(corpus) == []
    assert corpus.inputs[0].findings.left_out == {"system lines": 2}


def test_the_wrong_recipe_and_an_endless_message_are_refused(chats):
    with pytest.raises(DataError, match="no line opens a message of the format QQ export"):
        chats("Ann: a\nBo: b\n", format="qq")
    for opening in "14/03/2024, 09:00 - Ann: a\n", "Ann: a\n":
        with pytest.raises(DataError, match="no turn opens in over 1,000,000 characters"):
            chats(opening + ("x" * 999 + "\n") * 1100)


@pytest.mark.parametrize("opening", ["14/03/2024, 09:00 - Ann: a\n", "Ann: a\n"])
def test_endless_blank_lines_are_refused(chats, monkeypatch, opening):
    for module in "logs", "transcripts":
        monkeypatch.setattr(f"qads.dataset.readers.chats.{module}.MAX_UNBROKEN", 100)
    with pytest.raises(DataError, match="line 102: no turn opens"):
        chats(opening + "\n" * 200)


def test_a_terminals_colour_codes_hide_no_time_or_name(chats):
    lines = [
        f"\x1b[90m[09:0{n}]\x1b[0m \x1b[1;32m{name}\x1b[0m: {text}\x1b[K\n" for n, (name, text) in enumerate(TWO[0])
    ]
    assert chats("".join(lines), "chat.log").spoken == TWO


def test_sbv_time_lines_are_not_text(chats):
    text = "0:00:01.000,0:00:03.500\n>> Ann: a\n\n0:00:04.000,0:00:05.000\n>> Bo Li: b\n"
    assert chats(text, "call.sbv").spoken == TWO


def test_what_the_system_sends_is_no_turn(chats):
    sent = [*TWO[0], ("系统消息", "会话结束")]
    sessions = chats("".join(f"{name} 2025-03-01 09:0{n}:00\n{text}\n" for n, (name, text) in enumerate(sent)))
    assert (sessions.spoken, sessions.left_out["system lines"]) == (TWO, 1)
