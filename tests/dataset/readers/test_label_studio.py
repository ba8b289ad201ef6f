import json

import pytest

from qads.annotate.form.tasks import make_task
from qads.dataset import ReadOptions, read_records
from qads.schemas import DataError, Post
from tests.builders import labelling, session


@pytest.fixture
def read(tmp_path):
    def run(*tasks, **options):
        (path := tmp_path / "export.json").write_text(json.dumps(tasks))
        return list(read_records(path, ReadOptions(**options)))

    return run


def pressed(written, user=1, **fields):
    """An annotation from "Q O A0"; in a post, "C+→2" adds buttons. It is reversed, as clicks come in any order."""
    result = []
    for place, word in enumerate(written.split()):
        tag, *links = word.split("+")
        result.append({"from_name": f"tag_{place}", "value": {"choices": [tag]}})
        result.append({"from_name": f"links_{place}", "value": {"choices": links}})
    return {"completed_by": user, "result": result[::-1], **fields}


def task(record, *annotations, window=None, **about):
    made = make_task(record, window or range(len(record.texts)), "en")
    made["meta"]["qads"] |= about
    return made | {"annotations": list(annotations)}


def same(one, written):
    return (one.tags, one.links) == (labelling(written).tags, labelling(written).links)


def test_skipped_and_empty_annotations_are_reported_and_not_all_o(read, caplog):
    blanks = pressed("O O", was_cancelled=True), pressed("", 2), {"completed_by": 3, "result": None}
    assert read(task(session("PD"), *blanks))[0].annotations == []
    assert caplog.text.count("skipped by user-1") == 1 and caplog.text.count("empty annotation") == 2


@pytest.mark.parametrize(
    ("written", "cause"),
    [("Q A3 A1 Q", "forward"), ("Q O A0 Q", "same role"), ("Q O A9 Q", "not there"),
     ("Q O Maybe Q", "unknown tag")],
)  # fmt: skip
def test_an_invalid_link_costs_only_its_own_turn(read, caplog, written, cause):
    [record] = read(task(session("PDPDP"), pressed(written + " A3")))
    assert same(record.annotations[0], "Q - O Q A3" if cause == "forward" else "Q O - Q A3")
    assert cause in caplog.text


def test_the_answers_to_a_question_that_was_taken_away_are_o(read, caplog):
    [record] = read(task(session("PDDPD"), pressed("O A0 A0 Q A3")))
    assert same(record.annotations[0], "O O O Q A3") and caplog.text.count("not a Q, so it is O") == 2


@pytest.mark.parametrize("review", [False, True])
def test_a_link_from_a_later_window_makes_its_target_a_question(read, review):
    record, about = session("PDPD", "O O O O" if review else None), {"review": review, "windows": 2}
    windows = (pressed("O O"), range(2)), (pressed("O A0"), range(2, 4))
    [back] = read(*(task(record, done, window=window, **about) for done, window in windows))
    assert same(back.gold if review else back.annotations[0], "Q O O A0")


def test_a_repeat_keeps_the_links_that_were_on_its_row(read):
    [record] = read(task(Post(id="p", clauses=list("abc")), pressed("C+=+→1+→2 C Q")))
    assert (record.annotations[0].links, record.annotations[0].duplicates) == ([(0, 2)], [(0, 1)])


def test_a_change_that_was_not_sent_is_reported(read, caplog):
    [record] = read(task(session("PD"), pressed("Q A0", id=5)) | {"drafts": [{"annotation": 5}]})
    assert same(record.annotations[0], "Q A0") and "without pressing Update" in caplog.text


def test_the_later_of_one_persons_two_annotations_counts(read):
    twice = pressed("Q A0", updated_at="2026-02-01"), pressed("Q O", updated_at="2026-01-01")
    [record] = read(task(session("PD"), *twice, pressed("O O", was_cancelled=True, updated_at="2026-03-01")))
    assert [same(each, "Q A0") for each in record.annotations] == [True]


def test_one_window_alone_gives_the_whole_session(read):
    [record] = read(task(session("PDPD"), pressed("O A0", {"id": 1, "email": "a@example.org"}), window=range(2, 4)))
    assert len(record.turns) == 4 and record.annotations[0].by == "a@example.org"
    assert same(record.annotations[0], "- - O A0")


