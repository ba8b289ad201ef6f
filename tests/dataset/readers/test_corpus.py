import numpy as np
import pandas as pd
import pytest

from qads.dataset import Rating, ReadOptions, read_ratings, read_records, write_records
from qads.dataset.readers.corpus import as_records
from qads.schemas import DataError, UsageError
from tests.builders import session

RECORDS = [session("PD", "Q A0", id=name) for name in "abc"]


@pytest.fixture
def path(tmp_path):
    write_records(RECORDS, tmp_path / "in.jsonl")
    return tmp_path / "in.jsonl"


def test_a_corpus_can_be_iterated_twice_at_once(path):
    corpus = read_records(path)
    assert list(zip(corpus, corpus)) == list(zip(RECORDS, RECORDS))
    path.write_bytes(path.read_bytes().replace(b'"b"', b'"a"'))
    corpus = read_records(path, ReadOptions(skip_invalid=True))
    assert [(one.id, other.id) for one, other in zip(corpus, corpus)] == [("a", "a"), ("c", "c")]
    assert corpus.skipped == 1


def test_paths_dicts_and_a_lone_record_are_records_too(path):
    dicts = [record.model_dump() for record in RECORDS]
    for given in path, str(path), [path], dicts, iter(dicts), tuple(RECORDS):
        assert list(as_records(given)) == RECORDS
    assert as_records(RECORDS[0]) == as_records(dicts[0]) == RECORDS[:1]


@pytest.mark.parametrize("given", [None, 7, [1], [["P", "hello"]]])
def test_anything_else_is_a_usage_error(given):
    with pytest.raises(UsageError, match="expected records"):
        as_records(given)
    with pytest.raises(UsageError, match="expected a path"):
        read_records(given)


def test_a_dataframe_is_read_as_a_table():
    frame = pd.DataFrame(
        {
            "ticket": pd.array([7, 7, 8], "Int64"),
            "role": pd.Categorical(["D", "P", "P"]),
            "said": ["Yes", "NA", "Hello"],
            "time": pd.to_datetime(["2024-01-01 09:01", "2024-01-01 09:00", None]),
            "label": ["A1", "Q1", np.nan],
        }
    )
    first, second = read_records(frame.set_index("ticket"), ReadOptions(columns={"text": "said"}))
    assert (first.id, first.texts, first.gold.links) == ("7", ["NA", "Yes"], [(1, 0)])
    assert (second.gold, second.turns[0].meta) == (None, None)
    with pytest.raises(DataError, match="the DataFrame, row 1: the column role is empty"):
        list(read_records(pd.DataFrame({"session": 1, "role": ["P", None], "text": "a"})))


def test_ratings_from_a_dataframe():
    frame = pd.DataFrame({"item": [1, 2], "ann": [3, 4], "bo": [3.0, np.nan]})
    assert read_ratings(frame) == [Rating("1", "ann", "3"), Rating("1", "bo", "3"), Rating("2", "ann", "4")]
