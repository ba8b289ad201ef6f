"""Whatever has happened to a file, reading it gives records or a named error."""

import gzip
import io
import json
import zipfile
from contextlib import suppress
from functools import cache

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qads.dataset.readers.tables.layout import TableLayout
from qads.schemas.errors import DataError
from qads.schemas.parsing import dump_record
from tests.builders import session

RECORD = session("PDP", "Q A0 O", a1="Q A0 -")
TURNS = "session,role,text,time,gold,Li\n1,P,你好,2024-01-02 10:00,Q1,Q1\n1,D,b,1/2/2024 11:00,A1,O\n"
VALUES = {
    "records": json.loads(dump_record(RECORD)),
    "post": {"title": "t", "clauses": ["a", "b"], "gold": {"tags": ["C", "Q"], "links": [[0, 1]]}},
    "jia": {"sent": ["a", "b"], "role": ["P", "D"], "label": ["Q1", "A1"]},
    "edus": {
        "edus": [{"speaker": "a", "text": "x?"}, {"speaker": "b", "text": "y"}],
        "relations": [{"type": "QAP", "x": 0, "y": 1}],
    },
    "chat": {"id": 1, "messages": [{"role": "user", "content": [{"text": "a"}]}, {"from": "gpt", "value": "b"}]},
    "windows": [{"utterances": ["", "患者:a"]}, {"utterances": ["患者:a", "医生:b"]}],
    "rows": {"session": 1, "role": "P", "text": "a", "time": "10:00"},
    "studio": {"id": 1, "data": {"turns": [{"role": "P", "text": "a"}]}, "annotations": [{"result": []}]},
}
PIECES = [
    b"",
    b'"',
    b",",
    b"\n",
    b"\t",
    b"\x00",
    b"\xff",
    b"{",
    b"[",
    b":",
    b"-",
    b"9" * 30,
    b"e999",
    b"\\ud83d",
    b"null",
]
JSON = st.sampled_from(
    [None, True, -1, 99, 1.5, float("nan"), "", "x", "\ud83d", [], [[]], [None], ["x"], {}, {"a": 1}]
)

damaging = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


@cache
def samples():
    frame, book, layout = pd.read_csv(io.StringIO(TURNS)), io.BytesIO(), TableLayout.of([RECORD])
    frame.to_excel(book, index=False, engine="xlsxwriter")
    texts = {
        "turns.csv": TURNS,
        "turns.tsv": TURNS.replace(",", "\t").replace("time", "note").replace("session", "turn"),
        "exported.csv": pd.DataFrame(layout.rows(RECORD), columns=layout.columns).to_csv(index=False),
        "chats.csv": 'id,transcript\n1,"患者：a\n医生：b"\n2,"[{""role"": ""P"", ""text"": ""a""}]"\n',
        "posts.csv": "id,title,description\n1,a,b\n",
        "ubuntu.tsv": "2008-01-02T10:00:00.000Z\ta\t\tx\n2008-01-02T10:00:00.000Z\tb\ta\ty\n",
        "transcript.txt": "对话1\n患者：a\n[10:00] 医生：b\n\nA: c\n",
        "records.jsonl": dump_record(RECORD).decode(),
        "jia.json": json.dumps({"data": [VALUES["jia"]]}),
    }
    packed = {"turns.csv.gz": gzip.compress(TURNS.encode(), mtime=0), "turns.xlsx": book.getvalue()}
    return {name: text.encode() for name, text in texts.items()} | packed | {"turns.parquet": frame.to_parquet()}


def damaged(data, content):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, 999)) * len(content) // 1000
        end = start + data.draw(st.sampled_from([0, 0, 1, 1, 2, 5, 20, len(content)]))
        content = content[:start] + data.draw(st.sampled_from(PIECES)) + content[end:]
    return content


def changed(data, value):
    """The JSON value with one part of it replaced or left out."""
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 5)) == 5:
        return data.draw(JSON)
    value = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if data.draw(st.integers(0, 5)) == 5:
        del value[key]
    else:
        value[key] = changed(data, value[key])
    return value


def check(read, content, name):
    for options in {}, {"skip_invalid": True, "roles": {"D": "doctor"}}:
        with suppress(DataError):
            assert all(dump_record(record) for record in read(content, name, **options))


@pytest.mark.parametrize("name", samples())
@damaging
@given(data=st.data())
def test_damaged_bytes(read, name, data):
    check(read, damaged(data, samples()[name]), name)


@damaging
@given(data=st.data(), part=st.sampled_from(["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/workbook.xml"]))
def test_damage_inside_a_workbook(read, data, part):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(samples()["turns.xlsx"])) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, damaged(data, old.read(name)) if name == part else old.read(name))
    check(read, content.getvalue(), "a.xlsx")


@pytest.mark.parametrize("shape", VALUES)
@damaging
@given(data=st.data())
def test_json_of_the_wrong_shape(read, shape, data):
    items = data.draw(st.permutations([changed(data, VALUES[shape]), VALUES[shape]]))
    check(read, json.dumps(items), "a.json")
    check(read, "\n".join(map(json.dumps, items)), "a.jsonl")


@pytest.mark.parametrize("name", samples())
def test_the_samples_are_sound(read, name):
    assert read(samples()[name], name)
