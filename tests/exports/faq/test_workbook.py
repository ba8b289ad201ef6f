import openpyxl
import pytest
from openpyxl.styles import Font

from qads.exports import build_faq, write_faq
from qads.exports.faq.formats import Output
from qads.schemas import DataError, UsageError
from tests.exports.faq.chats import DELIVERY, GIFT_CARD, PASSWORD, chat, chats


@pytest.fixture
def path(tmp_path):
    write_faq(build_faq(chats(DELIVERY, PASSWORD, GIFT_CARD)), tmp_path / "faq.xlsx")
    return tmp_path / "faq.xlsx"


def edit(path, question, change):
    book = openpyxl.load_workbook(path)
    change(book["FAQ"], next(row for row in book["FAQ"].iter_rows() if row[1].value == question))
    book.save(path)


def next_run(path, *pairs):
    """Replaces the workbook, and gives the entries by question."""
    faq = build_faq(chats(*pairs, start=100))
    write_faq(faq, path)
    return {entry.question: entry for entry in Output(None, edits=path).with_edits(faq).entries}


@pytest.mark.parametrize(
    "strike",
    [
        lambda sheet, row: sheet.delete_rows(row[0].row),
        lambda sheet, row: setattr(row[3], "value", "X"),
        lambda sheet, row: setattr(row[1], "font", Font(strike=True)),
        lambda sheet, row: setattr(row[2], "value", None),
    ],
    ids=["deleted", "marked", "struck through", "emptied"],
)
def test_a_struck_entry_stays_out_even_after_a_month_without_it(path, strike):
    edit(path, PASSWORD[0], strike)
    assert [*next_run(path, GIFT_CARD)] == [GIFT_CARD[0]]
    assert [*next_run(path, PASSWORD, GIFT_CARD)] == [GIFT_CARD[0]]
    edit(path, PASSWORD[0], lambda sheet, row: [setattr(row[3], "value", None), setattr(row[2], "value", PASSWORD[1])])
    assert PASSWORD[0] in next_run(path, PASSWORD)


def test_edits_notes_and_own_rows_outlast_new_chats(path):
    def change(sheet, row):
        row[2].value, change.id = "Two days.\nOr three.", row[0].value
        sheet.cell(1, 12, "Owner"), sheet.cell(row[0].row, 12, "Kim")
        sheet.append([None, "Who are you?", "A small shop."])
        sheet.append(["Total", None, None, None, 3])
        sheet.insert_rows(1, 2)
        sheet.cell(1, 1, "Checked in March")

    edit(path, DELIVERY[0], change)
    reworded = "How long will the delivery take", DELIVERY[1]
    for pairs, count in ([reworded, reworded, DELIVERY], 3), ([GIFT_CARD], 0), ([reworded], 1):
        entries = next_run(path, *pairs)
        entry = entries[DELIVERY[0]]
        assert (entry.id, entry.answer, entry.count) == (change.id, "Two days.\nOr three.", count)
        assert (entry.edited, entry.notes, entries["Who are you?"].answer) == (True, {"Owner": "Kim"}, "A small shop.")


def test_an_untouched_entry_follows_the_chats(path):
    newer = DELIVERY[0], "Standard delivery takes 2 working days."
    assert [(entry.answer, entry.edited) for entry in next_run(path, newer).values()] == [(newer[1], False)]


def test_the_loss_of_untouched_entries_is_pointed_out(path, caplog):
    next_run(path, DELIVERY)
    assert "no longer give 2 of the 3 unedited entries" in caplog.text


def test_an_answer_typed_beside_a_gap_makes_an_entry(tmp_path):
    path = tmp_path / "faq.xlsx"
    faq = build_faq([chat(number, ["Do you ship to Norway?"], "Q") for number in range(3)])
    write_faq(faq, path)
    book = openpyxl.load_workbook(path)
    book["gaps"]["B2"] = "Yes, in a week."
    book.save(path)
    for _ in range(2):
        write_faq(faq, path)
        now = Output(None, edits=path).with_edits(faq)
        assert [(entry.answer, entry.count) for entry in now.entries] == [("Yes, in a week.", 3)] and not now.gaps


def test_edits_are_refused_under_another_grouping(tmp_path):
    path, sessions = tmp_path / "faq.xlsx", [chat(1, DELIVERY, brand="Kiln")]
    write_faq(build_faq(sessions), path)
    write_faq(build_faq(sessions, by="brand"), path)
    edit(path, DELIVERY[0], lambda sheet, row: setattr(row[3], "value", "x"))
    with pytest.raises(UsageError, match="run with --by brand again"):
        write_faq(build_faq(sessions), tmp_path / "dify.csv", to="dify", edits=path)


def test_a_workbook_with_a_sheet_of_ones_own_is_read_but_not_replaced(path, tmp_path):
    edit(path, DELIVERY[0], lambda sheet, row: sheet.parent.create_sheet("To do"))
    with pytest.raises(DataError, match='"To do" of your own'):
        next_run(path, DELIVERY)
    assert write_faq(build_faq(chats(DELIVERY)), tmp_path / "new.xlsx", edits=path).written["entries"] == 1


def test_an_answer_too_long_for_a_cell_is_cut_in_the_workbook_alone(tmp_path):
    faq = build_faq(chats(DELIVERY))
    faq.entries[0].answer = answer = "word " * 7000
    write_faq(faq, path := tmp_path / "faq.xlsx")
    assert openpyxl.load_workbook(path)["FAQ"]["C2"].value.endswith("[cut short]")
    assert Output(None, edits=path).with_edits(faq).entries[0].answer == answer


def test_no_other_workbook_is_replaced(path, tmp_path):
    faq = build_faq(chats(DELIVERY))
    openpyxl.Workbook().save(tmp_path / "mine.xlsx")
    (tmp_path / "torn.xlsx").write_bytes(path.read_bytes()[:500])
    for name, message in ("mine.xlsx", 'has no sheet "qads"'), ("torn.xlsx", "is damaged"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(DataError, match=message):
            write_faq(faq, tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(UsageError, match="may hold edits too"):
        write_faq(faq, tmp_path / "mine.xlsx", edits=path)
