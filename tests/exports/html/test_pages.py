import pytest

from qads.dataset import corpus_stats, write_records
from qads.dataset.io.reports import Table
from qads.exports.html.layout import Bar, BarChart, Link, Section, write_page
from qads.exports.html.pages import write_records_page, write_report_page
from qads.exports.html.record_views import view_record
from qads.exports.release.demo import SAMPLE
from qads.schemas import Labelling, Post, Segment, Turn
from tests.annotate.browser import chromium
from tests.builders import session

MARKUP = '<b id="user">"&{{ 7 * 7 }}</b>'
CUT_OFF = """() => [...document.querySelectorAll("td, th, svg text")].filter(cell => {
    const box = cell.getBoundingClientRect(), card = cell.closest(".scroll, figure").getBoundingClientRect();
    return box.width && (box.left < card.left - 1 || box.right > card.right + 1);
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def browse():
    """Opens a file in Chromium, and checks that it asks for nothing else and fits the window."""
    with chromium() as browser:

        def open_page(path, width=1100):
            page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            assert requests == [path.as_uri()]
            assert page.locator("script, link, img, [src]").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert not page.evaluate(CUT_OFF)
            return page

        yield open_page


def test_the_agreement_page_has_words_charts_and_disputes_side_by_side(qads, browse, tmp_path):
    worst = max(qads("kappa", SAMPLE, "--json").json["by_session"], key=lambda each: each["disputed"])
    qads("kappa", SAMPLE, "--html", tmp_path / "page.html")
    page = browse(tmp_path / "page.html", width=390)
    assert "Agreement on tags is almost perfect" in page.inner_text("header")
    assert page.locator("svg").count() == 5
    first = page.locator("article").first
    assert worst["id"] in first.locator("h3").inner_text()
    assert first.locator("th").all_inner_texts()[1:] == ["model-a", "model-b", "model-c"]
    assert first.locator("tr.flagged").count() == worst["disputed"]


@pytest.mark.parametrize("command", [["kappa"], ["show"], ["stats"], ["evaluate", "--model", "gdn"]])
def test_users_text_stays_text(qads, browse, tmp_path, command):
    record = session("PPD", "Q Q A0", id=MARKUP, **{MARKUP: "Q Q A0", "b": "Q O O", "c": "Q Q A1"})
    record.turns = [Turn(role=turn.role + MARKUP, text=MARKUP + "x" * 300) for turn in record.turns]
    write_records([record], tmp_path / "in.jsonl")
    qads(*command, tmp_path / "in.jsonl", "--html", tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert MARKUP in page.inner_text("main")
    assert page.locator("#user").count() == 0


def test_the_evaluation_page_puts_gold_beside_the_prediction(qads, browse, tmp_path):
    write_records([session("PPD", "Q Q A0", texts=["Why?", "When?", "Because"])], tmp_path / "in.jsonl")
    qads("evaluate", tmp_path / "in.jsonl", "--model", "gd1,gdn", "--html", tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert page.locator("tr.flagged .mark").all_inner_texts() == ["A0", "A1"]
    assert page.locator("svg").count() == 4
    rows = [series.bounding_box() for series in page.locator("svg").nth(2).locator(".series").all()]
    assert len(rows) == 2 and rows[0]["y"] + rows[0]["height"] <= rows[1]["y"]


def test_show_says_how_many_it_holds_and_marks_a_turn_that_does_both(qads, browse, tmp_path):
    write_records([session("PDP", "Q Q>0 A1", id=f"s{number}") for number in range(30)], tmp_path / "in.jsonl")
    assert "first 10 of 30" in qads("show", tmp_path / "in.jsonl", "--html", tmp_path / "page.html").stderr
    page = browse(tmp_path / "page.html", width=390)
    assert "first 10 of 30" in page.inner_text("header")
    assert page.locator("article").first.locator(".mark").all_inner_texts() == ["Q0", "Q1 A0", "A1"]
    assert "Q1 A0" in qads("show", tmp_path / "in.jsonl", "-n", 1).stdout


def test_a_phone_shows_long_names_and_wide_tables_whole(browse, tmp_path):
    name, record = "wang.xiaoming@第一人民医院.annotation-team.example", session("PD", "Q A0", id='#a "b"')
    table = Table("Wide", ["Record", *["95% interval"] * 7], [[Link("see", record.id), *["0.771 to 0.837"] * 7]])
    view = view_record(record, {f"{name}{number}": record.gold for number in range(7)})
    write_page(tmp_path / "page.html", "", [Section("", [BarChart("Bars", [Bar(name, 1, "1")]), table, view])])
    page = browse(tmp_path / "page.html", width=390)
    assert "".join(page.locator("svg text").all_text_contents()) == f"{name}1"
    page.click("text=see")
    assert page.inner_text(":target h3").strip() == record.id


def test_a_phone_shows_every_figure_of_a_datasets_report(qads, browse, tmp_path):
    qads("build", SAMPLE, "-o", tmp_path)
    assert "Links by distance" in browse(tmp_path / "report.html", width=390).inner_text("main")


def test_a_post_stands_beside_its_segments(browse, tmp_path):
    labelling = Labelling(tags=["C", "Q", "Q"], links=[(0, 1)], duplicates=[(2, 1)])
    post = Post(
        id="p", clauses=["I am 50.", "Which plan?", "Which?"], gold=labelling, prediction=labelling.model_copy()
    )
    post.segments = [Segment(question=1, context=[], text="Which plan?")]
    write_records_page([post, Post(id="uncut", title="Help")], tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert page.locator(".segment").all_inner_texts() == ["I am 50. Which plan?", "Which plan?"]
    assert page.locator(".mark").all_inner_texts()[::2] == ["C→1", "Q1", "Q2 =1"]
    assert "Help" in page.locator("article").last.inner_text()


def test_crossing_links_take_lanes_of_their_own():
    record = session("PPDDPD", "Q Q A0 A1 Q A4")
    rows = view_record(record, {"gold": record.gold}).rows
    colours = [[rail and rail.colour for rail in row.rails] for row in rows]
    assert colours == [[0, None], [0, 1], [0, 1], [None, 1], [2, None], [2, None]]


def test_any_report_has_a_page(browse, tmp_path):
    write_report_page(corpus_stats([]), MARKUP, tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert page.title() == MARKUP
    assert "There are no records." in page.inner_text("main")
