"""A recipe's selectors at work: CSS or XPath on HTML, JMESPath on JSON, and the words that a reader would see."""

import json
import re
from typing import Any

import jmespath  # type: ignore[import-untyped, unused-ignore]
from cssselect import SelectorError
from parsel import Selector

from qads.dataset.scraping.recipes import Recipe
from qads.schemas.errors import DataError

_BLOCKS = {
    "p",
    "div",
    "li",
    "ul",
    "ol",
    "dl",
    "dt",
    "dd",
    "tr",
    "pre",
    "blockquote",
    "hr",
    *(f"h{n}" for n in range(7)),
}
_UNSEEN = {"script", "style", "template", "noscript", "svg"}
_BREAK = "\x00"  # A parser leaves none in a page, so it can stand for the edge of a block.


class Finder:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def document(self, text: str) -> Any:
        """The page, less what the recipe drops; None if JSON was expected and this is not."""
        if self._recipe.type == "html":
            return self._pruned(text)
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return None

    def all(self, node: Any, selector: str) -> list[Any]:
        if not selector:
            return []
        try:
            if isinstance(node, Selector):
                return node.xpath(selector) if selector.startswith(("/", "./", "(", "@")) else node.css(selector)
            found = jmespath.search(selector, node)
        except jmespath.exceptions.JMESPathTypeError:
            return []
        except (SelectorError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise DataError(f"recipe {self._recipe.name}: {selector} is not a valid selector ({reason})") from None
        return [match for match in (found if isinstance(found, list) else [found]) if match is not None]

    def line(self, node: Any, selector: str) -> str:
        """The first match, on one line."""
        return next((one_line(match) for match in self.all(node, selector)), "")

    def links(self, node: Any, selector: str) -> list[str]:
        links = []
        for found in self.all(node, selector):
            is_element = isinstance(found, Selector) and hasattr(found.root, "tag")
            links.append(found.attrib.get("href") or found.attrib.get("data-href") if is_element else one_line(found))
        return [link for link in links if link and not link.lower().startswith(("#", "javascript:"))]

    def words(self, found: Any) -> str:
        """The text of a post, with its line breaks. In JSON it may be HTML."""
        if isinstance(found, Selector):
            return _visible(found.root)
        text = _scalar(found)
        return _visible(self._pruned(text).root) if re.search(r"</\w+>|<br ?/?>", text) else text.strip()

    def _pruned(self, html: str) -> Selector:
        # parsel would take text that happens to be JSON for JSON.
        page = Selector(f"<!---->{html}" if html.lstrip().startswith("<") else f"<html>{html}", type="html")
        for dropped in self.all(page, self._recipe.thread.drop):
            if hasattr(dropped.root, "tag"):
                dropped.root.clear(keep_tail=True)
        return page


def one_line(found: Any) -> str:
    return " ".join((_visible(found.root) if isinstance(found, Selector) else _scalar(found)).split())


def _scalar(value: Any) -> str:
    # Half of an emoji, which JSON can hold, cannot be written as UTF-8.
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _visible(root: Any) -> str:
    if not hasattr(root, "tag"):  # An attribute or a text node.
        return str(root).strip()
    parts = []
    waiting: list[tuple[Any, bool]] = [(root, False)]
    while waiting:
        node, preformatted = waiting.pop()
        if isinstance(node, str):
            parts.append(node.replace(" ", "\x01") if preformatted else re.sub(r"[ \t\r\n]+", " ", node))
        elif node.tag == "br":
            parts.append("\n")
        elif node.tag == "img" and re.search("emoji|smil", node.get("class", "")):
            parts.append(node.get("alt", ""))
        elif isinstance(node.tag, str) and node.tag not in _UNSEEN:
            edge = _BREAK if node.tag in _BLOCKS else " " if node.tag in ("td", "th") else ""
            inside = [edge, node.text, *(part for child in node for part in (child, child.tail)), edge]
            kept = preformatted or node.tag == "pre"
            waiting += [(part, kept) for part in reversed(inside) if part is not None]
    text = re.sub(f" *\n? *{_BREAK}[ {_BREAK}]*", "\n", re.sub(" +", " ", "".join(parts).replace("\xa0", " ")))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" ?\n ?", "\n", text)).strip().replace("\x01", " ")
