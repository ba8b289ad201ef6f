import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qads.dataset.io.input import Entry
from qads.dataset.pairs import fast_parser as quick_parsing
from qads.dataset.readers.corpus import check_entry
from qads.schemas import DataError, Labelling, Session, Turn
from tests.builders import sessions

ODD_VALUES = [None, True, 0, 1, 2, -1, 1.0, 0.5, 10**30, "", "1", "Q", "C", "P", "字" * 20_001, [], [[1, 0]], {}]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize(
    ("quick", "model"),
    [(quick_parsing._Session, Session), (quick_parsing._Turn, Turn), (quick_parsing._Labelling, Labelling)],
)
def test_it_keeps_up_with_the_records(quick, model):
    assert set(quick.__struct_fields__) == set(model.model_fields)
    assert set(model.__pydantic_decorators__.model_validators) <= {"_check_labellings"}
    assert not model.__pydantic_decorators__.field_validators


@settings(max_examples=200)
@given(sessions(annotators=1), st.randoms())
def test_it_accepts_and_refuses_what_a_session_does(record, random):
    data = record.model_dump(mode="json")
    assert isinstance(quick_parsing.quick_entry(Entry("line 1", json.dumps(data))), msgspec.Struct)
    holder, key = random.choice(list(places(data)))
    holder["unknown" if isinstance(holder, dict) and random.random() < 0.1 else key] = random.choice(ODD_VALUES)
    entry = Entry("line 1", json.dumps(data))
    quick, full = quick_parsing.quick_entry(entry), check_entry(entry)
    if isinstance(full, DataError):
        assert str(quick) == str(full)
    else:
        assert quick.id == full.id
        assert (quick.roles, quick.texts) == (full.roles, full.texts)
        for ours, theirs in (quick.gold, full.gold), (quick.complete_gold, full.complete_gold):
            assert (ours and (ours.tags, ours.links)) == (theirs and (theirs.tags, theirs.links))