def test_a_review_is_gold_only_when_all_its_windows_are_done(read, caplog):
    record = session("PDPDPD", "Q A0 Q A2 O A2")
    first = task(record, pressed("Q O"), window=range(2), review=True, windows=2)
    assert read(first)[0].gold is None and "only in part" in caplog.text
    [done] = read(first, task(record, pressed("O O"), window=range(2, 4), review=True, windows=2))
    assert same(done.gold, "Q O O O O O") and done.gold.meta["review"] and not done.annotations


def test_a_posts_invalid_links_and_duplicates_are_left_out(read, caplog):
    post = Post(id="p", clauses=list("abcde"))
    [record] = read(task(post, pressed("C+→1+→2 Q O+→1 Q+=+→1 C+=+→2")))
    assert (record.annotations[0].links, record.annotations[0].duplicates) == ([(0, 1)], [(3, 1)])
    assert len(caplog.records) == 3


def test_what_cannot_be_read_is_named(read):
    with pytest.raises(DataError, match="newer than this qads"):
        read(task(session("PD"), form=99))
    with pytest.raises(DataError, match="item 1: this Label Studio task holds no list of turns"):
        read({"data": {"image": "cat.png"}})
    with pytest.raises(DataError, match=r"JSON-MIN.*relations"):
        read({"turns": [{"role": "P", "text": "a"}], "id": 1, "annotator": 1, "annotation_id": 1})
    with pytest.raises(DataError, match="id s1 is repeated"):
        read(task(session("PD")), task(session("PDP")))
    assert len(read(task(session("PD"), "nonsense"), task(session("PD", id="s2")), skip_invalid=True)) == 1


def span(name, label, start, end=None, end_offset=2):
    value = {"start": str(start), "end": str(end or start), "endOffset": end_offset, "paragraphlabels": [label]}
    return {"id": name, "type": "paragraphlabels", "value": value}


def arrow(one, other):
    return {"type": "relation", "from_id": one, "to_id": other}


@pytest.mark.parametrize(
    ("result", "written", "warning"),
    [
        ([span("q", "Question", 0), span("a", "answer", 2), arrow("a", "q")], "Q O A0 O", ""),
        ([span("q", "问题", 0, 1), span("a", "回答", 2, 3), arrow("q", "a")], "Q Q A1 A1", ""),
        ([span("q", "Q", 0, 1, end_offset=0), span("a", "A", 3)], "Q O O -", "has no relation"),
        ([span("q", "Q", 0), span("a", "A", 1), arrow("a", "q")], "Q - O O", "same role"),
        ([span("q", "Q", 0, 0), span("r", "Q", 1), span("a", "A", 2), arrow("a", "q"), arrow("a", "r")],
         "Q Q A1 O", "nearest"),
        ([span("q", "Q", 0), span("a", "A", 2), span("r", "Q", 2), arrow("a", "q")], "Q O A0 O", "A and Q"),
        ([span("q", "Q", 0), span("x", "Greeting", 1)], "Q - O O", "unknown tag Greeting"),
    ],
)  # fmt: skip
def test_paragraphs_with_relations(read, caplog, result, written, warning):
    data = {"dialogue": [{"author": role, "text": "some text"} for role in "PPDD"], "topic": "t"}
    [record] = read({"data": data, "annotations": [{"completed_by": 1, "result": result}]})
    assert same(record.annotations[0], written) and record.meta == {"topic": "t"}
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_real_exports_of_other_forms(read, shared):
    first, skipped, drafted = read_records(shared / "label-studio/dialogue-export.json")
    assert (first.id, first.roles[:2], len(first.annotations)) == ("d0", ["P", "D"], 3)
    assert first.annotations[0].meta["overwritten"] and first.annotations[2].links == [(7, 0)]
    assert not skipped.annotations and not drafted.annotations
    item, result = (json.loads((shared / f"label-studio/paragraphs-{n}.json").read_bytes()) for n in ("task", "result"))
    [record] = read(item | {"annotations": [result | {"completed_by": 1}]})
    assert len(record.turns) == 37 and record.annotations[0].tags[0] == "Q" and record.annotations[0].meta["suggestion"]
