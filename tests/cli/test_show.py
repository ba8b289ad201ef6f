import pytest

from qads.dataset import write_records
from qads.schemas import Labelling, Post, Segment
from tests.builders import session


@pytest.fixture
def corpus(tmp_path):
    hostile = session("PD", "Q A0", texts=["[red]why?[/red] :smile:", "\x1b[2Jbecause"], a1="Q O")
    gold = Labelling(tags=["C", "Q"], links=[(0, 1)])
    segments = [Segment(question=1, context=[0], text="It leaks, why?")]
    post = Post(id="p1", clauses=["It leaks,", "why?"], gold=gold, segments=segments)
    write_records([hostile, post], tmp_path / "in.jsonl")
    return tmp_path / "in.jsonl"


def test_each_labelling_has_a_column_and_text_stays_text(qads, corpus):
    rows = [line.split() for line in qads("show", corpus, "--id", "s1").stdout.splitlines()]
    assert ["0", "Q0", "Q0", "P", "[red]why?[/red]", ":smile:"] in rows
    assert ["1", "A0", "O", "D", "\ufffd[2Jbecause"] in rows


def test_a_post_is_shown_with_its_segments(qads, corpus):
    shown = qads("show", corpus, "--id", "p1").stdout
    assert "C→1" in shown
    assert "→ It leaks, why?" in shown


def test_a_cut_and_a_missing_id_are_told(qads, corpus):
    assert "first 1" in qads("show", corpus, "-n", 1).stderr
    assert "no record has the id s9" in qads("show", corpus, "--id", "s9", status=1).stderr


def test_gold_and_predicted_segments_are_written_alike(qads, tmp_path):
    gold = Labelling(tags=["C", "Q"], links=[(0, 1)])
    segments = [Segment(question=1, context=[0], text="漏水了，怎么办")]
    post = Post(id="p", clauses=["漏水了，", "怎么办"], gold=gold, prediction=gold.model_copy(), segments=segments)
    write_records([post], tmp_path / "in.jsonl")
    lines = qads("show", tmp_path / "in.jsonl").stdout.splitlines()
    assert "gold → 漏水了，怎么办" in lines and "prediction → 漏水了，怎么办" in lines


def test_a_post_with_no_clause_has_its_text_under_text(qads, tmp_path):
    write_records([Post(id="p", description="???", clauses=[], prediction=Labelling(tags=[]))], tmp_path / "in.jsonl")
    rows = [line.split() for line in qads("show", tmp_path / "in.jsonl").stdout.splitlines()]
    assert ["#", "text"] in rows and ["0", "???"] in rows
