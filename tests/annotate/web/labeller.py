"""An annotator at the labelling page, who knows only what the screen shows."""

from tests.annotate.servers import PASSWORD, unique

_READY = """(last) => {
    const shown = document.querySelector("#screen:not([inert]) > .task, #screen:not([inert]) > .finished");
    return shown && shown.dataset.id !== last && [shown.dataset.id ?? null];
}"""


def written(labelling):
    """A dialogue's labels as the page writes them."""
    labels = list(labelling.tags)
    for turn, question in labelling.all_links:
        labels[turn] = f"Q + A{question}" if labels[turn] == "Q" else f"A{question}"
    return labels


class Labeller:
    def __init__(self, browser, width=1280, height=800, **context):
        self.context = browser.new_context(viewport={"width": width, "height": height}, **context)
        self.context.set_default_timeout(60_000)
        self.email, self.id, self.presses = f"{unique('annotator')}@example.org", None, 0
        self.errors, self.requested = [], set()
        self.context.on("request", lambda request: self.requested.add(request.url))
        self.new_tab()

    def new_tab(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def sign_up(self, invitation):
        self.page.goto(invitation)
        return self.send_form()

    def send_form(self):
        self.page.fill("[name=email]", self.email)
        self.page.fill("[name=password]", PASSWORD)
        self.page.keyboard.press("Enter")
        self.page.locator("#screen").wait_for(state="attached")
        return self

    def open(self, link):
        """Passes the guidelines if they are shown, and gives the id of the first record."""
        self.page.goto(link.strip())
        self.page.wait_for_selector(".guidelines, .task, .finished")
        if self.page.locator(".guidelines").count():
            self.page.keyboard.press("Enter")
        self.id = ""
        return self.next_task()

    def next_task(self):
        """Waits for another task than the last, and gives its record's id; None when there is no more."""
        [self.id] = self.page.wait_for_function(_READY, arg=self.id).json_value()
        return self.id

    def press(self, *keys):
        for key in keys:
            if key == "Enter":  # At this speed, two with nothing between would count as one.
                self.page.keyboard.press("Shift")
            self.page.keyboard.press(key)
            self.presses += 1

    def submit(self):
        self.press("Enter")
        return self.next_task()

    def shown(self):
        return self.page.locator(".row .tag").all_text_contents()

    def click(self, row, choice):
        """In the strip that appears under the pointer."""
        self.page.locator(f".row[data-row='{row}'] .bubble").hover()
        self.page.locator(".strip").get_by_role("button", name=choice, exact=True).click()
