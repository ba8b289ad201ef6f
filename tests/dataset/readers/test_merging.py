import pytest

from qads.dataset import ReadOptions, read_records, write_records
from qads.exports.formats.registry import export
from qads.schemas import DataError
from qads.schemas.parsing import dump_record
from tests.builders import labelling, session

TURNS = ["1,P,Can I fly?", "1,D,Yes", "2,P,Is it free?", "2,D,No"]


def table(labels, column="label", turns=TURNS):
    return "\n".join([f"session,role,text,{column}", *map(",".join, zip(turns, labels.split("|")))])


@pytest.fixture
def merge(tmp_path):
    def records(files, **options):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(exist_ok=True)
            path.write_text(content) if isinstance(content, str) else write_records(content, path)
        return list(read_records([tmp_path / name for name in files], ReadOptions(**options)))

    return records


def opinions(record):
    return {one.by: "".join(one.tags) for one in record.annotations}


@pytest.mark.parametrize("column", ["label", "gold", "annotator", "My labels", "标注"])
def test_a_files_name_stands_for_its_annotator(merge, column, caplog):
    first, second = merge({"li.csv": table("Q1|A1|Q1|A1", column), "wu.csv": table("Q1|A1|Q1|O", column)})
    assert (opinions(first), opinions(second)) == ({"li": "QA", "wu": "QA"}, {"li": "QA", "wu": "QO"})
    assert first.gold is second.gold is None
    assert "stand for their annotators: li, wu" in caplog.text


def test_a_name_in_the_file_wins_and_a_folder_tells_like_files_apart(merge):
    labels = "Q1|A1|Q1|O"
    files = {"a/x.csv": table(labels), "b/x.csv": table(labels), "c/x.csv": table(labels, "Zhao")}
    assert [*opinions(merge(files)[0])] == ["a", "b", "Zhao"]


def test_records_that_only_some_labelled_or_hold(merge):
    wu = table("Q1|A1|Q1|O", turns=["3,P,Now?", "3,D,Soon", *TURNS[:2]])
    records = merge({"li.csv": table("||Q1|A1"), "wu.csv": wu})
    assert {record.id: [*opinions(record)] for record in records} == {"1": ["wu"], "2": ["li"], "3": ["wu"]}


def test_records_without_ids_are_matched_by_their_text(merge):
    li, wu = (f"role,text,label\nP,Can I fly?,Q1\nD,Yes,{label}" for label in ("A1", "O"))
    (merged,) = merge({"li.csv": li, "wu.csv": wu})
    assert (opinions(merged), merged.id) == ({"li": "QA", "wu": "QO"}, merge({"li.csv": li})[0].id)
    unlabelled = "role,text\nP,Can I fly?\nD,Yes"
    assert [record.id for record in merge({"a.csv": unlabelled, "b.csv": unlabelled})] == [merged.id, f"{merged.id}-2"]


def test_differing_text_is_an_error_that_names_both_places(merge):
    files = {"li.csv": table("Q1|A1|Q1|A1"), "wu.csv": table("Q1|A1|Q1|O").replace("No", "Not now")}
    with pytest.raises(
        DataError, match=r"wu.csv, line 4: .* record 2 differs .*li.csv, line 4: turn 1 is 'D: Not now'"
    ):
        merge(files)
    assert [record.id for record in merge(files, skip_invalid=True)] == ["1"]


def test_the_same_people_twice_is_still_a_repeat(merge, tmp_path):
    for records in [session("PD")], [session("PD", "Q A0")], [session("PD", li="Q A0")]:
        with pytest.raises(DataError, match="the id s1 is repeated"):
            merge({"a.jsonl": records, "b.jsonl": records})
    (path := tmp_path / "li.csv").write_text(table("Q1|A1|Q1|A1"))
    with pytest.raises(DataError, match="repeated"):
        list(read_records([path, path]))
    with pytest.raises(DataError, match="li labels record s1 otherwise"):
        merge({"a.jsonl": [session("PD", li="Q A0")], "b.jsonl": [session("PD", li="Q O", wu="Q O")]})


def test_an_invalid_copy_is_reported_at_its_own_row(merge):
    with pytest.raises(DataError, match=r"wu.csv, line 5, .* 'B1'"):
        merge({"li.csv": table("Q1|A1|Q1|A1"), "wu.csv": table("Q1|A1|Q1|B1")})


def test_what_went_out_in_the_sheet_comes_back_once_with_everyones_notes(merge, tmp_path):
    export([session("PD", "Q A0", old="O O")], tmp_path / "out.csv", to="csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    added = {"li.csv": ["label,note", "Q1,sure", "A1,"], "wu.csv": ["label,note", "Q1,unsure", "O,"]}
    (record,) = merge({name: "\n".join(map(",".join, zip(lines, cells))) for name, cells in added.items()})
    assert opinions(record) == {"old": "OO", "li": "QA", "wu": "QO"}
    assert record.gold == labelling("Q A0", "imported")
    assert record.turns[0].meta == {"note": "sure", "note (wu)": "unsure"}


def test_gold_beside_annotators_files_stays_gold_unless_a_vote_made_it(merge):
    files = {"gold.jsonl": [session("PD", "Q A0")], "a.jsonl": [session("PD", li="Q O")]}
    assert merge(files) == [session("PD", "Q A0", li="Q O")]
    voted = session("PD", "Q A0", wu="Q A0")
    voted.gold.meta = {"method": "single"}
    assert merge(files | {"gold.jsonl": [voted]}) == [session("PD", wu="Q A0", li="Q O")]


def test_files_run_together_in_a_pipe_or_read_by_workers(qads, tmp_path):
    li, wu = (dump_record(session("PD", **{by: "Q A0"})) for by in ("li", "wu"))
    assert qads("import", "-", input=li + wu).stdout_bytes == dump_record(session("PD", li="Q A0", wu="Q A0"))
    (tmp_path / "li.jsonl").write_bytes(li)
    (tmp_path / "wu.jsonl").write_bytes(wu)
    assert qads("match", tmp_path, "--model", "gd1").stdout.count('"by"') == 3


def test_workbooks_or_sheets_give_the_kappa_of_one_table(qads, workbook, tmp_path):
    given = {"li": "Q1|A1|Q1|A1", "wu": "Q1|A1|Q1|O", "zhao": "Q1|O|Q1|O"}
    sheets = {name: [row.split(",") for row in table(labels).splitlines()] for name, labels in given.items()}
    for name, rows in sheets.items():
        (tmp_path / f"{name}.xlsx").write_bytes(workbook(Sheet1=rows))
    (tmp_path / "sheets.xlsx").write_bytes(workbook(**sheets))
    together = "|".join(map(",".join, zip(*(labels.split("|") for labels in given.values()))))
    (tmp_path / "all.csv").write_text(table(together, "li,wu,zhao"))
    expected = qads("kappa", tmp_path / "all.csv", "--json").json
    assert qads("kappa", *(tmp_path / f"{name}.xlsx" for name in given), "--json").json == expected
    assert qads("kappa", tmp_path / "sheets.xlsx", "--json").json == expected
