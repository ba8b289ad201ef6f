import codecs

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings

from qads.dataset import read_records
from qads.exports.formats import xlsx
from qads.exports.formats.registry import export
from qads.schemas import DataError, Labelling, Post, UsageError
from tests.builders import labelling, session, sessions

AWKWARD = ["=1+1", "宝宝能吃吗？", "007", "'-5", " a\r\nb\rc ", "", "NA", "<r><t>x</t></r>", "_x000D_", "\x00\x1b😀"]
kinds = pytest.mark.parametrize("kind", ["csv", "xlsx"])


def there_and_back(records, path):
    export(records, path, to=path.suffix[1:])
    return list(read_records(path))


@kinds
def test_awkward_records_import_back_unchanged(tmp_path, kind):
    labels = "Q A0 - O O O O O O O"
    record = session("PD" * 5, labels, id="1e5", texts=AWKWARD, **{"=li@example.org": labels})
    scores = [0.1 + 0.2, 0.25, 1e-05, 0.0, *[1.0] * 6]
    record.prediction = labelling(labels, "fast").model_copy(update={"scores": scores})
    record.meta, record.turns[1].meta, record.turns[1].speaker = {"科室": [1, None]}, {"time": "9:00"}, "王医生"
    post = Post(id="p1", title="=为什么", clauses=["=为什么"], gold=Labelling(tags=["Q"]))
    for records in [record, session("P")], [post]:
        assert there_and_back(records, tmp_path / f"out.{kind}") == records


@kinds
@settings(max_examples=25)
@given(record=sessions(annotators=2, also_answers=True))
def test_any_session_imports_back_unchanged(tmp_path_factory, kind, record):
    assert there_and_back([record], tmp_path_factory.mktemp("table") / f"out.{kind}") == [record]


def test_disputed_turns_are_marked_and_a_turn_can_ask_and_answer(tmp_path):
    records = [session("PDP", li="Q Q>0 A1", wu="Q Q A1")]
    assert there_and_back(records, tmp_path / "out.xlsx") == records
    sheet = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl", keep_default_na=False)
    assert sheet["annotator:li"].tolist() == ["Q1", "Q2 A1", "A2"]
    assert sheet["disputed"].tolist() == ["", "disputed", ""]


def test_a_crowd_shares_its_columns(tmp_path):
    records = [session("PD", id=f"s{n}", **{f"w{n}": "Q A0", f"w{n + 1}": "Q O"}) for n in range(60)]
    assert there_and_back(records, tmp_path / "out.csv") == records
    assert len(pd.read_csv(tmp_path / "out.csv").columns) == 12


def test_csv_is_marked_as_utf8_and_holds_no_formula(tmp_path):
    export([session("PD", texts=AWKWARD[:2])], tmp_path / "out.csv", to="csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert pd.read_csv(tmp_path / "out.csv").text.tolist() == ["'=1+1", "宝宝能吃吗？"]


def test_a_workbook_holds_text_as_text_and_is_the_same_each_time(tmp_path):
    for name in "a.xlsx", "b.xlsx":
        export([session("PDP", texts=AWKWARD[:3])], tmp_path / name, to="xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    column = [cell.value for cell in header].index("text")
    assert [(row[column].value, row[column].data_type) for row in rows] == [(text, "s") for text in AWKWARD[:3]]
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()


def test_past_the_row_limit_whole_sessions_go_to_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 7)
    records = [session("PDP", "Q A0 O", id=f"s{number}") for number in range(5)]
    assert there_and_back(records, tmp_path / "out.xlsx") == records
    assert [sheet.max_row for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")] == [7, 7, 4]


def test_a_cell_that_excel_would_cut_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"record s1: its text cell .* CSV"):
        export([session("P", texts=["😀" * 17_000])], tmp_path / "out.xlsx", to="xlsx")
    assert not list(tmp_path.iterdir())


def test_a_name_that_belies_the_format_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"does not write a \.xlsx"):
        export([session("P")], tmp_path / "out.xlsx", to="csv")
