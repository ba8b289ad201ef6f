import gzip
import io
import tracemalloc
from datetime import datetime

import pandas as pd
import pytest

from qads.dataset import ReadOptions, read_records
from qads.schemas.errors import DataError, UsageError

CLEAN = 'session,role,text\n007,P,NA\n007,D,"null, 007"\n8,P,你好\n'
EXPECTED = {"007": [("P", "NA"), ("D", "null, 007")], "8": [("P", "你好")]}


def spoken(records):
    return {record.id: list(zip(record.roles, record.texts)) for record in records}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "session;role;text\n007;P;NA\n007;D;null, 007\n8;P;你好",
        "sep=|\nsession|role|text\n007|P|NA\n007|D|null, 007\n8|P|你好",
        "session\trole\ttext\n007\tP\tNA\n007\tD\tnull, 007\n8\tP\t你好",
        'Session ID , ROLE, Text (raw),\n007, P, NA ,\n\n  \n007, D, "null, 007",\n8, p, 你好,\n,,,\n',
        "Chats, March\nDescription,all of them\n\n" + CLEAN,
        CLEAN.replace("session,role,text", "会话ID,角色,内容"),
        CLEAN.replace("8,P", "session,role,text\n8,P"),
        CLEAN.replace("007,D", ",D"),
        CLEAN.replace("007,D", "００７,D"),
        CLEAN.replace("8,P", "8,Ｐ"),
        CLEAN + "Total,,\n",
        'role,text,conversation\nP,NA,007\nP,你好,8\nD,"null, 007",007\n',
        'id,speaker,message,turn\n007,D,"null, 007",10\n8,P,你好,1\n007,P,NA,9.0\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(read, content):
    assert spoken(read(content)) == EXPECTED


def test_parquet_gzip_and_standard_input(read, qads):
    frame = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False).set_axis([5, 3, 9])
    assert spoken(records := read(frame.to_parquet(), "chats.parquet")) == EXPECTED
    assert records[1].meta == {}
    assert spoken(read(gzip.compress(CLEAN.encode()), "chats.CSV.gz")) == EXPECTED
    assert spoken(read(qads("import", "-", "--from", "csv", input=CLEAN).stdout, "out.jsonl")) == EXPECTED
    assert "--from csv" in qads("import", "-", input=CLEAN, status=1).stderr


def test_quotation_marks_in_a_tsv_are_text_unless_they_quote_cells(read):
    assert read('role\ttext\nP\t"Hi" he said\nD\t"no\n', "a.tsv")[0].texts == ['"Hi" he said', '"no']
    assert read('role\ttext\nP\t"two\nlines"\n', "a.tsv")[0].texts == ["two\nlines"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024-01-31T23:59:00", "2024-02-01 00:01"),
        ("2024-01-31T10:00:00+08:00", "2024-01-31T03:00:00Z"),
        ("31/01/2024 9:00", "01/02/2024 8:00"),
        ("1/31/2024 11:00 AM", "1/31/2024 1:00 PM"),
        ("02.01.2024 10:00", "01.02.2024 09:00"),
        ("2024/1/9 9:05", "2024/1/10 8:00"),
        ("2024年1月9日 上午11:05", "2024年1月9日 下午1:00"),
        ("9 Jan 2024 10:00", "10 Jan 2024 09:00"),
        ("999999999", "1700000000"),
        ("45322.4", "45322.41"),
        ("9:05", "10:00"),
        ("23:59", "00:01"),
    ],
)
def test_rows_are_ordered_by_time(read, earlier, later):
    for rows in f"1,P,a,{earlier}\n1,D,b,{later}", f"1,D,b,{later}\n1,P,a,{earlier}":
        (session,) = read(f"session,role,text,时间\n{rows}")
        assert session.texts == ["a", "b"]
        assert session.turns[0].meta == {"time": earlier}


def test_newest_first_keeps_the_order_within_a_minute(read):
    rows = "1,P,c,2024-01-02,00:01\n1,D,b,2024-01-01,10:00\n1,P,a,2024-01-01,10:00"
    assert read(f"session,role,text,date,time\n{rows}")[0].texts == ["a", "b", "c"]


