"""Numbers, ids and e-mail addresses. One is found if its form gives it away, or if a cue says what it is."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from qads.dataset.cleaning.links import Link, is_whole_value, link_at
from qads.dataset.cleaning.pii import checks
from qads.dataset.cleaning.pii.checks import Candidate
from qads.dataset.cleaning.pii.cues import Context, Strength
from qads.dataset.cleaning.pii.kinds import Detail, Passage, Span

# What a text must hold for any rule to match: four digits, a dotted address, or an id's marks.
SUSPECT = re.compile(
    r"[\d@＠:%#一幺](?:(?<=\d)(?:(?:[-\s.．－–—‑:/()（）]{0,3}\d){4}|\d{3}|(?: ?[.．] ?\d){3})"
    r"|(?<=[@＠])(?<![\n\0]@)|(?<=:)[0-9a-fA-F]{0,4}:|(?<=%)40|(?<=#)(?:qq|163|126)\."
    r"|(?<=[一幺]) ?[三四五七八九] ?[零〇一幺二三四五六七八九])"
)
# Words that make a text without digits worth reading, in lower case and without spaces.
SUSPECT_WORDS = "wxid_", "dotcom", "dotorg", "dotnet", "dotedu", "dotco", "[at]", "(at)"
WECHAT_WORDS = "微信", "薇信", "威信", "v信", "加v", "vx", "wx", "weixin", "wechat", "ｖｘ", "ｗｘ"

_START = r"(?<!\d)(?<!\d\.)"
_END = r"(?!\.?\d)"
_DIGIT = r"[ -]?\d"
_BIRTHDAY = rf"[ -]?(?:1 ?9|2 ?0)(?:{_DIGIT}){{2}}[ -]?[01] ?\d[ -]?[0-3] ?\d"
_NUMERAL = "[零〇一幺二三四五六七八九]"
_LETTER = "a-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_LOCAL = rf"(?<![{_LETTER}_.+-])[{_LETTER}_.+-]{{1,64}}+(?:'[{_LETTER}_.+-]{{1,64}}+)?"
_COMMON_DOMAIN = r"(?:com|cn|net|org|edu|gov|io|uk)(?![a-z])"
_DOT = r"(?: dot | ?[\[(]dot[\])] ?)"


class Rule(NamedTuple):
    """`pattern` finds candidates. Each needs a cue of strength `needs`, and must pass `check`."""

    kind: Detail
    pattern: str
    check: Callable[[Candidate], bool] = lambda found: True
    needs: Strength = Strength.NONE
    cue: str | None = None  # Its name in data/cues.toml, if that is not the kind.


_EMAILS = (
    Rule("email", rf"{_LOCAL}@(?:[{_LETTER}-]{{1,63}}+\.){{1,5}}[a-z]{{2,24}}(?![a-z])", checks.is_email),
    Rule(
        "email",
        rf"(?<![a-z0-9_.+-])(?:[a-z0-9_+-]{{1,64}}+ \. ){{0,2}}[a-z0-9_.+-]{{1,64}}+"
        r"(?: @ |@ ?|%40|#(?=qq|1)| ?[\[(]at[\])] ?)"
        rf"(?:[a-z0-9-]{{1,63}}+(?: ?[.。] ?|{_DOT})){{1,4}}{_COMMON_DOMAIN}",
        checks.is_email,
    ),
    Rule("email", rf"{_LOCAL}(?:{_DOT}[a-z0-9]+)? at (?:[a-z0-9-]{{1,63}}+{_DOT}){{1,3}}{_COMMON_DOMAIN}"),
    Rule(
        "email",
        rf"(?:{_LOCAL}|(?:(?![是箱为到给])[一-鿿]){{1,4}})@[一-鿿a-z0-9-]{{1,20}}\.{_COMMON_DOMAIN}",
        checks.is_email,
    ),
)
_LONG_NUMBERS = (
    Rule(
        "id_number",
        rf"{_START}[1-8](?:{_DIGIT}){{5}}{_BIRTHDAY}(?:{_DIGIT}){{3}}[ -]?(?:\d|x(?![a-z])){_END}",
        checks.is_resident_id,
    ),
    Rule("id_number", rf"{_START}\d(?:{_DIGIT}){{14,17}}(?: ?x(?![a-z]))?{_END}", needs=Strength.NEARBY),
    Rule(
        "bank_card", r"(?<![a-z0-9])(?-i:[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?)(?![a-z0-9])", checks.is_iban
    ),
    Rule("bank_card", rf"{_START}\d(?:{_DIGIT}){{12,18}}{_END}(?!/\d)", needs=Strength.ADJACENT),
    Rule("bank_card", rf"{_START}\d(?:{_DIGIT}){{14,18}}{_END}(?!/\d)", needs=Strength.NEARBY),
    # Nineteen digits are tried apart from sixteen, which an expiry date or a code may follow.
    Rule("bank_card", rf"{_START}[3-6]\d{{3}}([ -]?)(?:\d{{4}}\1){{3}}\d{{1,3}}{_END}(?!/)", checks.is_card),
    Rule("bank_card", rf"{_START}(?:[3-6]\d|2[2-7])\d\d([ .-]?)\d{{4}}\1\d{{4}}\1\d{{4}}{_END}", checks.is_card),
    Rule("bank_card", rf"{_START}3[47]\d\d([ -]?)\d{{6}}\1\d{{5}}{_END}", checks.is_card),
    Rule("bank_card", rf"{_START}[3-6](?: \d){{15,18}}{_END}", checks.is_card),
)
_MOBILES = (
    Rule(
        "phone",
        rf"{_START}(?:\(?(?:\+ ?|00)?86\)?[ -]?)?1 ?[3-9](?:(?: - | {{1,2}}|-)?\d){{9}}{_END}",
        checks.is_mobile,
    ),
    Rule("phone", rf"{_START}1[3-9]\d\.\d{{4}}\.\d{{4}}{_END}"),
    Rule("phone", r"(?<=[1-9]\.)(?<!\d{3}\.)1[3-9]\d{9}(?!\d)", checks.is_numbered_mobile),
    Rule("phone", r"(?<![\d.])1[3-9]\d{9}(?=\.\d)", checks.is_numbered_mobile),
)
_SHORT_NUMBERS = (
    Rule(
        "qq",
        rf"{_START}[1-9](?:(?:(?:[ -](?=\d{{3}}))?\d){{4,10}}|(?: \d){{4,10}}){_END}",
        checks.is_qq,
        Strength.ADJACENT,
    ),
    Rule("qq", rf"{_START}[1-9]\d{{4,10}}(?=[ ,]{{0,3}}这? ?是 ?我 ?的? ?(?:qq|扣扣))"),
    Rule("id_number", rf"{_START}(?:\d{{3}}[ -]?\d\d[ -]?)?\d{{4}}{_END}", needs=Strength.ADJACENT, cue="ssn"),
)
_WECHAT_IDS = (
    Rule("wechat", r"(?<![a-z0-9])wxid_[a-z0-9_-]{4,24}"),
    Rule(
        "wechat",
        r"(?<![a-z0-9_-])[a-z0-9][a-z0-9_-]{5,19}+(?![a-z0-9_-]|\.[a-z]|://)",
        checks.is_wechat_id,
        Strength.ADJACENT,
    ),
)
_OTHER_NUMBERS = (
    Rule(
        "id_number",
        rf"(?<![a-z0-9])[a-z]{{0,5}}\d(?:{_DIGIT}){{5,17}}(?:[a-z]|\(\w\))?(?![a-z0-9])",
        checks.is_qq,
        Strength.EXPLICIT,
    ),
    Rule("id_number", rf"{_START}(?<!-)[0-8]\d\d-\d\d-\d{{4}}{_END}(?!-)", checks.is_plain_number),
    Rule(
        "phone",
        rf"(?<![\d+])(?:\(?\+ ?|(?<![\w.-])00)[1-9]\d{{0,2}}\)?[ .-]?(?:\(\d{{1,4}}\) ?)?"
        rf"(?:\d{{7,12}}|\d{{1,5}}(?:[ ./-]\d{{2,8}}){{1,5}}){_END}",
        checks.is_international,
    ),
    Rule(
        "phone",
        rf"{_START}(?:\(0\d{{2,3}}\) ?|0(?:10|2\d|[3-9]\d\d)(?: - |[ -])?)[1-9]\d{{2,3}}[ -]?\d{{4}}{_END}"
        rf"|{_START}(?:0[127]\d{{3}} \d{{3}} ?|04\d\d \d{{3}} )\d{{3}}{_END}"
        rf"|{_START}(?<!\d )0[67]([ .])(?:\d\d\1){{3}}\d\d{_END}(?! \d)"
        rf"|{_START}(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?\d{{3}}[ .-]?|[2-9]\d\d[ .-]\d{{3}}[ .-])\d{{4}}{_END}(?!-\d)"
        rf"|{_START}[48]00-\d{{4}}-\d{{3}}{_END}",
        checks.is_plain_number,
    ),
    Rule(
        "phone",
        rf"{_START}(?:\d{{7,15}}|(?:\(\d{{2,5}}\) ?)?\d{{1,6}}(?:(?: - |[ ./-])\d{{2,8}}){{1,5}}"
        rf"|\d(?: \d){{6,11}}){_END}",
        checks.is_announced_phone,
        Strength.NEARBY,
    ),
    Rule("phone", r"(?<![\w.#=/:-])(?:[2-9]\d{9}|0[1-9](?:[ .-]?\d){8,9})(?![\w-]|\.\d)", checks.is_national),
)
_NUMERALS = (Rule("phone", rf"(?<!{_NUMERAL})[一幺] ?[三四五七八九](?: ?{_NUMERAL}){{9}}(?! ?{_NUMERAL})"),)
_IPV4 = (Rule("ip", rf"{_START}(?<![v-])\d{{1,3}}(\.| \. )\d{{1,3}}\1\d{{1,3}}\1\d{{1,3}}{_END}", checks.is_ipv4),)
_IPV6 = (Rule("ip", r"(?<![a-z0-9])[0-9a-f]{4}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}(?![a-z0-9])", checks.is_ipv6),)


def _rules_for(passage: Passage) -> Iterator[Rule]:
    """Those that could match, in order: where two find the same characters, the earlier wins."""
    text = passage.text
    digits = sum(map(text.count, "0123456789"))
    around = f"{passage.question}\n{passage.lead}\n{text}".lower().replace(" ", "")
    for rules, possible in (
        (_EMAILS, any(mark in text for mark in ("@", "%40", "#", "dot", "at]", "at)"))),
        (_LONG_NUMBERS, digits >= 13),
        (_MOBILES, digits >= 11),
        (_SHORT_NUMBERS, digits >= 4),
        (_WECHAT_IDS, any(word in around for word in WECHAT_WORDS)),
        (_OTHER_NUMBERS, digits >= 6),
        (_NUMERALS, "一" in text or "幺" in text),
        (_IPV4, digits >= 4 and text.count(".") >= 3),
        (_IPV6, text.count(":") >= 2),
    ):
        if possible:
            yield from rules


def find_by_pattern(passage: Passage, links: list[Link]) -> Iterator[Span]:
    text = passage.text
    taken = bytearray(len(text))
    contexts: dict[int, Context] = {}
    for rule in _rules_for(passage):
        for match in _compiled(rule.pattern).finditer(text):
            start, end = match.span()
            if any(taken[start:end]):
                continue
            context = contexts.get(start) or contexts.setdefault(start, Context(passage, start))
            found = Candidate(match[0], context, context.strength(rule.cue or rule.kind))
            if found.cue >= rule.needs and _stands_apart(rule, found, link_at(links, start)) and rule.check(found):
                taken[start:end] = b"\1" * (end - start)
                yield Span(start, end, rule.kind)


def _stands_apart(rule: Rule, found: Candidate, link: Link | None) -> bool:
    """Most numbers in a link are those of pages. One counts if a cue names it, or if it is a whole mobile number."""
    start = found.context.start
    if link is None or rule.kind in ("email", "ip"):
        return link is None or rule.kind == "email" or found.context.passage.text[start - 1] in "/="
    whole = is_whole_value(found.context.passage.text, link, start, start + len(found.value))
    if whole and found.cue >= Strength.ADJACENT:
        return True
    return whole and (rule in _MOBILES or rule is _LONG_NUMBERS[0] or rule is _WECHAT_IDS[0])


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)
