"""The stock form, by clicking. These guard Repeater and embedded predictions, which Label Studio may drop."""

import numpy as np
import pytest

from qads.annotate.campaign.push import push
from qads.annotate.form.tasks import clicks
from qads.dataset import read_records, write_records
from qads.dataset.readers.label_studio.choices import to_rows
from qads.schemas import Labelling, Post
from tests.annotate.browser import Annotator
from tests.annotate.servers import unique
from tests.builders import labelling, session

DISPLAY = "button => getComputedStyle(button).display"
HOVER_TEXT = """button => {
    const {whiteSpace, height, lineHeight} = getComputedStyle(button, "::before");
    return {whiteSpace, lines: Math.floor(parseFloat(height) / parseFloat(lineHeight))};
}"""
# The colour of the text, and that of the nearest opaque thing behind it.
COLOURS = """node => {
    const parts = colour => colour.match(/[\\d.]+/g).map(Number), text = parts(getComputedStyle(node).color);
    while (parts(getComputedStyle(node).backgroundColor).length > 3) node = node.parentElement;
    return [text, parts(getComputedStyle(node).backgroundColor)];
}"""


def contrast(button):
    """WCAG's ratio."""
    colours = np.array(button.evaluate(COLOURS)) / 255
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    darker, lighter = sorted(linear @ [0.2126, 0.7152, 0.0722] + 0.05)
    return lighter / darker


@pytest.fixture(scope="module")
def person(running_stock_server, browser):
    return Annotator(browser, running_stock_server.studio.invite(), f"{unique('a1')}@example.org")


def said(given):
    return given.tags, sorted(given.links), sorted(given.duplicates or [])


def test_a_suggestion_is_corrected_and_a_task_skipped(qads, stock_server, person, project, tmp_path):
    hostile = '</style><img src=x onerror="document.title=1"> "$heading" {{idx}} \\ 😀?' + " and so on" * 9
    records = [session("PDPD", id=name, texts=[hostile, "which one?", "red", "yes"]) for name in ("s1", "s2")]
    for record in records:
        record.prediction = labelling("Q Q A1 O", "模型 #2")
    person.open(push(records, project=project, suggest=True).link)
    assert [row.tag for row in person.chosen().values()] == ["Q", "Q", "A1", "O"]
    assert hostile in person.page.inner_text(".qa .r0") and not person.page.locator(".qa img").count()
    face = person.button(3, "A0").evaluate("box => getComputedStyle(box, '::after').content")
    assert "</style><img src=x" in face and "😀?" in face
    assert person.label(records[0], labelling("Q Q A1 A0")) == 1
    person.button(3, "A0").hover()
    page, hover = person.page, person.button(3, "A0").evaluate(HOVER_TEXT)
    assert hover["whiteSpace"] == "normal" and hover["lines"] > 1
    assert page.locator("button[aria-label=Reset]").evaluate(DISPLAY) == "none"
    for scheme in "dark", "light":
        page.evaluate("scheme => document.documentElement.dataset.colorScheme = scheme", scheme)
        assert min(map(contrast, page.locator(".qa .r0 input").all())) >= 4.5
    person.submit()
    assert person.next_task() == "s2"
    page.get_by_test_id("prev-task").click()
    assert person.next_task() == "s1"
    page.get_by_test_id("bottombar-update-button").wait_for()
    assert page.get_by_test_id("bottombar-skip-button").evaluate(DISPLAY) == "none"
    page.get_by_test_id("next-task").click()
    assert person.next_task() == "s2"
    person.skip()
    person.leave()

    result = qads("annotate", "pull", "--project", project, "-o", pulled := tmp_path / "pulled.jsonl")
    assert f"s2: skipped by {person.email}" in result.stderr
    [corrected], skipped = (record.annotations for record in read_records(pulled))
    assert said(corrected) == said(labelling("Q Q A1 A0")) and corrected.meta["suggestion"] == "模型 #2" and not skipped
    [work] = qads("annotate", "status", "--project", project, "--json").json["annotators"]
    assert [work[key] for key in ("name", "tasks", "skipped", "suggested", "accepted")] == [person.email, 1, 1, 1, 0]


def test_a_post_takes_tags_links_and_duplicates(qads, stock_server, person, project, tmp_path):
    clauses = [
        "要预约吗",
        "大家好，",
        "周六带孩子去，",
        "博物馆要预约吗？",
        "要的话在哪里约？",
        "孩子五岁，",
        "天气很好。",
    ]
    post = Post(id="p1", title=clauses[0], description="".join(clauses[1:]), clauses=clauses)
    post.prediction = Labelling(by="segmenter", tags=list("QOCQCCC"), links=[(2, 0), (2, 3)])
    wanted = Labelling(tags=list("QOCQQCC"), links=[(2, 3), (2, 4), (3, 4), (5, 3)], duplicates=[(0, 3)])
    person.open(push([post], project=project, suggest=True).link)
    assert person.chosen() == to_rows(post, post.prediction)
    assert person.label(post, wanted) == clicks(post, wanted, post.prediction)

    def offered(place):
        return [box.get_attribute("name") for box in person.page.locator(f".r{place} input[name^='→']:visible").all()]

    assert offered(0) == ["→2", "→3", "→4", "→5", "→6"]  # A duplicate of anything but O.
    assert (offered(1), offered(3), offered(4), offered(6)) == ([], ["→4"], [], ["→0", "→3", "→4"])
    person.submit()
    person.leave()

    write_records([Post(id="p1", title=post.title, description=post.description)], corpus := tmp_path / "posts.jsonl")
    qads("annotate", "pull", "--project", project, "--into", corpus)
    [pulled] = read_records(corpus)
    assert pulled.clauses == clauses and said(pulled.annotations[0]) == said(wanted)
    assert qads("annotate", "status", "--project", project, "--json").json["records_done"] == 1
