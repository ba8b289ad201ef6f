import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given

from qads.schemas import DataError, Post, Session, Turn
from qads.schemas.json_schema import schema_files
from qads.schemas.parsing import dump_record, parse_record
from tests.builders import labelling, session, sessions

TURNS = [{"role": role, "text": "…"} for role in "PDPD"]


def gold(tags, links, **more):
    return {"id": "s", "turns": TURNS, "gold": {"tags": list(tags), "links": links, **more}}


def post(tags, links, duplicates=()):
    return {
        "id": "p",
        "clauses": ["a", "b", "c"],
        "gold": {"tags": list(tags), "links": links, "duplicates": duplicates},
    }


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (gold("AQOO", [[0, 1]]), "turn 0 links forward to turn 1"),
        (gold("QOAO", [[2, 0]]), "turn 2 links to turn 0 of the same role"),
        (gold("OAOO", [[1, 0]]), "tagged O, not Q"),
        (gold("QAOO", []), "turn 1 is tagged A but has no link"),
        (gold("QOOO", [[1, 0]]), "turn 1 has a link but is tagged O"),
        (gold("QOQA", [[3, 0], [3, 2]]), "turn 3 has two links"),
        (gold("QAOO", [[1, -1]]), "not there"),
        (gold("QCOO", []), "a session's tags are Q, A and O"),
        (gold("QO", []), "2 tags for 4 turns"),
        (gold("QOOO", [], scores=[1]), "1 scores for 4 turns"),
        (gold("QOOO", [], duplicates=[[0, 1]]), "only a post's"),
        (post("CQA", []), "a post's tags are Q, C and O"),
        (post("OQC", [[0, 1]]), "clause 0 has a link but is tagged O"),
        (post("QQC", [[1, 0]]), "only to a later one"),
        (post("CCQ", [[0, 1]]), "tagged C, not Q"),
        (post("CCQ", [], [[1, 1]]), "two different clauses"),
        ({"id": "s", "turns": []}, "turns is empty"),
        ({"id": "s", "turns": [{"role": "P"}]}, "turn 0, text is missing"),
        ({"id": "s", "turns": TURNS, "source": "x"}, "put your own fields under `meta`"),
        ({"id": "s", "turns": TURNS * 501}, "2,004 turns, and the limit is 2,000"),
        ({"id": "s", "turns": [{"role": "P", "text": "x" * 20_001}]}, "turn 0, text has 20,001 characters"),
        ({"id": "p", "clauses": ["x"] * 501}, "501 clauses, and the limit is 500"),
        ({"format": 3, "id": "s", "turns": TURNS}, "format 3 is newer"),
        (gold("QAOO", [[1, 0]], also_answers=[[3, 0]]), "turn 3 is in also_answers but is tagged O"),
        (gold("QOQO", [], also_answers=[[2, 0]]), "also_answers: turn 2 links to turn 0 of the same role"),
        (gold("QOQQ", [], also_answers=[[3, 0], [3, 2]]), "turn 3 is in also_answers twice"),
        ({"id": "p", "clauses": ["a"], "gold": {"tags": ["Q"], "also_answers": [[0, 0]]}}, "only a session's"),
        ({"id": "s", "turns": TURNS, "meta": {"x": json.loads("[" * 260 + "]" * 260)}}, "nests too deeply"),
        ({"id": "s", "turns": TURNS, "meta": {"x": json.loads("[" * 600 + "]" * 600)}}, "nests too deeply"),
        ({"id": "s", "turns": TURNS, "annotations": [{"by": "a", "tags": [None] * 4}] * 2}, "the same `by`"),
    ],
)
def test_a_fault_is_named_with_its_place(record, message):
    with pytest.raises(DataError, match=r"^f, line 3, record [sp]: ") as raised:
        parse_record(json.dumps(record), "f, line 3")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("line", "advice"),
    [('{"id": "s", "tur', "truncated"), ('{"id": "s",}', "remove the comma"), ("// chats", "comment")],
)
def test_broken_json_gets_advice(line, advice):
    with pytest.raises(DataError, match=advice):
        parse_record(line)


def test_an_untagged_turn_may_be_a_target_but_the_gold_is_then_incomplete():
    record = session("PD", "- A0")
    assert record.gold.links == [(1, 0)]
    assert record.complete_gold is None


def test_one_annotation_is_gold_by_itself_and_two_are_not():
    assert session("PD", a1="Q A0").complete_gold.by == "a1"
    assert session("PD", a1="Q A0", a2="Q O").complete_gold is None


def test_a_line_is_unescaped_versioned_and_keeps_every_meta():
    line = (
        '{"format":1,"id":"s","turns":[{"role":"P","text":"好吗","meta":{"at":null}}],'
        '"gold":{"by":"a","tags":["Q"],"links":[],"meta":{"seconds":3}},"meta":{"k":[1]}}\n'
    )
    assert dump_record(parse_record(line.replace('"format":1,', ""))).decode() == line


@given(sessions(annotators=2, also_answers=True))
def test_a_session_survives_writing_and_fits_the_schema(record):
    line = dump_record(record).decode()
    assert parse_record(line) == record
    jsonschema.Draft202012Validator(Session.model_json_schema()).validate(json.loads(line))


def test_only_a_record_with_also_answers_is_format_2():
    both = session("PDP", "Q Q>0 A1")
    assert (both.format, both.gold.links, both.gold.all_links) == (2, [(2, 1)], [(1, 0), (2, 1)])
    assert dump_record(both).startswith(b'{"format":2,')
    assert both.model_copy(update={"gold": labelling("Q Q A1", "imported")}) == session("PDP", "Q Q A1")
    both.gold.also_answers = []
    assert dump_record(both) == dump_record(session("PDP", "Q Q A1"))
    assert b"also_answers" not in dump_record(both)


def test_no_line_is_written_that_would_be_refused():
    record = session("P" * 300, texts=["长" * 20_000] * 300)
    with pytest.raises(DataError, match=r"record s1: it takes 17\.2 MB as JSON, and the limit is 16 MB"):
        dump_record(record)
    with pytest.raises(DataError, match=r"long\.csv, record s1: it takes"):
        parse_record(record.model_dump(), "long.csv")


def test_numpy_values_become_plain_and_nan_is_no_text():
    record = Session(id=np.int64(7), turns=[Turn(role="P", text=12)], meta={"n": {"deep": np.arange(2)}})
    record.meta["later"] = np.float32(0.5)
    written = json.loads(dump_record(record))
    assert (written["id"], written["turns"][0]["text"]) == ("7", "12")
    assert written["meta"] == {"n": {"deep": [0, 1]}, "later": 0.5}
    with pytest.raises(ValueError, match="NaN"):
        Turn(role="P", text=float("nan"))
    record.meta["later"] = object()
    with pytest.raises(DataError, match=r"record 7: .*`meta` holds a object"):
        dump_record(record)


def test_a_post_is_told_from_a_session():
    assert parse_record('{"id": 7, "title": "t"}') == Post(id="7", title="t")


def test_the_schema_files_are_current():
    for path, text in schema_files().items():
        assert json.loads(path.read_text(encoding="utf-8")) == json.loads(text), (
            "run python -m qads.schemas.json_schema"
        )
