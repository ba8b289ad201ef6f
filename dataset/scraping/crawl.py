"""The walk over a site: each listing in turn, each thread on it, each page of the thread."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from qads.dataset.scraping.fetching import Fetch
from qads.dataset.scraping.journal import Journal
from qads.dataset.scraping.pages import Page, decode, read_page
from qads.dataset.scraping.recipes import Recipe
from qads.dataset.scraping.report import UNMATCHED, Miss, ScrapeReport, error_of
from qads.dataset.scraping.threads import Origin, record_of, thread_id
from qads.dataset.scraping.urls import following, rewritten, same_site, without
from qads.schemas.errors import ServiceError
from qads.schemas.limits import MAX_TURNS
from qads.schemas.records import Record

_FAILURES_IN_A_ROW = 10
_TRIES_OF_A_RECIPE = 10


@dataclass
class Crawl:
    """To resume is to walk again from the start, with the pages that the journal has taken from it."""

    start: str
    recipe: Recipe
    encoding: str | None
    fetch: Fetch
    journal: Journal
    report: ScrapeReport
    advance: Callable[[int], None]
    _seen: set[str] = field(default_factory=set)
    _failures: int = 0

    def records(self) -> Iterator[Record]:
        url = rewritten(without(self.start, self.recipe.ignore_parameters), self.recipe)
        if isinstance(first := self._page(url), Miss):
            raise error_of(url, first)
        if first.is_listing:
            yield from self._listed(url, first)
            return
        whole = first.own_url if first.number > 1 and same_site(first.own_url, url) else url
        yield from self._thread(whole, {url: first})

    def _listed(self, url: str, first: Page) -> Iterator[Record]:
        waiting, visited = deque([url]), {url}
        parameter = self.recipe.listing.page_parameter if self.recipe.listing else ""
        while waiting:
            page = first if (current := waiting.popleft()) == url else self._page(current, thread=False)
            if isinstance(page, Miss):
                # Numbered pages have no sign of the last, but an empty one or a 404 after it.
                if not (parameter and page.reason in (UNMATCHED, "with HTTP 404")):
                    self.report.add_miss(current, page)
                continue
            known = len(self._seen)
            for link in page.threads:
                yield from self._thread(link, {})
            for link in (rewritten(link, self.recipe) for link in page.next):
                past_the_end = parameter and link == following(page.url, parameter) and len(self._seen) == known
                if link not in visited and not past_the_end:
                    visited.add(link)
                    waiting.append(link)

    def _thread(self, link: str, ready: dict[str, Page]) -> Iterator[Record]:
        url = rewritten(without(link, [self.recipe.thread.page_parameter]), self.recipe)
        if (name := thread_id(url, self.recipe)) in self._seen:
            return
        self._seen.add(name)
        pages: list[Page] = []
        queue, partial = [url], False
        for current in queue:
            if isinstance(page := ready.get(current) or self._page(current, listing=False), Miss):
                self.report.add_miss(current, page)
                self._check_recipe()
                if not pages or not page.permanent:  # The next run will get the whole of it.
                    return
                partial = True
                continue
            # Two addresses may lead to one thread.
            if not pages and (own := thread_id(self._address(page), self.recipe)) != name:
                if own in self._seen:
                    return
                self._seen.add(name := own)
            if any(earlier.turns == page.turns for earlier in pages):  # Past its end, a forum may serve a page again.
                continue
            pages.append(page)
            if sum(len(read.turns or ()) for read in pages) <= 2 * MAX_TURNS:
                queue += [link for link in page.next if link not in queue]
        origin = Origin(self.recipe.name, self._address(pages[0]), partial=partial)
        if record := record_of(pages, name, origin, self.report):
            yield record

    def _address(self, page: Page) -> str:
        url = page.own_url if same_site(page.own_url, page.url) else page.url
        return without(url, [self.recipe.thread.page_parameter, *self.recipe.ignore_parameters])

    def _check_recipe(self) -> None:
        tries = self.report.left_out[f"pages {UNMATCHED}"]
        if self.report.first_error and not self.report.written and tries >= _TRIES_OF_A_RECIPE:
            raise self.report.first_error

    def _page(self, url: str, *, listing: bool = True, thread: bool = True) -> Page | Miss:
        self.advance(1)
        if (kept := self.journal.get(url)) and (listing if kept.is_listing else thread):
            return kept
        if not same_site(url, self.start):
            return Miss("on another site", "it is on another site")
        if isinstance(reply := self.fetch(url), Miss):
            self._failures += not reply.permanent or reply.reason == "with HTTP 403"  # That is how a site bans.
            if self._failures >= _FAILURES_IN_A_ROW:
                raise ServiceError(f"{url}: {reply.detail}; {self._failures} pages in a row failed, so try again later")
            return reply
        self._failures = 0
        if isinstance(text := decode(reply.body, reply.content_type, self.encoding), Miss):
            return text
        if isinstance(page := read_page(text, reply.url, self.recipe, listing=listing, thread=thread), Page):
            self.journal.add(url, page)
        return page
