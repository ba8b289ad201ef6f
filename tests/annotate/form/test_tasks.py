"""Tasks, selection, merging and status, where no server is needed."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.annotate.campaign.merge import Merger
from qads.annotate.campaign.selection import at_random, most_uncertain
from qads.annotate.campaign.status import Status, progress_of
from qads.annotate.form.config import Form, form_in
from qads.annotate.form.page_tasks import page_task
from qads.annotate.form.tasks import clicks, make_task, targets, windows
from qads.annotate.studio.client import Project
from qads.annotate.studio.projects import project_for, projects_of
from qads.dataset import read_records
from qads.dataset.readers.label_studio.choices import Row, from_rows
from qads.dataset.readers.label_studio.export_file import join_windows
from qads.dataset.readers.label_studio.tasks import read_task
from qads.schemas import DataError, Labelling, Post, UsageError
from tests.builders import labelling, session, sessions


def submitted(record, wanted, window=None, user=1, origin="manual", **fields):
    made = make_task(record, window or range(len(record.texts)), "zh", prefill=wanted)
    result = [button | {"origin": origin} for button in made["predictions"][0]["result"]]
    if origin == "manual":
        result = [button | {"id": "x"} for button in result]
    return read_task(made | {"annotations": [{"completed_by": user, "result": result, **fields}]}, "task")


def comes_back(record, spans):
    [back] = join_windows([submitted(record, record.gold, span) for span in spans]).annotations
    parts = [(side.tags, sorted(side.links), sorted(side.duplicates or [])) for side in (back, record.gold)]
    return parts[0] == parts[1]


@given(sessions(), st.integers(1, 5))
def test_any_labelling_survives_any_cut(record, size):
    turns = range(len(record.turns))
    assert comes_back(record, [turns[start : start + size] for start in turns[::size]])


@given(sessions(also_answers=True))
def test_any_labelling_survives_the_page(record):
    made = page_task(record, prefill=record.gold)
    task = read_task(made | {"annotations": [{"completed_by": 1, **made["predictions"][0]}]}, "task")
    [back] = join_windows([task]).annotations
    assert (back.tags, back.links, back.also_answers) == (record.gold.tags, record.gold.links, record.gold.also_answers)


def test_the_form_can_say_every_real_labelling(dev_100, shared):
    for record in [*dev_100, *read_records(shared / "data/posts/dev.jsonl")]:
        assert comes_back(record, windows(record)), record.id


@given(
    st.text("PDN", min_size=1, max_size=300) | st.integers(1, 300).map(lambda n: ("PD" * n)[:n]) | st.integers(1, 500)
)
def test_windows_cover_a_record_with_few_buttons_each(shape):
    record = session(shape) if isinstance(shape, str) else Post(id="p", clauses=["a"] * shape)
    assert [row for span in windows(record) for row in span] == list(range(len(record.texts)))
    assert all(0 < sum(2 + len(targets(record, row)) for row in span) <= 700 for span in windows(record))


@given(st.text() | st.sampled_from(['"}</style><b>', "\\", "a\x00\nb"]))
def test_text_cannot_leave_its_place_in_the_style(text):
    style = make_task(session("PD", texts=[text, ""]), range(2), "en")["data"]["style"]
    [quoted] = re.findall(r'--text:"([^"]*)"\}', style)
    assert not set(re.sub(r"\\[0-9a-f]+ ", "", quoted)) & set('<>&"\\\n\x00')


def test_clicks_are_the_buttons_that_differ():
    record = session("PDPD", "Q Q A1 A0")
    assert (clicks(record, record.gold), clicks(record, record.gold, labelling("Q Q A1 O"))) == (4, 1)


def test_a_form_says_which_it_is():
    for form in Form("sessions"), Form("posts", "review", 1):
        assert form_in(form.xml()) == form


def test_names_of_projects():
    mine, review = Project(1, "mine", Form("sessions"), 1), Project(2, "mine review", Form("sessions", "review"), 1)
    assert project_for([], None, Form("posts")) == "qads posts"
    assert project_for([mine], None, review.form) == project_for([mine], "mine", review.form) == "mine review"
    assert projects_of([review, mine, Project(3, "theirs", None, 1)], None) == [mine, review]
    both = [mine._replace(title="qads"), Project(4, "qads posts", Form("posts"), 1)]
    assert (projects_of(both, None), projects_of(both, None, "posts")) == (both[:1], both[1:])
    with pytest.raises(UsageError, match="name the project"):
        projects_of([mine, mine._replace(title="other")], None)


def test_selection_ignores_order_and_needs_scores():
    records = [session("P" * (n + 1), id=f"s{n}") for n in range(20)]
    assert at_random(records, 5) == at_random(records[::-1], 5) != at_random(records, 5, seed=1)
    with pytest.raises(DataError, match="no prediction with scores"):
        most_uncertain(records, 2)
    for n, record in enumerate(records):
        record.prediction = Labelling(by="m", tags=["O"] * (n + 1), scores=[0.5 + n / 100] * (n + 1))
    assert [(record.id, record.meta) for record in most_uncertain(records[::-1], 1)] == [("s0", {"selected_by": "m"})]


@pytest.mark.parametrize(
    ("pulled", "overwritten", "kept", "warning"),
    [
        ("Q A0 O O", False, "Q A0 O O", ""),
        ("Q O - -", False, "Q O - -", "has changed 1 turns"),
        ("O O O O", True, "Q A0 - -", "before it was overwritten"),
        ("- - O A0", False, "Q A0 O A0", "kept 2 turns"),
    ],
)
def test_a_saved_labelling_never_goes_without_a_word(caplog, pulled, overwritten, kept, warning):
    new = session("PDPD", a1=pulled)
    new.annotations[0].meta["overwritten"] = overwritten
    [merged] = Merger([1], {}).merge([session("PDPD", a1="Q A0 - -", other="O O O O")], {"s1": new}, "corpus")
    assert [given.tags for given in merged.annotations] == [labelling(kept).tags, ["O"] * 4]
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_status_flags_each_kind_of_doubtful_work():
    tasks = []
    for n in range(3):
        record = session("PDPD", "Q A0 O O", id=f"s{n}")
        tasks += [
            submitted(record, record.gold, user=1, lead_time=20),
            submitted(record, labelling("O O O O"), user=2, lead_time=1),
            submitted(record, record.gold, user=3, lead_time=8, origin="prediction"),
            submitted(record, record.gold, user=4, lead_time=8, origin="prediction-changed", updated_by=1),
        ]
    report = Status([progress_of("p", tasks)])
    assert [(person["seconds_a_turn"], person["flags"]) for person in report.to_json()["annotators"]] == [
        (5, []),
        (0.25, ["3 all-O", "3 too fast"]),
        (2, ["accepted all 3 suggestions"]),
        (2, ["3 overwritten by someone else"]),
    ]
    assert report.tables()[1].rows[2][-2] == "3 of 3" and f"As of {report.time:%Y-%m-%d}" in report.tables()[0].note


def test_a_suggestion_that_only_lost_a_link_was_not_accepted():
    post = Post(id="p", clauses=["I am new.", "How do I join?"])
    suggested = make_task(post, range(2), "en", prefill=Labelling(tags=list("CQ"), links=[(0, 1)]))["predictions"][0]
    for links, accepted in ([(0, 1)], True), ([], False):
        task = submitted(post, Labelling(tags=list("CQ"), links=links), origin="prediction", prediction=suggested)
        assert task.works[0].accepted is accepted


def test_a_clause_made_o_with_its_links_left_on_is_reported_once(caplog):
    rows = {0: Row("O", frozenset({"→1", "→2"})), 1: Row("Q", frozenset({"→2"})), 2: Row("Q")}
    assert from_rows(Post(id="p", clauses=["Hi.", "Why?", "How?"]), rows, "a").links == [(1, 2)]
    assert caplog.text.count("invalid link") == 1
