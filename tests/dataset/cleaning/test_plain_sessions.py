import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset import CleanSettings, clean, read_records
from qads.dataset.cleaning.plain_sessions import parse_plain
from qads.dataset.io.input import Entry
from qads.dataset.readers.corpus import check_entry
from qads.dataset.readers.quick_parser import QuickSession
from qads.schemas.errors import DataError
from tests.builders import sessions

TEXTS = [
    "好的",
    'a "b" \\ \t😀\n/',
    "[流泪]",
    "",
    " a",
    "<b>a</b>",
    "a\x7f",
    "13812345678",
    "本次咨询已结束",
    "我叫李明",
]
SETTINGS = [{}, {"two_party": True}, {"max_turns": 3}, {"mask": ["name"]}, {"markup": False}, {"notice_roles": ["D"]}]


@given(sessions(annotators=2), st.data(), st.sampled_from(SETTINGS), st.booleans())
def test_a_file_gives_the_bytes_that_its_records_give(tmp_path_factory, record, data, settings, escaped):
    record.id = data.draw(st.sampled_from(["s1", "kim@example.org", "\x01é"]))
    record.meta = data.draw(st.sampled_from([{}, {"cleaning": {"phone": 1}}]))
    turn, role = data.draw(st.sampled_from(record.turns)), data.draw(st.sampled_from(["N", "ann_7"]))
    turn.text = data.draw(st.sampled_from(TEXTS))
    turn.meta = data.draw(st.sampled_from([None, {}, {"time": "9:00"}, {"time": "kim@example.org"}]))
    for turn in record.turns:
        turn.role = turn.role.replace("N", role)
    folder = tmp_path_factory.getbasetemp()
    source, quick, full = (folder / f"plain-{name}.jsonl" for name in ("in", "quick", "full"))
    fields = record.model_dump(exclude_none=True)
    source.write_text(json.dumps(fields, ensure_ascii=escaped, sort_keys=escaped), "utf-8")
    options = CleanSettings(**settings)
    assert clean(read_records(source), quick, settings=options) == clean([record], full, settings=options)
    assert quick.read_bytes() == full.read_bytes()


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"gold": {"tags": ["Q", "A"], "links": [[1, 0]]}}, QuickSession),
        ({"gold": {"tags": ["Q", "A"]}}, DataError),
        ({"gold": {"tags": ["Q"]}}, DataError),
        ({"annotations": [{"tags": ["O", "O"]}] * 2}, DataError),
        ({"id": ""}, DataError),
        ({"format": 3}, DataError),
    ],
)
def test_what_the_full_parser_refuses_is_refused_in_its_words(fields, kind):
    turns = [{"role": "P", "text": "a"}, {"role": "D", "text": "b"}]
    entry = Entry("line 1", json.dumps({"id": "s", "turns": turns} | fields))
    assert isinstance(parsed := parse_plain(entry), kind)
    assert (parsed.in_full() == check_entry(entry)) if kind is QuickSession else str(parsed) == str(check_entry(entry))
