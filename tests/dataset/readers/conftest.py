import pytest
import xlsxwriter

from qads.dataset import ReadOptions, read_records


@pytest.fixture
def read(tmp_path):
    """The records of a file with this content: read("a,b", "chats.csv", roles={...})."""

    def records(content, name="chats.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_records(path, ReadOptions(**options)))

    return records


@pytest.fixture
def workbook(tmp_path):
    """The bytes of a workbook with these sheets of rows. `merged` ranges are on the first sheet."""

    def content(merged=(), **sheets):
        with xlsxwriter.Workbook(tmp_path / "made.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for cells in merged if len(book.worksheets()) == 1 else ():
                    sheet.merge_range(cells, "")
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return (tmp_path / "made.xlsx").read_bytes()

    return content
