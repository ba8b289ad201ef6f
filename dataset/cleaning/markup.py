"""Control characters, HTML, BBCode and entities. Only known tags count, so `<sigh>` and `a < b` stay."""

import html
import re
from collections import Counter
from html.entities import html5

# Stands between texts that are searched as one. It is half of a surrogate pair, so no record holds it.
BORDER = "\ud800"

# Joiners, variation selectors and tag characters are not here, since emoji are built with them.
_INVISIBLE = r"\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
_BROKEN = r"\ud801-\udfff\ufffc-\uffff"
_BREAKS = r"\r\x0b\x0c\x85\u2028\u2029"
_CONTROL = re.compile(rf"\x1b\[[0-9;]*[A-Za-z]|[{_INVISIBLE}{_BROKEN}]")
_BREAK = re.compile(rf"\r\n|[{_BREAKS}]")
SUSPECT = re.compile(rf"[<&\[\xa0{_INVISIBLE}{_BROKEN}{_BREAKS}]")

_BLOCKS = "br|p|div|li|ul|ol|dl|dt|dd|tr|table|h[1-6]|hr|blockquote|pre|section|article|aside"
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|img|code|tt|sub|sup|small|big|center|strike|del|ins|mark|abbr|cite|wbr|o:p"
    "|td|th|tbody|thead|html|head|body|meta|iframe|video|audio|script|style"
)
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)|\s++(?:controls|hidden|nowrap))*+"""
_HTML = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`)"
    r"|<!--(?:(?!<!--).)*?-->|<!doctype[^<>]*>|<(?P<hidden>script|style)\b[^<>]*>(?:(?!<(?P=hidden)).)*?</(?P=hidden)>"
    rf"|(?P<blocks>(?:</?(?:{_BLOCKS}){_ATTRIBUTES}\s*+/?>\s*+)+)"
    rf"|</?(?P<inline>{_INLINE}){_ATTRIBUTES}\s*+/?>",
    re.IGNORECASE | re.DOTALL,
)
_EMOJI_IMAGE = re.compile(r"""\balt=["']([^\w\x00-\x7f]+)["']""")
# A BBCode tag needs its closing half: `[i]` alone is an index, and `[b]` an option in a list.
_BBCODE = re.compile(
    r"\[ ?img ?\](?: ?src ?=)?[^\[\]]*+\[ ?/? ?img ?\]"
    r"|\[(?P<tag>b|i|u|s|url|email|color|size|font|quote|code|center|align|list|spoiler)(?:=[^\[\]]*+)?\]"
    r"(?P<inner>(?:(?!\[(?P=tag)[\]=]).)*?)\[/(?P=tag)\]",
    re.IGNORECASE | re.DOTALL,
)
# An entity needs its semicolon, or `?a=1&copy=2` would lose a field. Text split into words has `& quot ;`.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,32});|& ?(nbsp|quot|amp|lt|gt|[lr]dquo) ;|&nbsp")


def strip_controls(text: str, counts: Counter[str]) -> str:
    text, found = _CONTROL.subn("", _BREAK.sub("\n", text).replace("\xa0", " "))
    counts["control"] += found
    return text


def strip_markup(text: str, counts: Counter[str]) -> str:
    """One layer of it: `&lt;b&gt;` becomes a tag, which the next call removes."""

    def counted(match: re.Match[str], replacement: str, reason: str) -> str:
        counts[reason] += replacement != match[0]
        # A tag may run over several clauses of a post, which stay as many.
        return replacement + BORDER * (match[0].count(BORDER) - replacement.count(BORDER))

    text = _HTML.sub(lambda match: counted(match, _html_text(match), "markup"), text)
    text = _BBCODE.sub(lambda match: counted(match, match["inner"] or "", "markup"), text)
    return _ENTITY.sub(lambda match: counted(match, _entity_text(match), "entity"), text)


def _html_text(match: re.Match[str]) -> str:
    if match["code"]:
        return match[0]
    if match["blocks"]:
        return "\n" * min(2, max(1, match[0].lower().count("<br")))
    if emoji := _EMOJI_IMAGE.search(match[0]):
        return emoji[1]
    return " " if match[0].lower() in ("</td>", "</th>") else ""


def _entity_text(match: re.Match[str]) -> str:
    name = match[1] or match[2] or "nbsp"
    return html.unescape(f"&{name};") if name[0] == "#" else html5.get(f"{name};", match[0])
