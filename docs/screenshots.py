"""Draws the pictures of the form in docs/images, from the demo's sample: python -m docs.screenshots"""

import os
import socket
import tempfile
from pathlib import Path

from qads.annotate.campaign.push import push
from qads.annotate.disputes import disputed_turns
from qads.annotate.studio.server import serve
from qads.dataset import read_records
from qads.schemas import Labelling, Post, Session
from tests.annotate.browser import Annotator, chromium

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


def draw(person: Annotator) -> None:
    def show(record: Session | Post, project: str, **settings: object) -> None:
        person.open(push([record], project=project, **settings).link)

    def save(name: str) -> None:
        person.page.wait_for_timeout(1000)
        person.page.screenshot(path=IMAGES / f"{name}.png")

    english = [each for each in SAMPLE if "-en-" in each.id]
    crossing = max(english, key=lambda each: sum(2 < a - q < 9 for a, q in each.annotations[0].links if a < 12))
    show(crossing.model_copy(update={"prediction": crossing.annotations[0]}), "Demo", suggest=True)
    save("form")
    show(max(SAMPLE, key=lambda each: sum(turn < 9 for turn in disputed_turns(each))), "Demo", review=True)
    save("review")
    post = Post(id="lisbon", clauses=CLAUSES)
    links = [(2, 3), (2, 4), (3, 4), (6, 5)]
    post.prediction = Labelling(tags=list("QOCQQQCO"), links=links, duplicates=[(0, 3)])
    show(post, "Demo posts", suggest=True)
    save("clause-form")
    long = Session(id="long", turns=[turn for each in SAMPLE if "clinic-zh" in each.id for turn in each.turns][:64])
    show(long, "Demo of windows")
    person.skip()
    person.next_task()
    person.page.get_by_text("Task skipped successfully", exact=True).wait_for(state="hidden")
    person.page.locator(".qa .r3 input[name^=A]:visible >> nth=4").hover()
    save("window")


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QADS_STUDIO_DIR"] = scratch
        with serve(port=port) as server, chromium() as browser:
            os.environ |= {"LABEL_STUDIO_URL": server.credentials.url, "LABEL_STUDIO_API_KEY": server.credentials.token}
            draw(Annotator(browser, server.studio.invite(), "annotator@example.org", 1440, 760))


if __name__ == "__main__":
    main()
