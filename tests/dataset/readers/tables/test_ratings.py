import openpyxl
import pytest
from pytest import approx

from qads.dataset.readers.tables.ratings import Rating, read_ratings
from qads.exports.release.demo import SAMPLE

CLEAN = "item,annotator,label\n1,ann,yes\n1,bo,yes\n2,ann,no\n2,bo,yes\n3,ann,no\n3,bo,no\n4,ann,yes\n"


@pytest.fixture
def kappa(qads, tmp_path):
    def run(text, *options, status=0, name="ratings.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return qads("kappa", tmp_path / name, "--json", *options, status=status)

    return run


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("fleiss-1971", "fleiss", 0.4302445),
        ("krippendorff-3x15", "alpha", 0.691358),
        ("cams-dialogue-acts", "fleiss", 0.338807),
    ],
)
def test_known_values_long_and_wide(qads, kappa, shared, name, key, value):
    path = shared / f"data/ratings/{name}.csv"
    assert qads("kappa", path, "--json").json["tags"][key] == approx(value, abs=5e-7)
    labels = {(each.item, each.annotator): each.label for each in read_ratings(path)}
    items, annotators = (sorted(set(each)) for each in zip(*labels))
    rows = [["item", *annotators], *([item, *(labels.get((item, by), "") for by in annotators)] for item in items)]
    assert kappa("\n".join(map(",".join, rows))).json["tags"][key] == approx(value, abs=5e-7)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffRound 1\r\n\r\nLabel;Item ID;Rater\r\nYes;1;ann\r\nyes ;1;bo\r\n;;\r\nNO;2;Ann\r\nyes;2;bo\r\n"
        "no;3;ann\r\nno;3;bo\r\nyes;4;ann\r\nNA;4;bo\r\nno;3;bo\r\n",
        "item,ann,bo\n1,yes,yes\n2,no,yes\n3,no,no\n4,yes,\n",
        "ann\tbo\nyes\tyes\nno\tyes\nno\tno\nyes\tN/A\n",
        "ann,bo\nchat,chat\ntask,chat\ntask,task\nchat,\n",
        "Subject,question,ann,bo\n1,a?,y,y\n2,b?,n,y\n3,c?,n,n\n4,d?,y,\n",
        "photo,ann,bo\na,1,1.0\nb,0,1.0\nc,0,0.0\nd,1,\n",
        ",id,text,ann,bo,notes\n0,1,hi,yes,yes,\n1,2,oh,no,yes,hard\n2,3,ah,no,no,\n3,4,eh,yes,,\n",
        "编号,甲,乙\n1,是,是\n2,否,是\n3,否,否\n4,是,\n",
        "item,rater,label\n1,zoë,y\n１,bo,y\n2.0,zoe\u0308,n\n2,ｂｏ,y\n3,zoë,n\n3,bo,n\n4,zoë,y\n",
        "coder,1,2,3,4\nann,yes,no,no,yes\nbo,yes,yes,no,*\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(kappa, text):
    found = kappa(text).json
    assert found["tags"] == kappa(CLEAN).json["tags"]
    assert (found["tags"]["fleiss"], found["links"]["fleiss"]) == (approx(1 / 3), None)


def test_none_is_missing_unless_it_may_be_a_step_of_a_scale(kappa):
    text = "item,ann,bo,cy\n1,yes,yes,None\n2,no,no,no\n3,no,None,no\n4,yes,yes,yes\n"
    assert kappa(text).json["tags"]["fleiss"] == 1 and "read None as a missing rating" in kappa(text).stderr
    assert kappa(text, "--missing=").json["tags"]["fleiss"] < 0.5
    scale = text.replace("yes", "Mild").replace(",no", ",Severe")
    assert "give --missing=None" in kappa(scale).stderr
    assert kappa(scale, "--missing=None").json["tags"]["fleiss"] == 1


COUNTS = "subject,cat1,cat2,cat3\n1,0,0,5\n2,1,4,0\n3,5,0,0\n4,0,5,0\n5,0,1,4\n"


