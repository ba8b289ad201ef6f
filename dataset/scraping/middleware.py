"""Scrapy middleware that keeps to one site, and to the pace that the site asks for."""

import asyncio
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Self

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from qads.dataset.scraping.urls import same_site

_LONGEST_WAIT = 600


class OffSite(IgnoreRequest):
    """A redirect leads to another site."""


class OffsiteMiddleware:
    """Comes first, so that not even another site's robots.txt is asked for. Scrapy's own check ignores ports."""

    def __init__(self, site: str) -> None:
        self._site = site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["QADS_SITE"])

    def process_request(self, request: Request, **_: Any) -> None:
        # RFC 9309: the site's robots.txt may redirect to another host, and its rules still hold here.
        if not (same_site(request.url, self._site) or _is_robots(request)):
            raise OffSite(request.url)


class Refused(IgnoreRequest):
    """Nothing more may be asked of the site for now."""


class ThrottleMiddleware:
    """Waits before each request, retries and redirects included. Scrapy heeds neither Crawl-delay nor Retry-After."""

    def __init__(self, delay: float, retry_codes: list[int]) -> None:
        self._delay, self._retry_codes = delay, retry_codes
        self._ready = self._sent = 0.0
        self._robots_fault: str | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["QADS_DELAY"], crawler.settings["RETRY_HTTP_CODES"])

    async def process_request(self, request: Request, **_: Any) -> None:
        wait = self._ready - time.monotonic()
        if wait > max(_LONGEST_WAIT, self._delay):
            raise Refused(f"the site asks for a pause of {wait / 60:,.0f} minutes; run the command again after it")
        if self._robots_fault and not _is_robots(request):  # RFC 9309: rules that cannot be read forbid everything.
            raise Refused(
                f"the site's robots.txt cannot be read ({self._robots_fault}); check the address, or try later"
            )
        await asyncio.sleep(max(wait, 0))
        self._sent = time.monotonic()
        self._ready = self._sent + self._delay

    def process_response(self, request: Request, response: Response, **_: Any) -> Response:
        failed = response.status in self._retry_codes
        if _is_robots(request):
            self._robots_fault = f"HTTP {response.status}" if failed else None
            if response.status == 200:
                rules = Protego.parse(response.body.decode("utf-8-sig", "replace"))
                rate = rules.request_rate("qads")
                asked = rules.crawl_delay("qads") or 0, rate.seconds / max(rate.requests, 1) if rate else 0
                self._delay = max(self._delay, *asked)
        if failed:
            self._pause(max(self._backoff(request), _retry_after(response)))
        else:  # A site that is slow to answer is given as long again to rest.
            self._pause(min(time.monotonic() - self._sent, 10 * self._delay))
        return response

    def process_exception(self, request: Request, exception: Exception, **_: Any) -> None:
        if not isinstance(exception, IgnoreRequest):
            self._pause(self._backoff(request))
            if _is_robots(request):
                self._robots_fault = describe(exception)

    def _backoff(self, request: Request) -> float:
        return min(max(self._delay, 0.05) * 2 ** (request.meta.get("retry_times", 0) + 1), 60)

    def _pause(self, seconds: float) -> None:
        self._ready = time.monotonic() + max(seconds, self._delay)


def describe(error: BaseException) -> str:
    text = str(error).strip().partition("\n")[0][:200]
    return "no answer in time" if "Timeout" in type(error).__name__ else text or type(error).__name__


def _is_robots(request: Request) -> bool:
    return bool(request.meta.get("dont_obey_robotstxt"))


def _retry_after(response: Response) -> float:
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    with suppress(ValueError, OverflowError):
        return mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else min(float(value), 1e9)
    return 0
