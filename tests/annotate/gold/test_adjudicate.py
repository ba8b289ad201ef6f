from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.annotators import link_f1, simulate
from qads.annotate.disputes import disputed_turns
from qads.annotate.gold.adjudicate import METHODS, adjudicate
from qads.dataset import read_records
from qads.exports.release.demo import SAMPLE
from qads.schemas import Labelling, Post, UsageError
from qads.schemas.rules import context_fault
from tests.builders import labelling, session, sessions


def gold_of(record, method="vote"):
    return next(adjudicate([record], method=method)).gold


@pytest.mark.parametrize(
    ("roles", "given", "expected", "undecided"),
    [
        ("PD", ["Q A0", "Q A0", "Q O"], "Q A0", []),
        ("PD", ["Q A0", "O O", "O O"], "O O", []),
        ("PD", ["Q A0", "O O"], "Q A0", [0, 1]),
        # Most call it an answer, but to different questions: the nearest is taken.
        ("PPD", ["Q Q A0", "Q Q A1", "Q Q O"], "Q Q A1", [2]),
        # Each question is outvoted, so the answer has nothing to point to.
        ("PPD", ["Q O A0", "O Q A1", "O O O"], "O O O", [2]),
        ("PPD", ["Q Q A0", "Q O A0", "O Q A1"], "Q Q A0", []),
        # A turn that asks and answers. Whoever tagged it A agrees that it answers.
        ("PD", ["Q Q>0", "Q Q>0", "Q Q"], "Q Q>0", []),
        ("PD", ["Q Q>0", "Q Q", "Q Q"], "Q Q", []),
        ("PD", ["Q Q>0", "Q Q", "Q A0"], "Q Q>0", []),
        ("PD", ["Q Q>0", "Q Q"], "Q Q>0", [1]),
        ("PD", ["Q A0", "Q Q"], "Q Q", [1]),
        ("PPD", ["Q Q Q>0", "Q Q A0", "Q Q A1"], "Q Q A0", [2]),
        ("PD", ["Q Q>0", "O Q", "O Q"], "O Q", []),
        # Windows.
        ("PDPD", ["Q A0 - -", "- - O A0"], "Q A0 O A0", []),
        ("PDPD", ["O O - -", "- - O A0"], "Q O O A0", [0]),
        ("PDP", ["Q A0 -", "- - A1"], "Q A0 O", [2]),
        ("PDPD", ["- - O A0", "- - O A0"], "- - O A0", []),
    ],
)
def test_the_vote_in_any_order_of_annotators(roles, given, expected, undecided):
    wanted = labelling(expected)
    for order in permutations(given):
        gold = gold_of(session(roles, **dict(zip("abc", order))))
        assert (gold.tags, gold.all_links) == (wanted.tags, wanted.all_links)
        assert gold.meta == {"method": "vote", "undecided": undecided}


@st.composite
def posts(draw):
    size, annotations = draw(st.integers(2, 6)), []
    pairs = list(permutations(range(size), 2))
    for by in "abcd"[: draw(st.integers(2, 4))]:
        tags = draw(st.lists(st.sampled_from("QQCO"), min_size=size, max_size=size))
        links = [link for link in pairs if not context_fault(tags, *link) and draw(st.booleans())]
        duplicates = list(dict(draw(st.lists(st.sampled_from(pairs), max_size=3))).items())
        annotations.append(Labelling(by=by, tags=tags, links=links, duplicates=duplicates))
    return Post(id="p", clauses=["x"] * size, annotations=annotations)


@pytest.mark.parametrize("method", METHODS)
@given(record=sessions(2, also_answers=True) | sessions(3, also_answers=True) | sessions(5) | posts())
def test_gold_is_valid_and_keeps_what_is_unanimous(method, record):
    gold = gold_of(record.model_copy(update={"gold": None}), method)
    assert list(record.faults(gold)) == [] and gold.complete
    assert set.intersection(*(set(one.all_links) for one in record.annotations)) <= set(gold.all_links)
    assert set(gold.meta["undecided"]) <= set(disputed_turns(record))


@pytest.mark.parametrize("method", METHODS)
@given(record=sessions(annotators=4, also_answers=True), data=st.data())
def test_gold_from_windows_is_valid(method, record, data):
    for each in record.annotations:
        window = range(*sorted(data.draw(st.tuples(*[st.integers(0, len(each.tags))] * 2))))
        each.tags = [tag if turn in window else None for turn, tag in enumerate(each.tags)]
        each.links = [link for link in each.links if link[0] in window]
        each.also_answers = [link for link in each.also_answers if link[0] in window]
    labelled = [any(tags) for tags in zip(*(each.tags for each in record.annotations))]
    if gold := gold_of(record.model_copy(update={"gold": None}), method):
        assert list(record.faults(gold)) == []
    assert [bool(tag) for tag in gold.tags] == labelled if gold else not any(labelled)


def test_a_post_takes_the_majority_on_links_and_duplicates():
    tags = ["Q", "C", "C", "Q"]
    given = [([(1, 0), (2, 0)], [(3, 0)]), ([(1, 0)], [(3, 0)]), ([(1, 3)], [(0, 3), (2, 1)])]
    annotations = [Labelling(by=by, tags=tags, links=each[0], duplicates=each[1]) for by, each in zip("abc", given)]
    gold = gold_of(Post(id="p", clauses=list("wxyz"), annotations=annotations))
    assert (gold.links, gold.duplicates) == ([(1, 0)], [(3, 0)])


def test_problems_and_rituals_go_by_the_majority():
    record = session("PDP", a="Q Q Q", b="Q Q Q", c="Q Q Q")
    for one, problems in zip(record.annotations, [[0, 2], [0], []]):
        one.meta = {"problems": problems}
    assert gold_of(record).meta == {"method": "vote", "undecided": [], "problems": [0]}


def test_only_gold_that_adjudicate_made_is_made_again():
    record = session("PD", "O O", a="Q A0", b="Q A0")
    assert gold_of(record) == record.gold
    record.gold.meta = {"method": "vote", "review": True}
    assert gold_of(record) == record.gold
    record.gold.meta = {"method": "vote"}
    assert gold_of(record).links == [(1, 0)]


def test_a_review_or_a_lone_labelling_is_gold():
    record = session("PD", a="Q A0")
    assert (gold_of(record).links, gold_of(record).meta["method"]) == ([(1, 0)], "single")
    record.annotations.append(review := Labelling(by="lead", tags=["Q", "O"], meta={"review": True}))
    assert gold_of(record) == review
    assert gold_of(session("PD")) is None


def test_weights_beat_the_vote_which_beats_the_average_annotator(dev_100):
    labelled = simulate(dev_100)
    average = np.mean([link_f1(each, dev_100) for each in zip(*(record.annotations for record in labelled))])
    vote, weighted = (link_f1([r.gold for r in adjudicate(labelled, method=method)], dev_100) for method in METHODS)
    assert average + 10 < vote < weighted


def test_the_command_reads_a_pipe_and_can_run_on_its_own_output(qads, tmp_path):
    path = tmp_path / "gold.jsonl"
    said = qads("adjudicate", "-", "--method", "weighted", "-o", path, input=SAMPLE.read_bytes()).stderr
    assert "30 decided by weighted vote" in said and "Undecided" in said
    before = path.read_bytes()
    qads("adjudicate", path, "--method", "weighted", "-o", path)
    assert path.read_bytes() == before
    assert [each.annotations for each in read_records(path)] == [each.annotations for each in read_records(SAMPLE)]


def test_an_unknown_method_is_refused():
    with pytest.raises(UsageError, match="vote, weighted"):
        adjudicate([], method="best")
