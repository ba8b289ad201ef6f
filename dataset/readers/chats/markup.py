"""A message's text as its reader saw it: an app's markup taken off, as its recipe says."""

import html
import re
from collections.abc import Callable

from qads.dataset.readers.chats.recipes import Text

_HTML = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"<(style|script|head)\b[^<>]*>[^<]*</\1>|<!--[^<>]*-->", ""),
        (r"""<a\s[^<>]*?href=["']([^"'<>]+)["'][^<>]*>(?:\1|\s*)</a>""", r"\1"),
        (r"""<a\s[^<>]*?href=["'](http[^"'<>]+)["'][^<>]*>([^<>]*)</a>""", r"\2 (\1)"),
        (r"<img\b[^<>]*>", "[image]"),
        (r"(?:<(?:br|/?(?:p|div|li|tr|h\d|blockquote|pre))\b[^<>]*>\s*)+", "\n"),
        (r"</?[a-z][^<>]*>", ""),
    ]
]
# `html.unescape` alone would also rewrite `&copy=1` in a link.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,8});")


def plain_text(text: str, rules: Text, name_of: Callable[[str], str] = str) -> str:
    """`name_of` gives the name of an account that is mentioned, if it is known."""
    if rules.mention:
        text = rules.mention.sub(lambda found: f"@{name_of(found['account'] or '') or found['account']}", text)
    for pattern, replacement in [*rules.replace, *(_HTML if rules.markup == "html" else ())]:
        text = pattern.sub(replacement, text)
    if rules.markup:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\xa0", " ")
    return text.strip()
