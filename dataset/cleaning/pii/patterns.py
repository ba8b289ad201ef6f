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
from qads.dataset.cleaning.screening import Keywords

# What a text must hold for any rule to match: four digits, a dotted address, or an id's marks.
SUSPECT = re.compile(
    r"[0-9０-９@＠:%#一幺](?:(?<=\d)(?:(?:[-\s.．－–—‑:/()（）]{0,3}\d){4}|\d{3}|(?: ?[.．] ?\d){3})"
    r"|(?<=[@＠]) ?[\w－-]{1,63}+ ?[.．。][ \w]|(?<=:)[0-9a-fA-F]{0,4}:|(?<=%)40|(?<=#)(?:qq|163|126)\."
    r"|(?<=[一幺]) ?[三四五七八九] ?[零〇一幺二三四五六七八九])"
)
_WECHAT = (
    "微信",
    "薇信",
    "威信",
    "v信",
    "V信",
    "加v",
    "加V",
    "vx",
    "wx",
    "weixin",
    "wechat",
    "ｖｘ",
    "ｗｘ",
    "ＶＸ",
    "ＷＸ",
)
WECHAT_WORDS = Keywords(_WECHAT)
# Words that make a text without digits worth reading.
SUSPECT_WORDS = Keywords([*_WECHAT, "dotco", "dotorg", "dotnet", "dotedu", "[at]", "(at)", "[dot]", "(dot)"])
_EMAIL_SIGN = re.compile(r"@ ?[\w-]{1,63}+ ?[.。]|%40|#[q1]|dot|at[\])]", re.IGNORECASE)
_DIGITS = re.compile(r"\d(?:[-\s./()]{0,3}\d)*")
_IN_HANDLE = re.compile(r"(?<!\w)@[a-z_]\w*\Z", re.IGNORECASE | re.ASCII)
# A rule for numbers reads no further than this before the first digits, and after the last.
_MARGIN = 24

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
_IBANS = (
    Rule("bank_card", r"(?-i:[A-Z](?<!\w.)[A-Z]\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?)(?![a-z0-9])", checks.is_iban),
)
_LONG_NUMBERS = (
    Rule(
        "id_number",
        rf"{_START}[1-8](?:{_DIGIT}){{5}}{_BIRTHDAY}(?:{_DIGIT}){{3}}[ -]?(?:\d|x(?![a-z])){_END}",
        checks.is_resident_id,
    ),
    Rule("id_number", rf"{_START}\d(?:{_DIGIT}){{14,17}}(?: ?x(?![a-z]))?{_END}", needs=Strength.NEARBY),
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


def _rules_for(passage: Passage) -> Iterator[tuple[Rule, int, int]]:
    """Those that could match, each with the stretch to search. Where two find the same characters, the earlier wins."""
    text = passage.text
    numbers = [(sum(map(str.isdigit, run[0])), *run.span()) for run in _DIGITS.finditer(text) if len(run[0]) > 3]

    def near_digits(fewest: int) -> tuple[int, int] | None:
        spans = [(start, end) for digits, start, end in numbers if digits >= fewest]
        return (max(0, spans[0][0] - _MARGIN), spans[-1][1] + _MARGIN) if spans else None

    def whole_if(possible: object) -> tuple[int, int] | None:
        return (0, len(text)) if possible else None

    for rules, stretch in (
        (_EMAILS, whole_if(_EMAIL_SIGN.search(text))),
        (_IBANS, near_digits(8)),
        (_LONG_NUMBERS, near_digits(13)),
        (_MOBILES, near_digits(11)),
        (_SHORT_NUMBERS, near_digits(4)),
        (_WECHAT_IDS, whole_if(WECHAT_WORDS.texts_with(list(passage)))),
        (_OTHER_NUMBERS, near_digits(6)),
        (_NUMERALS, whole_if("一" in text or "幺" in text)),
        (_IPV4, near_digits(4) if text.count(".") >= 3 else None),
        (_IPV6, whole_if(text.count(":") >= 2)),
    ):
        if stretch:
            yield from ((rule, *stretch) for rule in rules)


def find_by_pattern(passage: Passage, links: list[Link]) -> Iterator[Span]:
    text = passage.text
    taken = bytearray(len(text))
    contexts: dict[int, Context] = {}
    for rule, first, last in _rules_for(passage):
        for match in _compiled(rule.pattern).finditer(text, first, last):
            start, end = match.span()
            if any(taken[start:end]) or (rule.needs and _IN_HANDLE.search(text, max(0, start - _MARGIN), start + 1)):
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
