"""Tables as chat programs and help desks export them."""

import openpyxl
import pytest

from qads.dataset import ReadOptions, read_records
from qads.exports.formats.registry import export
from qads.schemas import DataError, meta
from qads.schemas.limits import MAX_TURNS
from tests.builders import labelling

TWEETS = """tweet_id,author_id,created_at,text,in_response_to_tweet_id
12,KilnShop,Thu Mar 14 09:05:02 +0000 2024,Since Monday.,11.0
11,700001,Thu Mar 14 09:02:30 +0000 2024,Is it back in stock?,
22,RailCo,Thu Mar 14 09:04:00 +0000 2024,At noon.,21.0
21,700002,Thu Mar 14 09:03:00 +0000 2024,When is the next train?,
"""


@pytest.mark.parametrize(
    ("name", "columns", "turns"),
    [
        ("reply-ids.csv", {}, [2, 2]),
        ("headerless.tsv", {}, [2, 2]),
        ("headerless.tsv", {"session": "1", "role": "3", "text": "7"}, [2, 2]),
        ("utterance-id-order.csv", {}, [4]),
        ("wechat-memotrace.csv", {}, [2, 2]),
        ("wechat-memotrace.csv", {"text": "StrContent", "role": "IsSender", "session": "TalkerId"}, [2, 2]),
        ("wechat-memotrace-v3.csv", {}, [2]),
        ("discord.csv", {}, [4]),
    ],
)
def test_the_shapes_of_real_exports(shared, name, columns, turns):
    sessions = list(read_records(shared / "inputs" / name, ReadOptions(columns=columns)))
    assert [(len(session.turns), len({*session.roles})) for session in sessions] == [(count, 2) for count in turns]


def test_reply_ids_make_threads_and_are_kept(read):
    first, second = read(TWEETS)
    assert (first.texts, second.roles) == (["Is it back in stock?", "Since Monday."], ["700002", "RailCo"])
    assert [meta.REPLY_TO.get(turn) for turn in first.turns] == [None, 0]


def test_a_table_is_cut_at_gaps_by_the_option_or_past_the_limit(read):
    def chat(messages):
        rows = (f"c,{'PD'[n % 2]},m{n},{1_700_000_000 + n * 60 + n // 1500 * 86_400}" for n in messages)
        return "session,role,text,time\n" + "\n".join(rows)

    short = chat([0, 1, 1500, 1501])
    assert [session.id for session in read(short)] == ["c"]
    assert [(session.id, len(session.turns)) for session in read(short, gap=6)] == [("c/1", 2), ("c/2", 2)]
    assert [len(session.turns) for session in read(chat(range(MAX_TURNS + 1)))] == [1500, MAX_TURNS - 1499]


def test_utterance_ids_order_the_turns_before_times_do(read):
    (session,) = read("session,utterance_id,role,timestamp,text\n1,0,T,00:00:19,a\n1,1,C,00:00:18,b\n")
    assert session.texts == ["a", "b"]


BARE = "a1\t0\t今天发货吗\na1\t1\t今天发\na2\t0\t能开发票吗\na2\t1\t可以\n"


def test_a_table_without_a_header_is_read_if_its_columns_are_plain(read, caplog):
    assert [session.roles for session in read(BARE, "chats.tsv")] == [["0", "1"]] * 2
    assert "read as with --column session=1 --column role=2 --column text=3" in caplog.text


@pytest.mark.parametrize(
    "rival",
    ["Q A O A", "x x x y", "发货了吗今天 已经发出去了 可以开发票吗 当然是可以的"],
    ids=["role", "session", "text"],
)
def test_with_a_rival_column_it_is_refused_with_options_that_read_it(read, rival):
    rows = "".join(f"{line}\t{cell}\n" for line, cell in zip(BARE.splitlines(), rival.split()))
    with pytest.raises(DataError, match=r"no header.* --column session=1 --column role=2 --column text="):
        read(rows, "chats.tsv")
    sessions = read(rows, "chats.tsv", columns={"session": "1", "role": "2", "text": "3"})
    assert [session.texts for session in sessions] == [["今天发货吗", "今天发"], ["能开发票吗", "可以"]]