def test_an_ambiguous_date_is_settled_by_its_column_or_refused(read):
    table = "session,role,text,time\n1,P,a,01/02/2024 10:00\n1,D,b,02/01/2024 10:00\n"
    assert read(table + "2,P,c,13/01/2024 10:00")[0].texts == ["b", "a"]
    assert read(table + "2,P,c,01/13/2024 10:00")[0].texts == ["a", "b"]
    assert read(table, columns={"time": ""})[0].texts == ["a", "b"]
    with pytest.raises(DataError, match="line 2: 01/02/2024 10:00 may have the day or the month first"):
        read(table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3", "its columns are a, b, c.*--column text="),
        ("session,side of desk,text\n1,P,hi", "no column says who speaks.*--column role="),
        ("session,role,text\n1,P,hi, there", "line 2: 4 cells under 3"),
        ('session,role,text\n1,P,a\n1,D,"cut', "line 3: .*truncated"),
        ("session,role,text\n1,P,a\n1,,b", "line 3: the column role is empty"),
        ("session,role,text,turn\n1,P,a,first", "line 2: first is not a turn number"),
        ("session,role,text,time\n1,P,a,soon", "line 2: soon is not a time"),
        ("session,role,text,time\n1,P,a,45322.4\n1,D,b,2024-01-01", "line 2: unlike the others"),
        ("session,role,text\n1.23457E+17,P,a", "line 2: .*rounded"),
        ("session,role,text\n1,P,a\n2,P,b\n1,D,c\n,D,d", "line 5: no session id"),
        ("session,role,text,gold\n1,P,a,Q1\n1,D,b,B1", "session 1, column gold, turn 1: the label 'B1'"),
        ("session,role,text\n" + "1,P,a\n" * 2001, "limit of 2,000 turns"),
        ("会话ID,角色,内容\n1,患者,你好".encode("gb18030"), "--encoding gb18030"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_its_place_and_cause(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_bad_row_costs_only_its_session(read):
    assert spoken(read(CLEAN + "9,P,hi, there\n9,D,yes\n", skip_invalid=True)) == EXPECTED


def test_columns_by_option(read):
    table = CLEAN.replace("session,role,text", "k,w,s")
    assert spoken(read(table, columns={"session": "K", "role": "w", "text": "s"})) == EXPECTED
    with pytest.raises(DataError, match="has no column said; its columns are k, w, s"):
        read(table, columns={"text": "said"})
    with pytest.raises(UsageError, match="FIELD=NAME"):
        read(table, columns={"s": "text"})


def test_other_columns_go_to_the_meta_of_the_session_or_the_turn(read):
    (session,) = read("session,role,sender,text,科室,mood,quarter\n1,P,Li,a,儿科,sad,Q1\n1,D,Wu,b,,calm,Q1")
    assert session.meta == {"科室": "儿科", "quarter": "Q1"}
    assert [(turn.speaker, turn.meta) for turn in session.turns] == [("Li", {"mood": "sad"}), ("Wu", {"mood": "calm"})]


def test_sessions_without_ids(read):
    first, second = read("turn,role,text\n1,P,a\n2,D,b\n1,P,c\n")
    assert (first.texts, second.texts) == (["a", "b"], ["c"])
    assert read("role,text\nP,c\n", "renamed.csv")[0].id == second.id
    assert [each.texts for each in read("id,role,text\n1,P,a\n2,D,b\n")] == [["a", "b"]]


def test_labels_in_a_gold_column_and_one_for_each_annotator(read):
    table = "session,role,text,标注,小王,annotator 2\n1,P,a,Q1,q 1,\n1,D,b,A1,Ａ１,O\n2,P,c,,O,\n"
    first, second = read(table)
    assert (first.gold.tags, first.gold.links) == (["Q", "A"], [(1, 0)])
    assert [(each.by, each.tags) for each in first.annotations] == [("小王", ["Q", "A"]), ("annotator 2", [None, "O"])]
    assert second.gold is None
    assert [each.by for each in second.annotations] == ["小王"]
    assert [each.by for each in read(table, columns={"annotators": "小王"})[0].annotations] == ["小王"]


def test_a_label_column_of_something_else_is_kept_as_meta(read, caplog):
    (session,) = read("session,role,text,label\n1,P,a,greeting\n1,D,b,refund\n")
    assert session.gold is None
    assert session.turns[1].meta == {"label": "refund"}
    assert "does not hold Q1" in caplog.text


def test_a_workbook_as_it_comes(read, workbook, caplog):
    header = ["会话ID", "角色", "内容", "时间"]
    at = [datetime(2024, 1, 1, 9, minute) for minute in range(3)]
    rows = [["三月记录"], [], header, [12, "P", "b", at[1]], [None, None, "007", at[0]], [None, "D", 120, at[2]]]
    content = workbook(
        merged=["A1:D1", "A4:A6", "B4:B5"],
        March=rows,
        Notes=[["Description"], ["exported by hand"]],
        April=[header, [20240401001, "P", "NA"], [None, "D", 0.5]],
    )
    assert spoken(read(content, "a.xlsx")) == {
        "12": [("P", "007"), ("P", "b"), ("D", "120")],
        "20240401001": [("P", "NA"), ("D", "0.5")],
    }
    assert "sheet Notes: left out" in caplog.text
    assert [each.id for each in read(content, "a.xlsx", sheet="april")] == ["20240401001"]
    with pytest.raises(DataError, match="its sheets are March, Notes, April"):
        read(content, "a.xlsx", sheet="May")


def test_an_id_on_two_sheets_runs_on_only_from_foot_to_head(read, workbook):
    header, one, two = ["session", "role", "text"], [1, "P", "a"], [2, "P", "b"]
    ran_on = read(workbook(A=[header, one, two], B=[header, [2, "D", "c"]]), "a.xlsx")
    assert spoken(ran_on) == {"1": [("P", "a")], "2": [("P", "b"), ("D", "c")]}
    restarted = read(workbook(A=[header, one, two], B=[header, one, two]), "a.xlsx")
    assert [each.id for each in restarted] == ["A/1", "A/2", "B/1", "B/2"]


@pytest.mark.parametrize("header", ["chat id,transcript,agent", "编号,内容,agent", "session,text,agent"])
def test_a_row_for_each_chat(read, header):
    first, second = read(f'{header}\n01,"患者：能吃吗\n\n医生：能",Wu\n02,Customer: hi? Agent: hello,Li\n')
    assert spoken([first, second]) == {
        "01": [("患者", "能吃吗"), ("医生", "能")],
        "02": [("Customer", "hi?"), ("Agent", "hello")],
    }
    assert first.meta == {"agent": "Wu"}


def test_chats_that_got_no_reply(read):
    records = read('id,transcript\n1,Ann: hello\n2,Cy: anyone\n3,"Di: hi\nBo: yes"\n')
    assert [each.roles for each in records] == [["Ann"], ["Cy"], ["Di", "Bo"]]


def test_messages_in_a_parquet_column(read):
    messages = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
    content = pd.DataFrame({"id": [7], "messages": [messages]}).to_parquet()
    assert spoken(read(content, "a.parquet")) == {"7": [("user", "a"), ("assistant", "b")]}


def test_a_row_for_each_post(read):
    (post,) = read("id,author,title,content\n007,Li,NA,Is it?\n")
    assert (post.id, post.title, post.description, post.meta) == ("007", "NA", "Is it?", {"author": "Li"})
    assert [each.description for each in read("问题\n能吃吗; 能喝吗\n疼; 怎么办\n")] == ["能吃吗; 能喝吗", "疼; 怎么办"]


def test_the_real_table_of_posts(shared):
    path = shared / "data/raw/medical-questions.gb18030.csv"
    posts = list(read_records(path, ReadOptions(encoding="gb18030")))
    assert len({post.id for post in posts}) == 7644
    assert all(post.title and post.meta.keys() == {"department", "answer"} for post in posts)


def test_memory_does_not_follow_the_text_of_a_table(tmp_path, read):
    read(CLEAN)
    path = tmp_path / "large.csv"
    path.write_text("session,role,text\n" + "".join(f"{n // 10},{n % 2},{'x' * 4000}\n" for n in range(3000)))
    tracemalloc.start()
    count = sum(1 for _ in read_records(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("empty", ["\n", ",,\n"])
def test_more_empty_rows_than_a_sheet_has_are_refused(read, monkeypatch, empty):
    monkeypatch.setattr("qads.dataset.readers.tables.cells._MOST_EMPTY_ROWS", 100)
    (session,) = read(f"session,role,text\n1,P,Why?\n{empty * 100}1,D,So.\n{empty * 100}")
    assert session.texts == ["Why?", "So."]
    with pytest.raises(DataError, match="line 3: over the limit of 100 empty rows"):
        read(f"session,role,text\n1,P,Why?\n{empty * 101}")


def test_a_small_gzip_of_endless_empty_rows_is_refused_without_reading_the_rest(tmp_path):
    path = tmp_path / "bomb.csv.gz"
    path.write_bytes(gzip.compress(b"role,text\n" + b"\n" * 2**21)[:-8])  # Reading to the end would find it truncated.
    with pytest.raises(DataError, match="line 2: over the limit of 1,048,576 empty rows"):
        list(read_records(path))


def test_an_endless_session_is_refused_without_reading_the_rest(read):
    with pytest.raises(DataError, match="line 2: over the limit of 2,000 turns"):
        read("role,text\n" + "P,Why?\nD,So.\n" * 1500 + 'P,"never closed')