@pytest.mark.parametrize(
    "text",
    [
        COUNTS,
        COUNTS.replace(",0", ","),
        COUNTS.replace("cat3\n", "cat3\n-,-,-,-\n") + "Checked in March\n",
        "a,b,c\n0,0,5\n1,4,0\n5,0,0\n0,5,0\n0,1,4\n",
        ",1,2,3,Total\n1,0,0,5,5\n2,1,4,0,5\n3,5,0,0,5\n4,0,5,0,5\n5,0,1,4,5\nTotal,6,10,9,25\n",
    ],
)
def test_fleiss_table_of_counts(kappa, text):
    found = kappa(text).json
    observed, chance = 42 / 50, (6**2 + 10**2 + 9**2) / 25**2  # By hand: 42 of the 50 pairs of raters agree.
    assert found["tags"]["fleiss"] == approx((observed - chance) / (1 - chance))
    assert (found["tags"]["cohen"], found["pairs"], found["by_annotator"]) == (None, [], {})


def test_counts_with_unequal_sums_need_the_option(kappa):
    text = COUNTS + "6,0,4,0\n"
    assert "--column categories=cat1,cat2,cat3" in kappa(text, status=1).stderr
    assert kappa(text, "--column", "categories=cat1,cat2,cat3").json["tags"]["ratings"] == 29
    assert len(kappa(text, "--column", "annotators=cat1,cat2,cat3").json["pairs"]) == 3


def test_a_workbook_from_each_annotator(tmp_path, workbook):
    for name, column in ("ann", "label"), ("bo", "label"), ("third", "Cy"):
        (tmp_path / f"{name}.xlsx").write_bytes(workbook(Sheet1=[["item", column], [7, "yes"]]))
    paths = [tmp_path / f"{name}.xlsx" for name in ("ann", "bo", "third")]
    assert [rating.annotator for rating in read_ratings(paths)] == ["ann", "bo", "Cy"]


def test_columns_can_be_named(kappa):
    text = CLEAN.replace("item,annotator,label", "doc,person,verdict")
    assert "--column item=NAME" in kappa(text, status=1).stderr
    named = ["--column", "item=doc", "--column", "annotator=person", "--column", "label=verdict"]
    assert kappa(text, *named).json["tags"]["fleiss"] == approx(1 / 3)
    wide = "id,city,ann,bo\n1,Rome,yes,yes\n2,Oslo,no,yes\n3,Lima,no,no\n"
    assert "the column city shares no label" in kappa(wide, status=1).stderr
    assert kappa(wide, "--column", "annotators=ann,bo").json["tags"]["fleiss"] == approx(1 / 3)


def test_a_workbook_with_a_sheet_for_each_annotator(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Rate each item from 1 to 3."])
    for name in "ann", "bo":
        sheet = book.create_sheet(name)
        sheet.append(["Item", "Label"])
        sheet.append([7, 2])
    book.save(tmp_path / "ratings.xlsx")
    assert read_ratings(tmp_path / "ratings.xlsx") == [Rating("7", "ann", "2"), Rating("7", "bo", "2")]


def test_a_session_column_is_what_is_resampled(kappa):
    found = kappa("session,turn,ann,bo\ns1,0,x,x\ns1,1,y,y\ns2,0,x,y\ns2,1,y,x\n").json
    assert (found["resampled"], found["tags"]["items"]) == ("sessions", 4)
    assert [(each["id"], each["tags"]["fleiss"]) for each in found["by_session"]] == [("s1", 1), ("s2", -1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "2,bo,no\n", "line 9: bo rates item 2 twice"),
        (CLEAN + "5,,no\n", "line 9: the rating no has no annotator"),
        ("item,annotator,label\n", "holds no ratings"),
        ("", "is empty"),
        ("item,annotator\n1,ann\n", "--column label=NAME"),
        ("yes,yes\nno,yes\nno,no\n", "the first row must name each annotator"),
        ("item,a,b\n" + "".join(f"{n},t{n},t{n}\n" for n in range(201)), "201 labels, and the limit is 200"),
    ],
)
def test_a_bad_table_names_the_cause(kappa, text, cause):
    assert cause in kappa(text, status=1).stderr


def test_skip_invalid_and_a_pipe(qads):
    done = qads("kappa", "-", "--from", "csv", "--skip-invalid", "--json", "--min", "0.3", input=CLEAN + "5,,no\n")
    assert done.json["tags"]["fleiss"] == approx(1 / 3)
    assert "skipped standard input, line 9" in done.stderr


def test_a_table_of_dialogues_is_read_as_sessions(qads, tmp_path):
    qads("export", SAMPLE, "--to", "csv", "-o", tmp_path / "turns.csv")
    assert qads("kappa", tmp_path / "turns.csv", "--json").json == qads("kappa", SAMPLE, "--json").json
