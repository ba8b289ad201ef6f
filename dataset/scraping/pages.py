"""What a recipe finds on one page: the links of a listing, or a thread's turns."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlencode

from w3lib.encoding import html_to_unicode

from qads.dataset.scraping.recipes import Recipe, Turns
from qads.dataset.scraping.report import UNDECODED, UNMATCHED, Miss
from qads.dataset.scraping.selectors import Finder, one_line
from qads.dataset.scraping.urls import following, resolve

_IDS_A_REQUEST = 20


class Page(NamedTuple):
    """Plain JSON values, as it is kept for resuming. A listing has no `turns` and no `post`."""

    url: str
    next: list[str]
    threads: list[str]
    own_url: str = ""  # The thread's address, as the page states it.
    title: str = ""
    number: int = 0
    turns: list[dict[str, str]] | None = None
    post: dict[str, str] | None = None

    @property
    def is_listing(self) -> bool:
        return self.turns is None and self.post is None


def decode(body: bytes, content_type: str, encoding: str | None) -> str | Miss:
    name, text = html_to_unicode(f"text/html; charset={encoding}" if encoding else content_type, body)
    # Old forums have a broken character here and there; a wrong encoding breaks most.
    if (broken := text.count("\ufffd")) > 8 and broken * 3 > len(re.findall(r"[^\x00-\x7f]", text)):
        return Miss(UNDECODED, f"it is not {name} text; give its encoding, as in --encoding gb18030")
    return text


def read_page(text: str, url: str, recipe: Recipe, *, listing: bool = True, thread: bool = True) -> Page | Miss:
    """The page as a thread or as a listing, whichever of those it may be. A miss names each selector that failed."""
    find = Finder(recipe)
    if (document := find.document(text)) is None:
        return Miss(UNMATCHED, f"recipe {recipe.name} reads JSON, and this is not JSON")
    base = resolve(find.line(document, "base::attr(href)"), url, recipe) if recipe.type == "html" else url

    def links(selector: str) -> list[str]:
        return list(filter(None, dict.fromkeys(resolve(link, base, recipe) for link in find.links(document, selector))))

    failed: list[str] = []
    if thread and (content := _content(find, document, recipe, failed)):
        parts, more = recipe.thread, links(recipe.thread.next)[:1]
        if (rest := parts.rest) and (target := links(rest.url)):
            ids = [(rest.parameter, post_id) for post_id in find.all(document, rest.ids)]
            starts = range(len(find.all(document, rest.given)), len(ids), _IDS_A_REQUEST)
            more += [f"{target[0]}?{urlencode(ids[start : start + _IDS_A_REQUEST])}" for start in starts]
        number = re.search(r"\d{1,9}", find.line(document, parts.page))
        own_url, title = next(iter(links(parts.url)), ""), find.line(document, parts.title)
        return Page(url, more, [], own_url, title, int(number[0]) if number else 0, **content)
    if listing and (lists := recipe.listing):
        threads, sections = links(lists.thread), links(lists.section)
        if threads or sections:
            numbered = [following(url, lists.page_parameter)] if lists.page_parameter else []
            return Page(url, [*(links(lists.next)[:1] or numbered), *sections], threads)
        failed.append(f"listing.thread ({lists.thread})")
    return Miss(UNMATCHED, f"in recipe {recipe.name}, nothing matches {' or '.join(failed)}")


def _content(find: Finder, document: Any, recipe: Recipe, failed: list[str]) -> dict[str, Any] | None:
    if post := recipe.post:
        if title := find.line(document, post.title):
            description = "\n".join(map(find.words, find.all(document, post.description)))
            return {"post": {"title": title, "description": description}}
        failed.append(f"post.title ({post.title})")
    for layout in recipe.turns:
        if isinstance(turns := _turns(find, document, layout), list):
            return {"turns": turns}
        failed.append(turns)
    # An API's last few posts may all be notices, which the recipe passes over.
    if (rest := recipe.thread.rest) and find.all(document, rest.given) and not find.all(document, rest.ids):
        return {"turns": []}
    return None


def _turns(find: Finder, document: Any, layout: Turns) -> list[dict[str, str]] | str:
    """The turns, or the selector that failed."""
    selectors = {name: css for name in ("text", "speaker", "role", "id", "time") if (css := getattr(layout, name))}
    if layout.each:
        if not (nodes := find.all(document, layout.each)):
            return f"turns.each ({layout.each})"
        found = {name: [next(iter(find.all(node, css)), None) for node in nodes] for name, css in selectors.items()}
        found.setdefault("text", nodes)
    else:
        found = {name: find.all(document, css) for name, css in selectors.items()}
    for name in "text", "speaker", "role":
        if name in selectors and all(match is None for match in found[name]):
            return f"turns.{name} ({selectors[name]})"
    if uneven := [name for name in found if found[name] and len(found[name]) != len(found["text"])]:
        return f"turns.{uneven[0]} ({selectors[uneven[0]]}) once for each text; give turns.each"
    turns = []
    for i, text in enumerate(found.pop("text")):
        turn = {name: one_line(column[i]) for name, column in found.items() if column and column[i] is not None}
        turn["text"] = "" if text is None else find.words(text)
        if layout.role_on_first_line:
            turn["role"], _, turn["text"] = map(str.strip, turn["text"].partition("\n"))
        turns.append(turn)
    if layout.role and not any(turn.get("role") for turn in turns):
        return f"turns.role ({layout.role}) with any text"
    return turns
