import pytest
import xlsxwriter

from qads.dataset import read_records
from qads.dataset.readers.tables import xlsx_size
from qads.schemas import DataError

ROWS = [["session", "role", "text", "label"], [1, "P", "Can I fly?", "Q1"], [1, "D", "Yes", "A1"]]


@pytest.mark.parametrize("stray", [(1_048_575, 16_383), (1_048_575, 25), (65_535, 255)])
def test_a_stray_cell_far_away_changes_nothing(tmp_path, read, workbook, stray):
    with xlsxwriter.Workbook(path := tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number * 1000, 2, row)
        sheet.write(*stray, " ")
    assert list(read_records(path)) == read(workbook(S=ROWS), "plain.xlsx")
    assert next(read_records(path).reading().entries()).where.endswith("row 1001")


def test_one_long_text_in_many_cells_is_refused(read, workbook, monkeypatch):
    monkeypatch.setattr(xlsx_size, "_MOST_REPEATED_BYTES", 2**20)
    with pytest.raises(DataError, match=r"repeat long texts, 3 MB in all.*save it as CSV"):
        read(workbook(S=[ROWS[0], *([number, "P", "a" * 19_000] for number in range(200))]), "long.xlsx")
