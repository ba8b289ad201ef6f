"""Pages from a site, one at a time. Scrapy runs in a process of its own, since its reactor can start only once."""

import base64
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from qads.dataset.scraping.report import Miss
from qads.schemas.errors import ServiceError


class Reply(NamedTuple):
    url: str  # After any redirects.
    content_type: str
    body: bytes


Fetch = Callable[[str], Reply | Miss]


@contextmanager
def fetching(site: str, *, delay: float, timeout: float, contact: str | None) -> Iterator[Fetch]:
    # -P keeps a user's own select.py or json.py, in the current folder, from being imported.
    job = json.dumps({"site": site, "delay": delay, "timeout": timeout, "contact": contact})
    command = [sys.executable, "-P", "-m", "qads.dataset.scraping.spider", job]
    with tempfile.TemporaryFile() as errors:
        spider = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)

        def fetch(url: str) -> Reply | Miss:
            assert spider.stdin and spider.stdout
            with suppress(OSError):
                spider.stdin.write(json.dumps(url).encode() + b"\n")
                spider.stdin.flush()
            if not (line := spider.stdout.readline()).endswith(b"\n"):
                errors.seek(0)
                last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise ServiceError(f"Scrapy stopped ({last or 'killed'}); run the command again to go on")
            match json.loads(line):
                case {"stop": reason}:
                    raise ServiceError(f"{url}: {reason}")
                case {"miss": miss}:
                    return Miss(*miss)
                case reply:
                    return Reply(reply["url"], reply["content_type"], base64.b64decode(reply["body"]))

        try:
            yield fetch
        finally:
            spider.kill()
            with suppress(OSError):
                spider.communicate()
