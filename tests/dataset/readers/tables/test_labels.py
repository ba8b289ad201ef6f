import openpyxl
import pytest

from qads.annotate import measure_agreement
from qads.exports.formats.registry import export
from qads.schemas import DataError, meta
from tests.builders import labelling, session


def table(**columns):
    labels = list(zip(*(cells.split("|") for cells in columns.values())))
    rows = (f"1,{'PD'[turn % 2]},t{turn},{','.join(cells)}" for turn, cells in enumerate(labels))
    return "\n".join([f"session,role,text,{','.join(columns)}", *rows])


@pytest.mark.parametrize("written", ["Q2 A1", "A1 Q2", "q2/a1", "Ｑ２　Ａ１", "Q2+A1"])
def test_a_turn_that_asks_and_answers(read, written):
    (record,) = read(table(gold=f"Q1|{written}|A2"))
    assert (record.gold, record.format) == (labelling("Q Q>0 A1", "imported"), 2)


def test_blank_cells_of_someone_who_never_writes_o_are_o(read, caplog):
    full = read(table(li="Q1|A1|O|A1", wu="Q1|O|O|A1"))
    assert read(table(li="Q1|A1|O|A1", wu="Q1|||A1")) == full
    assert "column wu has no O, so its blank cells (2) were read as O" in caplog.text
    assert measure_agreement(full).figures.link_f1 == pytest.approx(2 / 3)


def test_other_blank_cells_are_unlabelled_and_said_to_be(read, caplog):
    (record,) = read(table(li="Q1|A1|O|A1", wu="Q1|O||"))
    assert record.annotations[1] == labelling("Q O - -", "wu")
    assert "column wu has blank cells (2)" in caplog.text


def test_every_mistyped_label_is_named_at_its_own_row(read, workbook):
    rows = [row.split(",") for row in table(li="Q1|A1|O|O|B1|O", wu="Q1|A1|O|O|O|AA").splitlines()]
    with pytest.raises(DataError, match=r"^\S+, sheet S, row 6, .*'B1'.*'AA' in sheet S, row 7, column wu"):
        read(workbook(S=rows), "labels.xlsx")


@pytest.mark.parametrize("column", ["gold", "Li"])
def test_labels_written_beside_a_prediction_started_from_it(read, tmp_path, column):
    record = session("PD")
    record.prediction = labelling("Q A0", "fast")
    export([record], path := tmp_path / "out.xlsx", to="xlsx")
    sheet = (book := openpyxl.load_workbook(path)).active
    titles = [cell.value for cell in sheet[1]]
    for row, value in enumerate([column, "Q1", "O"], 1):
        sheet.cell(row, [*titles, column].index(column) + 1, value)
    book.save(path)
    (labelled,) = read(path.read_bytes(), "back.xlsx")
    assert meta.SUGGESTION.get(labelled.complete_gold) == "fast"
