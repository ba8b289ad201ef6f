import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qads.baselines import write_predictions
from qads.dataset import read_records
from qads.dataset.io.input import Entry
from qads.dataset.readers.corpus import check_entry
from qads.dataset.readers.quick_parser import QuickLabelling, QuickSession, QuickTurn, parse_quickly
from qads.exports.release.demo import SAMPLE
from qads.schemas import DataError, Labelling, Session, Turn
from qads.schemas.parsing import dump_record
from tests.builders import sessions

ODD_VALUES = [None, True, 0, 1, 2, -1, 1.0, 0.5, 10**30, "", "1", "Q", "C", "P", "字" * 20_001, [], [[1, 0]], {}]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize(
    ("quick", "model"),
    [(QuickSession, Session), (QuickTurn, Turn), (QuickLabelling, Labelling)],
)
def test_it_keeps_up_with_the_records(quick, model):
    assert set(quick.__struct_fields__) == set(model.model_fields)
    assert set(model.__pydantic_decorators__.model_validators) <= {"_check_labellings"}
    assert not model.__pydantic_decorators__.field_validators


@settings(max_examples=200)
@given(sessions(annotators=1, also_answers=True), st.sampled_from(["gold", "prediction"]), st.randoms())
def test_it_accepts_and_refuses_what_a_session_does(record, field, random):
    data = record.model_dump(mode="json")
    data[field] = data.pop("gold") | {"scores": [0.5] * len(record.turns)}
    assert isinstance(parse_quickly(Entry("line 1", json.dumps(data))), QuickSession)
    holder, key = random.choice(list(places(data)))
    holder["unknown" if isinstance(holder, dict) and random.random() < 0.1 else key] = random.choice(ODD_VALUES)
    entry = Entry("line 1", json.dumps(data))
    quick, full = parse_quickly(entry), check_entry(entry)
    if isinstance(full, DataError):
        assert str(quick) == str(full)
    elif isinstance(quick, QuickSession):
        assert (quick.in_full(), quick.line()) == (full, dump_record(full))


@given(st.recursive(st.floats(-1e15, 1e15) | st.integers(-(2**63), 2**63) | st.text(), st.lists))
def test_it_writes_the_bytes_that_a_session_does(value):
    turns = [{"meta": {}, "text": "", "role": "P", "speaker": None}, {"role": "D", "text": "", "meta": {"x": None}}]
    gold = {"tags": ["O", "O"], "also_answers": [], "scores": [1, 1e-7]}
    entry = Entry("here", json.dumps({"meta": {"x": value}, "gold": gold, "turns": turns, "id": "s", "format": 2}))
    assert parse_quickly(entry).line() == dump_record(check_entry(entry))


def test_it_writes_no_line_that_would_be_refused():
    session = parse_quickly(Entry("here", '{"id": "s", "turns": [{"role": "P", "text": ""}]}'))
    session.meta["x"] = "x" * 2**24
    with pytest.raises(DataError, match="limit is 16 MB"):
        session.line()


@pytest.mark.parametrize("place", ["record", "turn", "gold"])
def test_it_refuses_the_depths_of_meta_that_a_session_does(place):
    for depth in range(240, 270):
        record = {"id": "s", "turns": [turn := {"role": "P", "text": ""}], "gold": (gold := {"tags": ["O"]})}
        {"record": record, "turn": turn, "gold": gold}[place]["meta"] = {"x": json.loads("[" * depth + "]" * depth)}
        entry = Entry("here", json.dumps(record))
        assert isinstance(parse_quickly(entry), DataError) == isinstance(check_entry(entry), DataError), depth


@pytest.mark.parametrize("further", [b"", b'{"id": 7, "turns": [{"role": "P", "text": "Why?"}]}'])
def test_matching_a_file_gives_the_bytes_that_its_records_give(tmp_path, further):
    (source := tmp_path / "in.jsonl").write_bytes(SAMPLE.read_bytes() + further)
    quick, full = tmp_path / "quick.jsonl", tmp_path / "full.jsonl"
    assert write_predictions(read_records(source), quick) == write_predictions(list(read_records(source)), full)
    assert quick.read_bytes() == full.read_bytes()
