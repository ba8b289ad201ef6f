import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qads.dataset.io.input import Entry
from qads.dataset.pairs import session_view
from qads.dataset.pairs.session_view import SessionView, parse_view, view_of
from qads.dataset.readers.corpus import check_entry
from qads.schemas import DataError, Labelling, Session, Turn
from tests.builders import sessions

ODD_VALUES = [None, True, 0, 1, 2, -1, 1.0, 0.5, 10**30, "", "1", "Q", "C", "P", "字" * 20_001, [], [[1, 0]], {}]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


def values(view):
    names = [*Labelling.model_fields, "complete", "all_links"]
    labelling = view.labelling and [getattr(view.labelling, name) for name in names]
    return view._replace(labelling=labelling, turns=[turn.meta for turn in view.turns])


@pytest.mark.parametrize(
    ("quick", "model"),
    [(session_view._Session, Session), (session_view._Turn, Turn), (session_view._Labelling, Labelling)],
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
    assert isinstance(parse_view(Entry("line 1", json.dumps(data))), SessionView)
    holder, key = random.choice(list(places(data)))
    holder["unknown" if isinstance(holder, dict) and random.random() < 0.1 else key] = random.choice(ODD_VALUES)
    entry = Entry("line 1", json.dumps(data))
    quick, full = parse_view(entry), check_entry(entry)
    if isinstance(full, DataError):
        assert str(quick) == str(full)
    else:
        assert values(view_of(quick, "")) == values(view_of(full, ""))


@pytest.mark.parametrize("place", ["record", "turn", "gold"])
def test_it_refuses_the_depths_of_meta_that_a_session_does(place):
    for depth in range(240, 270):
        record = {"id": "s", "turns": [turn := {"role": "P", "text": ""}], "gold": (gold := {"tags": ["O"]})}
        {"record": record, "turn": turn, "gold": gold}[place]["meta"] = {"x": json.loads("[" * depth + "]" * depth)}
        entry = Entry("here", json.dumps(record))
        assert isinstance(parse_view(entry), DataError) == isinstance(check_entry(entry), DataError), depth
