import csv
import io

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qads.dataset.readers.tables.layout import TableLayout, escape_cell
from qads.schemas import Labelling, Post
from tests.builders import labelling, session, sessions

AWKWARD = st.sampled_from(["=1+1", "'=1", "'", " a ", "-", "@x", "\ta", "NA", "007", "a\r\nb", '"', "session"])


def as_csv(records):
    layout, text = TableLayout.of(records), io.StringIO()
    rows = [layout.columns, *(row for record in records for row in layout.rows(record))]
    csv.writer(text).writerows([map(escape_cell, row) for row in rows])
    return text.getvalue()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(sessions(annotators=2), AWKWARD, AWKWARD)
def test_records_come_back_unchanged(read, record, name, text):
    record.id, record.meta = name, {"nested": {"a": [1, None]}}
    record.turns[0].text, record.turns[0].speaker, record.turns[-1].meta = text, name, {"time": 3}
    record.gold.meta = {"method": "vote"}
    record.prediction = record.annotations[0].model_copy(update={"scores": [1 / 3] * len(record.turns)})
    partial = session("PD", "- A0", id="partial", other="- -")
    post = Post(id="p", title=text, clauses=["a", "b"], gold=Labelling(tags=["C", "Q"], links=[(0, 1)]))
    content = as_csv([record, partial, post])
    assert read(content) == [record, partial, post]
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in csv.reader(io.StringIO(content)) for cell in row)


def test_gold_edited_in_a_spreadsheet_is_no_longer_the_votes(read):
    record = session("PD", "Q O", texts=["a", "b"])
    record.gold.by, record.gold.meta = "vote", {"method": "vote"}
    (edited,) = read(as_csv([record]).replace("b,O", "b,A1"))
    assert edited.gold == labelling("Q A0", "imported")


def test_columns_added_to_an_export_are_read(read):
    lines = as_csv([session("PD")]).replace("qads", "QADS").splitlines()
    (edited,) = read("\n".join(map(",".join, zip(lines, ["Li,note", "Q1,", "A1,unsure"]))))
    assert edited.annotations == [labelling("Q A0", "Li")]
    assert [turn.meta for turn in edited.turns] == [None, {"note": "unsure"}]
