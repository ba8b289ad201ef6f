"""The pages of one thread as a record."""

import hashlib
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from qads.dataset.scraping.pages import Page
from qads.dataset.scraping.recipes import Recipe
from qads.dataset.scraping.report import ScrapeReport
from qads.dataset.scraping.urls import host, is_address
from qads.schemas.errors import DataError
from qads.schemas.meta import TIME
from qads.schemas.parsing import parse_record
from qads.schemas.records import Record

log = logging.getLogger(__name__)


class Origin(NamedTuple):
    """Where a thread came from. The fields that are set become its record's `meta`."""

    source: str
    url: str
    file: str = ""
    partial: bool = False


def thread_id(url: str, recipe: Recipe) -> str:
    """The site and the thread's number, or else a hash of its address."""
    number = recipe.thread.id_pattern and recipe.thread.id_pattern.search(url)
    name = number[number.lastindex or 0] if number else hashlib.blake2b(url.encode(), digest_size=6).hexdigest()
    return f"{host(url) if is_address(url) else recipe.name}-{name}"


def record_of(pages: Sequence[Page], name: str, origin: Origin, report: ScrapeReport) -> Record | None:
    where, title = origin.file or origin.url, next((page.title for page in pages if page.title), "")
    facts = {**origin._asdict(), "title": title}
    data: dict[str, Any] = {"id": name, "meta": {key: value for key, value in facts.items() if value}}
    if pages[0].post:
        data |= pages[0].post
    else:
        data["turns"] = _turns(pages, report)
    try:
        record = parse_record(data, where)
    except DataError as error:
        report.left_out["threads past a limit" if data.get("turns", True) else "threads with no text"] += 1
        log.warning("left out %s", error)
        return None
    report.written += 1
    if origin.partial:
        report.partial += 1
        log.warning("%s: some pages of this thread are missing; it has `partial` in its meta", where)
    return record


def _turns(pages: Sequence[Page], report: ScrapeReport) -> list[dict[str, Any]]:
    # Some forums repeat the opening post on every page.
    posts: dict[object, dict[str, str]] = {}
    opening = (pages[0].turns or [{}])[0]
    for number, page in enumerate(pages):
        for i, post in enumerate(page.turns or []):
            if not (number and i == 0 and post == opening):
                posts.setdefault(post.get("id") or (number, i), post)
    turns = []
    for post in posts.values():
        if not post["text"]:
            report.left_out["turns with no words of their own"] += 1
            continue
        speaker = post.get("speaker") or None
        role = post.get("role", "").rstrip(":： ") or ("asker" if speaker == opening.get("speaker") else "responder")
        meta = {TIME.name: post["time"]} if post.get("time") else None
        turns.append({"role": role, "text": post["text"], "speaker": speaker, "meta": meta})
    return turns
