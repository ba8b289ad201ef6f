"""The labelling page in a real browser: `pull` must find exactly what the screen showed.

They run in Chromium, or in the Firefox whose path is in QADS_FIREFOX. Playwright 1.58 can drive Firefox 153.
"""

import os
import random

import pytest
from playwright.sync_api import sync_playwright

from qads.annotate import pull, push
from qads.dataset import read_records, write_records
from qads.schemas import Post
from tests.annotate.web.labeller import Labeller, written
from tests.builders import labelling, session

MARKUP = '<img src=x onerror="document.title=1">{row} &amp; </li>'

# The lowest contrast of any visible text against what is behind it, and that text.
_LOWEST_CONTRAST = """() => {
    const paint = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const luminance = (colours) => {
        for (const colour of ["white", ...colours]) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
            .map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (node) => node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
    return [...document.body.querySelectorAll("*")]
        .filter((node) => node.checkVisibility() && !node.closest(":disabled"))
        .filter((node) => [...node.childNodes].some((child) => child.data?.trim()))
        .map((node) => {
            const ratio = luminance([...behind(node), getComputedStyle(node).color]) / luminance(behind(node));
            return [Math.max(ratio, 1 / ratio), node.textContent];
        }).sort((a, b) => a[0] - b[0])[0];
}"""

# Whether an Enter straight after another begins a submission. The first falls on a button, and does nothing.
_DOUBLE_ENTER = """() => {
    for (const target of [document.querySelector("#keys"), document.body])
        target.dispatchEvent(new KeyboardEvent("keydown", {code: "Enter", key: "Enter", bubbles: true}));
    return document.querySelector("#screen").inert;
}"""


@pytest.fixture(scope="module")
def browser(request):
    if not (path := os.environ.get("QADS_FIREFOX")):
        yield request.getfixturevalue("browser")
        return
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture(scope="module")
def signed_up(browser, running_server):
    return Labeller(browser).sign_up(running_server.studio.invite("reviewer"))


@pytest.fixture
def person(signed_up, server):
    yield signed_up
    signed_up.page.evaluate("localStorage.clear()")
    assert not signed_up.errors
    assert all(url.startswith(server.url) for url in signed_up.requested)


@pytest.fixture
def pulled(server, project, tmp_path):
    def records():
        pull(tmp_path / "pulled.jsonl", project=project)
        return {record.id: record for record in read_records(tmp_path / "pulled.jsonl")}

    return records


def suggested(record, words):
    return record.model_copy(update={"prediction": labelling(words, "fast")})


def test_an_invitation_leads_to_the_guidelines_and_then_to_work(browser, server):
    newcomer = Labeller(browser, locale="zh-CN").sign_up(server.studio.invite())
    assert "问题" in newcomer.page.locator(".guidelines").text_content()
    newcomer.press("Enter")
    assert newcomer.next_task() and "提交" in newcomer.page.locator(".actions").text_content()
    newcomer.press("s")
    newcomer.page.get_by_role("dialog").wait_for()
    newcomer.context.close()


def test_one_click_a_decision(person, project, pulled):
    person.open(push([session("PDPDP", texts=[MARKUP] * 5)], project=project).link)
    assert person.page.locator(".bubble").all_text_contents() == [MARKUP] * 5
    for row, choice in (0, "Q"), (1, "A0"), (1, "Q+A"), (2, "A1"), (3, "A0"):
        person.click(row, choice)
    assert person.shown() == ["Q", "Q + A0", "A1", "A0", "O"]
    person.page.get_by_role("button", name="Skip").click()
    person.page.get_by_role("button", name="Close").click()
    person.page.locator(".row.current:focus").wait_for()
    person.page.get_by_role("button", name="Submit").click()
    assert person.next_task() is None
    assert written(pulled()["s1"].annotations[0]) == ["Q", "Q + A0", "A1", "A0", "O"]


