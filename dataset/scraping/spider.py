"""The process that `fetching` starts: for each address on standard input, a line of JSON on standard output."""

import asyncio
import base64
import json
import os
import sys
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from qads.dataset.scraping.middleware import OffSite, OffsiteMiddleware, Refused, ThrottleMiddleware, describe

_TRANSIENT = [408, 429, *range(500, 600)]
_SETTINGS = {
    "EXTENSIONS_BASE": {},  # Among them are a Telnet console and a remote control, which open ports.
    "TELNETCONSOLE_ENABLED": False,
    # The throttle lies between retries (550) and decompression (590): it sees each failed try, and robots.txt as text.
    "DOWNLOADER_MIDDLEWARES": {OffsiteMiddleware: 40, ThrottleMiddleware: 560},
    "ROBOTSTXT_OBEY": True,
    "ROBOTSTXT_USER_AGENT": "qads",
    "RETRY_TIMES": 3,
    "RETRY_HTTP_CODES": _TRANSIENT,
    "REDIRECT_MAX_TIMES": 5,
    "METAREFRESH_ENABLED": False,
    "HTTPERROR_ALLOW_ALL": True,
    "URLLENGTH_LIMIT": 0,
    "DOWNLOAD_MAXSIZE": 32 * 2**20,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*"},
    "LOG_LEVEL": "CRITICAL",
}


class Fetcher(Spider):
    name = "qads"

    async def start(self) -> AsyncIterator[Request]:
        while line := await asyncio.to_thread(sys.stdin.buffer.readline):
            try:
                yield Request(json.loads(line), self.answer, errback=self.explain, dont_filter=True)
            except ValueError as error:
                _send(miss=["with a malformed address", str(error)])
        os._exit(0)  # The scrape is over or was killed, and the site must hear no more from it.

    def answer(self, response: Response) -> None:
        if (status := response.status) == 200:
            content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
            _send(url=response.url, content_type=content_type, body=base64.b64encode(response.body).decode())
        else:
            _send(miss=[f"with HTTP {status}", f"the site answered HTTP {status}", status not in _TRANSIENT])

    def explain(self, failure: Any) -> None:
        error = failure.value
        if isinstance(error, Refused):
            _send(stop=str(error))
        elif isinstance(error, OffSite):
            _send(miss=["on another site", f"it leads to another site, {error}"])
        elif isinstance(error, IgnoreRequest) and "robots" in str(error):
            _send(miss=["forbidden by robots.txt", "the site's robots.txt forbids it"])
        elif isinstance(error, IgnoreRequest) and "redirect" in str(error):
            _send(miss=["in a redirect loop", "it redirects in a loop"])
        else:
            _send(miss=["that did not arrive", describe(error), False])


def _send(**message: Any) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


def _crawl(site: str, delay: float, timeout: float, contact: str | None) -> None:
    agent = f"qads/{version('qads')} (a research crawler{f'; {contact}' if contact else ''})"
    job = {"QADS_SITE": site, "QADS_DELAY": delay, "DOWNLOAD_TIMEOUT": timeout, "USER_AGENT": agent}
    process = CrawlerProcess(_SETTINGS | job)
    process.crawl(Fetcher)
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    _crawl(**json.loads(sys.argv[1]))
