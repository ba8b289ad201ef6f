"""An annotator at a real browser. Nothing but the test's own server is reached."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from qads.dataset.readers.label_studio.choices import Row, to_rows

_OPEN = """(last) => {
    const heading = document.querySelector(".qa .heading")?.textContent.trim();
    return heading && heading !== last && document.querySelector(".qa .r0 input:checked") && heading;
}"""
_CHOSEN = """() => [...document.querySelectorAll(".qa .row")].map(row => [
    parseInt(row.querySelector(".who").textContent),
    [...row.querySelectorAll("input:checked")].map(box => box.name)])"""


@contextmanager
def chromium():
    path = os.environ.get("QADS_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser
        browser.close()


class Annotator:
    def __init__(self, browser, invitation, email, width=1440, height=1000):
        self.email, self.heading = email, None
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(120_000)
        self.devtools = self.page.context.new_cdp_session(self.page)
        self.devtools.send("Network.enable")
        self.devtools.send("Network.setBlockedURLs", {"urls": ["*heidi-tips*"]})  # It makes the server call GitHub.
        link = urlsplit(invitation)
        self.url = f"{link.scheme}://{link.netloc}"
        self.page.request.get(invitation)
        form = {"email": email, "password": "a long enough password", "csrfmiddlewaretoken": self._csrf()}
        assert self.page.request.post(invitation, form=form, max_redirects=0).status == 302

    def _csrf(self):
        return next(cookie["value"] for cookie in self.page.context.cookies() if cookie["name"] == "csrftoken")

    def open(self, link):
        self.visit(link)
        return self.start()

    def visit(self, link):
        self.heading = None
        self.page.goto(link.strip(), wait_until="commit")
        self.page.locator(".lsf-table-row").first.wait_for()

    def start(self):
        self.page.get_by_text("Label All Tasks").click()
        return self.next_task()

    def next_task(self):
        """Waits for a task other than the last, and gives the id of its record."""
        self.heading = self.page.wait_for_function(_OPEN, arg=self.heading, polling=100).json_value()
        return self.heading.split(" · ")[0]

    def chosen(self):
        return {turn: Row(names[0], frozenset(names[1:])) for turn, names in self.page.evaluate(_CHOSEN)}

    def button(self, place, name):
        return self.page.locator(f'.qa .r{place} input[name="{name}"]')

    def label(self, record, labelling):
        """Presses each button that the labelling needs and the form lacks. Returns how many that was."""
        wanted, shown = to_rows(record, labelling), self.chosen()
        rows = [(place, old, wanted[turn]) for place, (turn, old) in enumerate(shown.items())]
        presses = [(place, new.tag) for place, old, new in rows if old.tag != new.tag]
        presses += [(place, name) for place, old, new in rows for name in sorted(old.links ^ new.links)]
        for place, name in presses:
            self.button(place, name).click()
        assert self.chosen() == {turn: wanted[turn] for turn in shown}
        return len(presses)

    def submit(self):
        self._finish("Submit")

    def skip(self):
        self._finish("Skip")

    def _finish(self, button):
        with self.page.expect_response(lambda r: r.request.method == "POST" and "/annotations" in r.url) as answer:
            self.page.locator("button", has_text=button).first.click()
        assert answer.value.status == 201

    def leave(self):
        self.page.goto("about:blank")
