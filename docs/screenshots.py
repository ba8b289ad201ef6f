"""Draws the pictures in docs/images, from the demo's sample: python -m docs.screenshots"""

from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.page import server
from qads.annotate import Studio, push
from qads.annotate.disputes import disputed_turns
from qads.baselines import predict
from qads.dataset import read_records
from qads.schemas import Labelling, Post, Session
from tests.annotate.browser import Annotator, chromium
from tests.annotate.web.labeller import Labeller

IMAGES = Path(__file__).with_name("images")
SAMPLE = list(read_records(IMAGES.parents[1] / "exports/release/data/sample.jsonl"))
CLAUSES = [
    "Metro at night?",
    "Hi all,",
    "I land in Lisbon at midnight.",
    "Is the metro still running then?",
    "If not, what does a taxi cost?",
    "Where can I leave luggage on Sunday?",
    "I have two large cases.",
    "Thanks!",
]


def draw_page(browser: Browser, studio: Studio) -> None:
    person = Labeller(browser, 1280, 720).sign_up(studio.invite("reviewer"))
    english = predict(session for session in SAMPLE if "-en-" in session.id)
    crossing = max(english, key=lambda session: sum(2 < a - q < 9 for a, q in session.prediction.links if a < 12))
    person.open(push([crossing], project="Support chats", suggest=True, studio=studio).link)
    person.press(*["Space"] * 4)
    person.page.screenshot(path=IMAGES / "dialogue.png")

    post = Post(id="lisbon", clauses=CLAUSES)
    post.prediction = Labelling(tags=list("QOCQQQCO"), links=[(2, 3), (2, 4), (3, 4), (6, 5)], duplicates=[(0, 3)])
    person.open(push([post], project="Forum posts", suggest=True, studio=studio).link)
    person.press(*["Space"] * 2)
    person.page.screenshot(path=IMAGES / "post.png")

    chinese = (session for session in SAMPLE if "-zh-" in session.id)
    disputed = max(chinese, key=lambda session: sum(turn < 9 for turn in disputed_turns(session)))
    link = push([disputed], project="售后客服", review=True, studio=studio).link
    person.context.add_cookies([{"name": "qads_language", "value": "zh", "url": link}])
    person.open(link)
    person.press("t", "n")
    person.page.screenshot(path=IMAGES / "review.png")


def draw_stock_form(browser: Browser, studio: Studio) -> None:
    person = Annotator(browser, studio.invite(), "annotator@example.org", 1440, 760)
    turns = [turn for session in SAMPLE if "clinic-zh" in session.id for turn in session.turns]
    person.open(push([Session(id="long", turns=turns[:64])], project="Demo of windows", studio=studio).link)
    person.skip()
    person.next_task()
    person.page.get_by_text("Task skipped successfully", exact=True).wait_for(state="hidden")
    person.page.locator(".qa .r3 input[name^=A]:visible >> nth=4").hover()
    person.page.screenshot(path=IMAGES / "window.png")


if __name__ == "__main__":
    with chromium() as browser:
        with server() as studio:
            draw_page(browser, studio)
        with server("--stock-form") as studio:
            draw_stock_form(browser, studio)
