"""What goes to a reviewer, and what becomes of the gold that was there."""

import pytest

from qads.annotate import adjudicate, pull, push
from qads.annotate.campaign.merge import Merger
from qads.annotate.form.config import Form
from qads.annotate.form.reviews import review_of
from qads.annotate.studio.client import Project
from qads.annotate.studio.projects import projects_of
from qads.dataset import read_records, write_records
from tests.builders import labelling, session


@pytest.fixture(scope="module")
def reviewer(running_server):
    return running_server.sign_up("reviewer")


def test_a_review_is_skipped_offered_again_and_done_twice(qads, server, reviewer, people, project, tmp_path):
    disputed = session("PDPD", a1="Q Q>0 A1 O", a2="Q Q>0 A1 O", a3="Q Q A1 A0")
    write_records([session("PD", id="agreed", a1="Q A0", a2="Q A0"), disputed], corpus := tmp_path / "corpus.jsonl")
    agreement = qads("kappa", corpus, "--json").json
    command = "annotate", "push", corpus, "--project", project, "--review"
    task = reviewer.next(link := qads(*command).stdout)
    assert (task["id"], task["suggestion"]["1"]) == ("s1", "Q A0") and project not in people[0].projects()
    assert {"row": 3, "by": "a3", "said": "A0"} in task["opinions"]
    reviewer.save(task, skip=True)
    assert reviewer.next(link) is None and "1 skipped task is offered again" in qads(*command).stderr

    for written in "Q Q>0 A1 A0", "Q O O A0":
        reviewer.save(reviewer.next(link), written, saw_suggestion=True)
        assert "1 review as gold" in qads("annotate", "pull", "--project", project, "--into", corpus).stderr
        gold = list(adjudicate(read_records(corpus)))[1].gold
        assert (gold.by, gold.tags, gold.all_links) == (reviewer.email, *said(labelling(written)))
        assert "Pushed 0 sessions" in qads(*command).stderr
        assert "Pushed 1 session" in qads(*command, "--again").stderr
    assert qads("kappa", corpus, "--json").json == agreement


def said(given):
    return given.tags, given.all_links


def test_rows_that_nobody_labelled_are_not_sent_as_o(server, project, caplog):
    assert push([session("PDPD", a1="Q A0 - -", a2="Q O - -")], project=project, review=True).link is None
    assert "nobody has labelled 2 of its rows" in caplog.text


def test_the_draft_is_the_latest_vote_and_not_outdated_gold():
    [record] = adjudicate([session("PD", a1="Q O")])
    record.annotations += [labelling("Q A0", by) for by in ("a2", "a3")]
    assert (record.gold.tags, review_of(record).draft.tags) == (["Q", "O"], ["Q", "A"])


@pytest.mark.parametrize("written", ["Q A0", "Q O"])
@pytest.mark.parametrize(
    ("noted", "annotations", "is_kept"),
    [
        ({}, {}, True),
        ({"method": "two experts"}, {"a1": "O O"}, True),
        ({"method": "vote"}, {}, True),  # Its annotations are elsewhere, so the vote cannot be taken again.
        ({"review": True, "project": 9}, {}, True),
        ({"method": "single"}, {"a1": "Q A0"}, False),
    ],
)
def test_a_review_keeps_the_gold_that_cannot_be_made_again(written, noted, annotations, is_kept):
    saved, pulled = session("PD", "Q A0", **annotations), session("PD", written)
    saved.gold.meta, pulled.gold.meta = noted, {"review": True, "project": 1}
    before = saved.gold.model_dump(mode="json", exclude_none=True)
    for _ in range(2):
        [saved] = Merger([1], {}).merge([saved], {"s1": pulled}, "corpus")
        assert said(saved.gold) == said(pulled.gold)
        assert saved.gold.meta.get("replaced") == (before if is_kept else None)


def test_a_review_keeps_the_problems_that_are_still_questions():
    saved, pulled = session("PPD", "Q Q A0"), session("PPD", "Q O A0")
    saved.gold.meta, pulled.gold.meta = {"problems": [0, 1]}, {"review": True, "project": 1}
    assert next(Merger([1], {}).merge([saved], {"s1": pulled}, "corpus")).gold.meta["problems"] == [0]


def test_the_only_project_of_sessions_needs_no_name():
    reviews, posts = (
        Project(1, "qads review", Form("sessions", "review"), 1),
        Project(2, "qads posts", Form("posts"), 1),
    )
    assert projects_of([posts, reviews], None, "sessions") == [reviews]


def test_pulling_the_checks_leaves_their_gold_as_it_was(server, project, tmp_path):
    write_records([record := session("PD", "Q A0")], corpus := tmp_path / "corpus.jsonl")
    push([record], project=project, gold=True)
    assert pull(project=f"{project} checks", into=corpus).reviewed == 0
    assert list(read_records(corpus)) == [record]