@pytest.mark.parametrize(
    ("column", "shown", "hidden"),
    [
        ("Public", "TRUE", "FALSE"),
        ("is_private", "0", "1"),
        ("Internal", "no", "yes"),
        ("Message type", "Reply", "Internal note"),
        ("Visibility", "public", "internal"),
        ("消息类型", "文本", "内部备注"),
    ],
)
def test_internal_notes_are_never_turns(qads, workbook, tmp_path, column, shown, hidden):
    rows = [["Ticket ID", "Author", "Comment", column], [7, "Ann", "Where is it?", shown]]
    rows += [[7, "Bo", "She is rude", hidden], [7, "Bo", "On its way", shown]]
    (path := tmp_path / "desk.xlsx").write_bytes(workbook(Tickets=rows))
    corpus = read_records(path)
    (session,) = corpus
    assert session.texts == ["Where is it?", "On its way"] and "rude" not in session.model_dump_json()
    assert corpus.inputs[0].findings.left_out == {"internal notes": 1}
    assert len(next(iter(read_records(path, ReadOptions(columns={"kind": ""})))).turns) == 3


@pytest.mark.parametrize(
    "content",
    [
        "session,role,text,system\n1,P,Why?,Windows\n1,D,So.,Windows",
        'id,transcript,system\n1,"P: Why?\nD: So.",Windows',
    ],
)
def test_a_column_named_system_is_no_prompt(read, tmp_path, content):
    (session,) = read(content)
    session.gold = labelling("Q A0")
    export([session], tmp_path / "chat.jsonl", to="chat")
    assert session.meta["system"] == "Windows" and "Windows" not in (tmp_path / "chat.jsonl").read_text()


def test_a_help_desks_workbook_with_totals_and_system_rows(tmp_path):
    book = openpyxl.Workbook()
    for ticket, month in enumerate(["三月", "四月"], 1):
        sheet = book.create_sheet(month)
        sheet.append(["工单号", "创建时间", "消息发送时间", "发送人", "发送人类型", "消息类型", "消息内容"])
        sheet.append([ticket, "2025-03-01 08:00", "2025-03-01 09:02", "张丽", "客服", "文本", "有的"])
        sheet.append([ticket, "2025-03-01 08:00", "2025-03-01 09:01", "系统", "系统", "系统消息", "会话已转接"])
        sheet.append([ticket, "2025-03-01 08:00", "2025-03-01 09:00", "陈晨", "访客", "文本", "有货吗"])
        sheet.append(["合计", 1])
    book.save(tmp_path / "desk.xlsx")
    sessions = [(session.id, session.roles, session.texts) for session in read_records(tmp_path / "desk.xlsx")]
    assert sessions == [(id, ["访客", "客服"], ["有货吗", "有的"]) for id in "12"]


def test_a_column_of_sides_by_an_unknown_name_is_pointed_out(tmp_path, caplog):
    rows = "1,Ann,Customer,a\n1,Bo,Agent,b\n2,Cy,Customer,c\n2,Bo,Agent,d\n"
    (tmp_path / "desk.csv").write_text(f"Case number,Comment author,Written as,Body text\n{rows}")
    assert [session.roles for session in read_records(tmp_path / "desk.csv")] == [["Ann", "Bo"], ["Cy", "Bo"]]
    assert '--column "role=Written as"' in caplog.text


def test_a_ticket_list_with_answers_gives_sessions_only_when_asked(tmp_path):
    rows = "1,Paying,Do you take cards?,We do.\n2,Do you ship...,Do you ship abroad?,\n3,,,Closed.\n"
    (path := tmp_path / "tickets.csv").write_text(f"Ticket ID,Subject,Description,Resolution\n{rows}")
    assert next(iter(read_records(path))).meta == {"Resolution": "We do."}
    paid, open_, blank = read_records(path, ReadOptions(columns={"answer": "Resolution"}))
    assert (paid.id, paid.texts, paid.gold.links) == ("1", ["Paying\nDo you take cards?", "We do."], [(1, 0)])
    assert (open_.texts, open_.gold.tags, blank.roles) == (["Do you ship abroad?"], ["Q"], ["agent"])


def test_notes_and_events_are_known_by_any_usual_column_of_types(tmp_path):
    rows = "1,Ann,Public reply,a\n1,Bo,Internal note,secret\n1,Bo,Public reply,b\n1,,Status change,Closed\n"
    (path := tmp_path / "desk.csv").write_text(f"Ticket #,Author,Note type,Comment\n{rows}")
    assert [session.texts for session in read_records(path)] == [["a", "b"]]
