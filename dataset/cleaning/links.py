"""Where the links in a text are, so that cleaning does not break them."""

import re
from typing import NamedTuple

_HOST = r"[\w-]{1,63}+(?:\.[\w-]{1,63}+){0,8}"
_TOP_LEVEL = "com|org|net|edu|gov|io|co|cn|uk|de|fr|in|jp|au|ca|us|me|ly|tv|app|dev|ai|gl|be|to|info|biz"
_LINK = re.compile(
    rf"(?:\b[a-z]{{2,10}}://(?:[^\s/@]{{1,100}}@)?{_HOST}"
    rf"|(?<![\w@.-])(?:www\.{_HOST}|(?:[a-z0-9-]{{1,63}}+\.){{1,8}}(?:{_TOP_LEVEL})(?![\w@-]|\.\w*@)))"
    r"(?::\d+)?(?P<path>[/?#](?:(?![\"'<>,;]\B|,\d{7})[!-~])*+)?",
    re.IGNORECASE | re.ASCII,
)
_SIGN = re.compile(rf"://|www\.|\.(?:{_TOP_LEVEL})\b", re.IGNORECASE | re.ASCII)


class Link(NamedTuple):
    """Places in the text. The scheme and host lie between `start` and `path`."""

    start: int
    path: int
    end: int


def find_links(text: str) -> list[Link]:
    if not _SIGN.search(text):
        return []
    return [
        Link(match.start(), match.start("path") if match["path"] else match.end(), match.end())
        for match in _LINK.finditer(text)
    ]


def link_at(links: list[Link], place: int) -> Link | None:
    return next((link for link in links if link.start <= place < link.end), None)


def is_whole_value(text: str, link: Link, start: int, end: int) -> bool:
    """Whether that part of the link is all of one segment of its path, or of one value of its query."""
    return start > link.path and text[start - 1] in "/=@~" and (end >= link.end or text[end] in "/?&#),")
