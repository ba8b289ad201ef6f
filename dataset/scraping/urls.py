"""Links as addresses to fetch, with one spelling for each page."""

import re
from collections.abc import Collection
from urllib.parse import urljoin, urlsplit

from qads.dataset.scraping.recipes import Recipe
from qads.schemas.errors import DataError


def is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def same_site(url: str, other: str) -> bool:
    """The same host and port. `www.` and the move from http to https make no difference."""
    if not (is_address(url) and is_address(other)):
        return False
    ports = {None if (port := urlsplit(address).port) in (80, 443) else port for address in (url, other)}
    return host(url) == host(other) and len(ports) == 1


def host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def resolve(link: str, base: str, recipe: Recipe) -> str:
    """Where a link on the page at `base` leads, less session ids and the like; "" if it is malformed."""
    try:
        parts = urlsplit(base)
        if recipe.root_ends_at and (end := recipe.root_ends_at.search(parts.path)):
            base = parts._replace(path=parts.path[: end.start()] + "/").geturl()
        return without(urljoin(base, link.strip()), recipe.ignore_parameters)
    except ValueError:
        return ""


def rewritten(url: str, recipe: Recipe) -> str:
    """The address to fetch for this one, such as its API's."""
    parts = urlsplit(url)
    target = (parts.path or "/") + "?" * bool(parts.query) + parts.query
    for pattern, replacement in recipe.rewrite:
        try:
            target = pattern.sub(replacement, target, count=1)
        except (re.error, IndexError) as error:
            raise DataError(f"recipe {recipe.name}: rewrite: {replacement} cannot be used ({error})") from None
    return f"{parts.scheme}://{parts.netloc}/{target.removeprefix('/')}" if is_address(url) else url


def without(url: str, parameters: Collection[str]) -> str:
    # The query is not decoded and encoded again, since it may be in GBK.
    parts = urlsplit(url)
    kept = [pair for pair in parts.query.split("&") if pair and pair.partition("=")[0] not in parameters]
    return parts._replace(query="&".join(kept), fragment="").geturl()


def following(url: str, parameter: str) -> str:
    """The page after this one, in a listing that numbers them from 1."""
    number = re.search(rf"[?&]{re.escape(parameter)}=(\d+)", url)
    bare = without(url, [parameter])
    return f"{bare}{'&' if '?' in bare else '?'}{parameter}={int(number[1]) + 1 if number else 2}"