def test_keys_unlink_undo_mark_a_missed_question_and_flag(person, project, pulled):
    record = suggested(session("PDPD"), "Q A0 O O")
    person.open(push([record], project=project, suggest=True).link)
    assert person.page.locator(".row.suggested").count() == 4
    person.press("o")
    assert person.shown() == ["O"] * 4 and person.page.locator(".row.unlinked").get_attribute("data-row") == "1"
    person.press("z", "End", "m", "Enter", "f")
    person.page.fill("#note", "两可 <b>")
    person.press("Enter")
    person.page.locator(".note").wait_for()
    assert (shown := person.shown()) == ["Q", "A0", "Q", "A2"]
    person.submit()
    [saved] = pulled()["s1"].annotations
    assert (written(saved), saved.meta["notes"]) == (shown, [{"turn": 3, "text": "两可 <b>"}])


def test_keys_work_while_an_input_method_hides_the_letters(person, project):
    person.open(push([session("PDP", texts=["Why?", "", "A long turn. " * 500])], project=project).link)
    for code in "KeyQ", "KeyB", "Digit1", "KeyA":
        event = {"key": "Process", "code": code, "keyCode": 229, "bubbles": True, "cancelable": True}
        person.page.locator(".row.current").dispatch_event("keydown", event)
    assert person.shown() == ["Q", "Q + A0", "A1"]
    top = person.page.evaluate("scrollY")
    person.press("ArrowDown", "ArrowDown", "ArrowUp")  # They scroll through a turn that is longer than the screen.
    assert person.page.locator(".row.current").get_attribute("data-row") == "2"
    assert person.page.evaluate("scrollY") > top


# This comes first: in Firefox, Playwright stalls a form's POST once it has intercepted requests.
def test_work_goes_on_after_signing_in_again_or_when_a_task_is_withdrawn(person, server, project, pulled):
    link = push([session("PD", id=name) for name in "abcd"], project=project).link
    first = person.open(link)
    person.context.clear_cookies(name="sessionid")
    person.press("q", "Enter")
    person.page.get_by_role("link", name="Sign in").click()
    person.send_form()
    second = person.open(link)
    assert list(map(written, pulled()[first].annotations)) == [["Q", "O"]]

    [task] = (task for task in server.tasks(project) if task["meta"]["qads"]["id"] == second)
    server.api("DELETE", f"/api/tasks/{task['id']}/")
    assert person.submit() not in (None, first) and person.page.locator("#projects").text_content() == project
    server.api("DELETE", f"/api/projects/{link.split('=')[1]}/")
    person.press("Enter")
    person.page.locator("#projects").filter(has_not_text=project).wait_for()


def test_nothing_is_lost_to_a_reload_a_cut_network_or_a_closed_tab(person, project, pulled):
    link = push([session("PD", id=name) for name in "ab"], project=project).link
    first = person.open(link)
    person.press("q", "1")
    assert (person.open(link), person.shown()) == (first, ["Q", "A0"])

    person.page.route("**/api/**", lambda route: route.abort())
    person.press("Enter")
    person.page.get_by_text("The server cannot be reached").wait_for()
    person.page.unroute("**/api/**")
    second = person.next_task()

    person.press("o", "q")
    person.page.route("**/api/**", lambda route: route.abort())
    person.press("Enter")
    person.page.close()
    person.new_tab()
    assert person.open(link) is None
    saved = {name: list(map(written, record.annotations)) for name, record in pulled().items()}
    assert saved == {first: [["Q", "A0"]], second: [["O", "Q"]]}


def test_people_go_back_and_correct_their_work(person, project, pulled):
    first = person.open(push([session("PD", id=name) for name in "ab"], project=project).link)
    person.press("q", "g")
    person.page.locator(".guidelines").wait_for()
    person.press("Enter")  # It closes the guidelines, and must not submit.
    person.page.locator("#screen:not([inert]) .row.current:focus").wait_for()
    assert person.shown() == ["Q", "O"]
    second = person.submit()
    assert not person.page.evaluate(_DOUBLE_ENTER)
    person.press("e")
    assert (person.next_task(), person.shown()) == (first, ["Q", "O"])
    person.press("ArrowDown", "1")
    assert person.submit() == second

    stale = person.page
    person.new_tab()
    assert person.open(stale.url) == second
    person.press("q")
    assert person.submit() is None
    person.page.close()
    person.page = stale
    person.press("Enter")
    stale.get_by_role("alert").get_by_text("another tab").wait_for()
    person.press("s")
    stale.locator(".finished").wait_for()
    saved = {name: list(map(written, record.annotations)) for name, record in pulled().items()}
    assert saved == {first: [["Q", "A0"]], second: [["Q", "O"]]}


@pytest.mark.parametrize("kind", ["sessions", "posts"])
def test_any_keys_leave_a_labelling_that_the_server_takes(person, project, pulled, kind):
    draw = random.Random(0)
    records = [session(draw.choices("PPDDN", k=9), id=f"r{n}") for n in range(4)]
    if kind == "posts":
        records = [Post(id=record.id, clauses=record.texts[:6]) for record in records]
    person.open(push(records, project=project).link)
    shown = {}
    while person.id:
        for key in draw.choices([*"qqqoc1123bmrzy", "Home", "ArrowUp", "ArrowUp", "ArrowDown", "Space"], k=45):
            person.press(key)
        person.press("Escape")
        shown[person.id] = person.shown()
        person.submit()
    for name, record in pulled().items():
        [saved] = record.annotations
        labels = written(saved) if kind == "sessions" else list(saved.tags)
        for clause, question in sorted(saved.links) if kind == "posts" else ():
            labels[clause] += f" →{question}"
        for clause, kept in saved.duplicates or ():
            labels[clause] += f" = {kept}"
        assert labels == shown.pop(name)
    assert not shown


def test_a_review_jumps_to_the_dispute_and_takes_an_opinion(person, project, pulled):
    record = session("PDPD", ann="Q A0 Q Q>2", bo="Q A0 Q A0")
    push([record], project=project)
    person.open(push([record], project=project, review=True).link)
    person.press("n")
    assert person.page.locator(".opinions b").all_text_contents() == ["Q + A2", "A0"]
    person.page.locator(".row.current[data-row='3'] .opinions").get_by_role("button", name="bo").click()
    person.submit()
    assert written(pulled()["s1"].gold) == ["Q", "A0", "Q", "A0"]


def test_practice_shows_the_right_answer_afterwards(person, project):
    link = push([session("PD", id="work")], project=project).link
    push([session("PD", "Q A0", id="practice")], project=project, practice=True)
    assert person.open(link) == "practice"
    person.press("q", "Enter")
    assert person.page.locator(".correction").text_content() == "✗ Should be A0"
    assert person.submit() == "work"


def test_a_rating_is_submitted_only_when_it_is_whole(person, project, qads, tmp_path):
    write_records([Post(id="p", description="I land late. Is the metro running? Where is it?")], tmp_path / "in.jsonl")
    person.open(
        qads("annotate", "push", tmp_path / "in.jsonl", "--project", project, "--compare", "nss,segmenter").stdout
    )
    person.press("1", "Enter")
    assert person.page.locator("#toast").text_content()
    person.press(*"121", *"1121" * (person.page.locator(".version").count() - 1))
    assert person.submit() is None
    report = qads("annotate", "ratings", "--project", project, "--json").json
    assert [model["means"]["total"] for model in report["models"]] == [5, 5]


@pytest.mark.parametrize("width", [768, 1280])
def test_both_themes_have_aa_contrast_and_fit_the_screen(person, project, width):
    record = suggested(session("PD" * 5, texts=["long" * 60] * 10), "Q Q>0 Q A2 Q A4 Q A6 A1 O")
    person.page.set_viewport_size({"width": width, "height": 800})
    person.open(push([record], project=project, suggest=True).link)
    person.press(*["Space"] * 8)
    for _ in "light", "dark":
        ratio, text = person.page.evaluate(_LOWEST_CONTRAST)
        assert ratio >= 4.5, text
        assert person.page.evaluate("document.documentElement.scrollWidth") <= width
        person.press("t")
    (bubble := person.page.locator(".row[data-row='8'] .bubble")).hover()
    assert person.page.locator(".strip").bounding_box()["x"] >= sum(map(bubble.bounding_box().get, ("x", "width")))
