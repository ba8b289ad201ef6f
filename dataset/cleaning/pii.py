"""Personal details. A number is masked if its form gives it away, or if the words before it say what it is."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, get_args

from qads.dataset.cleaning.markup import BORDER, texts_matching
from qads.dataset.cleaning.settings import Detail

# Each character maps to one, so a place in the narrowed text is the same place in the original.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 32, 0x2013: 45, 0x2014: 45, 0x2011: 45}
# What a text must hold for any rule to match: five digits, a dotted address, or an id's marks.
_SUSPECT = re.compile(
    r"[\d@＠:一幺](?:(?<=\d)(?:(?:[-\s.．－–—‑:()（）]{0,3}\d){4}|(?: ?[.．] ?\d){3})"
    r"|(?<=[@＠])|(?<=:)[0-9a-fA-F]{0,4}:|(?<=[一幺]) ?[三四五七八九] ?[零〇一幺二三四五六七八九])"
)
_WECHAT_NAME = re.compile("[微薇威加vVwWｖｗＶＷ] ?(?:[信vVxXｘＸ]|[eE](?i:ixin|chat))")
PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(get_args(Detail)).upper()})\]")

_START = r"(?<!\d)(?<!\d\.)"
_END = r"(?!\.?\d)"
_DIGIT = r"[ -]?\d"
_CONTEXT = 40
_UNIT = re.compile(
    r" ?(?:(?:[mμunk]?g|[mμd]?l|iu|u|mmol|[uμ]mol|mmhg|kcal|copies|cps|[kmg]b|bytes|[km]?hz|rmb|usd|dollars|yuan)"
    r"(?![a-z])|%|/(?:[mμd]?l|d|h|min|kg)(?![a-z])|元|块钱|美元|毫克|毫升|毫米|微克|国际单位|单位(?![电的])|拷贝)",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:19|20)\d\d([-. ]?)(?:0?[1-9]|1[0-2])\1(?:[0-2]?\d|3[01])")


def _cue(names: str) -> re.Pattern[str]:
    """Words that announce a value: just before it, or at the end of the turn before. Spaces have been removed."""
    filler = r"(?:号码?|帐号|账号|就?是|为|我的?|一下|吧|哈|打|number|no\.?|id|is|'s|me|us|at|on|[-:=#,(\[\n])"
    return re.compile(rf"(?:{names})(?:[^{BORDER}]{{0,10}}{BORDER})?{filler}{{0,6}}$")


class Rule(NamedTuple):
    """`pattern` finds candidates. Each needs `cue` before it, if there is one, and must pass `check`."""

    kind: Detail
    pattern: str
    cue: re.Pattern[str] | None = None
    check: Callable[[str, str], bool] = lambda value, before: True


def _is_number_of_nothing_else(value: str, before: str) -> bool:
    """Not a price, an order or a run of round figures, such as doses."""
    groups = re.findall(r"\d+", value)
    if len(groups) > 2 and all(int(group) % 50 == 0 for group in groups):
        return False
    return not re.search(
        r"(?:[¥￥$€£]|订单|单号|编号|批号|载量|定量|order|tracking|invoice)(?:号|是|为|number|id|no\.?|is|[:#])*$",
        before,
    )


def _is_mobile(value: str, before: str) -> bool:
    # Readings in a row, as in `135 85 140 90 5`, are cut into other groups than a telephone number is.
    sizes = [len(group) for group in re.findall(r"\d+", re.sub(r"^\(?(?:\+|00)?86\)?", "", value))]
    if sizes == [3, 3, 5] and value.endswith("00"):
        return False
    return (min(sizes) >= 3 or max(sizes) == 1) and _is_number_of_nothing_else(value, before)


def _is_card(value: str, before: str) -> bool:
    digits = [int(digit) for digit in value if digit.isdigit()]
    luhn = (sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])) % 10 == 0
    union_pay = digits[:2] == [6, 2] and len(digits) in (16, 19)
    return (luhn or union_pay) and _is_number_of_nothing_else(value, before)


def _is_no_date_or_range(value: str, before: str) -> bool:
    groups = re.findall(r"\d+", value)
    return not _DATE.fullmatch(value) and not (len(groups) > 1 and all(int(group) % 50 == 0 for group in groups))


def _is_wechat_id(value: str, before: str) -> bool:
    """In English a plain word follows the app's name too often: `my WeChat is broken`."""
    if not value.isalpha():
        return True
    return value.lower() not in ("android", "iphone", "windows") and bool(re.search(r"[一-鿿]|(?::|id|idis)$", before))


def _is_address(value: str, before: str) -> bool:
    parts = [int(part) for part in value.split(".")]
    if (
        max(parts) > 255
        or parts[0] in (0, 127, 255)
        or re.search(r"(?:version|ver\.?|kernel|版本号?)(?:is|是|:)?$", before)
    ):
        return False
    # Versions and numbered lists look like `2.6.24.19` and `1.3.4.5`.
    return (
        parts[0] > 9 or max(parts) > 99 or bool(re.search(r"(?:ip|dns|ping|server|address|地址|服务器).{0,4}$", before))
    )


def _is_address_6(value: str, before: str) -> bool:
    try:
        return not value.replace(":", "").isalpha() and bool(ipaddress.IPv6Address(value))
    except ValueError:
        return False


_WECHAT = _cue("微信|[薇威v]信|加v|weixin|wechat|(?<![a-z])[vw]x")
_BIRTHDAY = rf"[ -]?(?:1 ?9|2 ?0)(?:{_DIGIT}){{2}}[ -]?[01] ?\d[ -]?[0-3] ?\d"
_NUMERAL = "[零〇一幺二三四五六七八九]"

# Where two rules find the same characters, the earlier wins.
RULES = [
    Rule("email", r"(?<![a-z0-9_.+-])[a-z0-9_.+-]{1,64}+@(?:[a-z0-9-]{1,63}+\.){1,5}[a-z]{2,24}(?![a-z])"),
    Rule(
        "email",
        r"(?<![a-z0-9_.+-])(?:[a-z0-9_+-]{1,64}+ \. ){0,2}[a-z0-9_.+-]{1,64}+(?: @ |@ ?)"
        r"(?:[a-z0-9-]{1,63}+ ?[.。] ?){1,4}(?:com|cn|net|org|edu|gov|io|uk)(?![a-z])",
    ),
    Rule(
        "id_number",
        rf"{_START}[1-8](?:{_DIGIT}){{5}}{_BIRTHDAY}(?:{_DIGIT}){{3}}[ -]?(?:\d|x(?![a-z])){_END}",
        check=_is_number_of_nothing_else,
    ),
    Rule("id_number", rf"{_START}\d(?:{_DIGIT}){{14,17}}(?: ?x(?![a-z]))?{_END}", _cue("身份证|证件|idcard|idnumber")),
    Rule(
        "bank_card",
        rf"{_START}\d(?:{_DIGIT}){{12,18}}{_END}(?!/\d)",
        _cue("卡号|银行卡|信用卡|储蓄卡|银行账[号户]|card"),
    ),
    # Nineteen digits are tried apart from sixteen, which an expiry date or a code may follow.
    Rule("bank_card", rf"{_START}[3-6]\d{{3}}([ -]?)(?:\d{{4}}\1){{3}}\d{{1,3}}{_END}(?!/)", check=_is_card),
    Rule(
        "bank_card", rf"{_START}[3-6]\d{{3}}([ -]?)(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{5}}){_END}", check=_is_card
    ),
    Rule("bank_card", rf"{_START}[3-6](?: \d){{15,18}}{_END}", check=_is_card),
    Rule(
        "phone",
        rf"{_START}(?:\(?(?:\+ ?|00)?86\)?[ -]?)?1 ?[3-9](?:(?: - | {{1,2}}|-)?\d){{9}}{_END}",
        check=_is_mobile,
    ),
    Rule("phone", rf"{_START}1[3-9]\d\.\d{{4}}\.\d{{4}}{_END}"),
    Rule(
        "qq",
        rf"{_START}[1-9](?:(?:(?:[ -](?=\d{{3}}))?\d){{4,10}}|(?: \d){{4,10}}){_END}",
        _cue("qq群?|扣扣群?|企鹅号|q号|加q"),
        _is_no_date_or_range,
    ),
    Rule("qq", rf"{_START}[1-9]\d{{4,10}}(?=[ ,]{{0,3}}这? ?是 ?我 ?的? ?(?:qq|扣扣))"),
    Rule("wechat", r"(?<![a-z0-9])wxid_[a-z0-9_-]{4,24}"),
    Rule("wechat", r"(?<![a-z0-9_-])[a-z0-9][a-z0-9_-]{5,19}+(?![a-z0-9_-]|\.[a-z]|://)", _WECHAT, _is_wechat_id),
    Rule("phone", rf"(?<![\d+])\+[1-9]\d{{0,2}}[ -]?(?:\(\d{{1,4}}\))?(?:{_DIGIT}){{7,11}}{_END}"),
    Rule(
        "phone",
        rf"{_START}(?:\(0\d{{2,3}}\) ?|0(?:10|2\d|[3-9]\d\d)(?: - |[ -])?)[1-9]\d{{2,3}}[ -]?\d{{4}}{_END}"
        rf"|{_START}0[127]\d{{3}} \d{{3}} ?\d{{3}}{_END}"
        rf"|{_START}(?:1[ -])?(?:\([2-9]\d\d\) ?\d{{3}}[ -]|[2-9]\d\d([ .-])\d{{3}}\1)\d{{4}}{_END}"
        rf"|{_START}[48]00-\d{{4}}-\d{{3}}{_END}",
        check=_is_number_of_nothing_else,
    ),
    Rule(
        "phone",
        rf"{_START}\d(?:\d{{6,11}}|(?:{_DIGIT}){{6,11}}){_END}",
        _cue("电话|手机号|座机|致电|拨打|热线|联系方式|传真|phone|tel|mobile|call|mynumber|whatsapp|fax"),
        _is_no_date_or_range,
    ),
    Rule("phone", rf"(?<!{_NUMERAL})[一幺] ?[三四五七八九](?: ?{_NUMERAL}){{9}}(?! ?{_NUMERAL})"),
    Rule("ip", rf"{_START}(?<!v)\d{{1,3}}(\.| \. )\d{{1,3}}\1\d{{1,3}}\1\d{{1,3}}{_END}", check=_is_address),
    Rule("ip", r"(?<![a-z0-9])[0-9a-f]{4}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}(?![a-z0-9])", check=_is_address_6),
]
_COMPILED = [(rule, re.compile(rule.pattern, re.IGNORECASE | re.ASCII)) for rule in RULES]


def mask_details(texts: list[str], kinds: Collection[Detail], counts: Counter[str]) -> list[str]:
    """Texts that follow one another, with a placeholder such as `[PHONE]` for each detail of those kinds."""
    joined = "\0".join(texts) if kinds else ""
    suspects = texts_matching(_SUSPECT, joined)
    suspects += [index + step for index in texts_matching(_WECHAT_NAME, joined) for step in (0, 1)]
    masked = list(texts)
    for index in set(suspects) - {len(texts)}:
        # A number is often the whole answer to a request for it, so the end of the text before is looked at too.
        context = (texts[index - 1][-_CONTEXT:] if index else "") + BORDER
        text = context + texts[index]
        for start, end, kind in sorted(_find(text, len(context)), reverse=True):
            if kind in kinds:
                text = f"{text[:start]}[{kind.upper()}]{text[end:]}"
                counts[kind] += 1
        masked[index] = text[len(context) :]
    return masked


def _find(text: str, offset: int) -> Iterator[tuple[int, int, Detail]]:
    # A placeholder is blanked, or `[WECHAT]` would be both a cue and an id.
    narrow = PLACEHOLDER.sub(lambda match: "\1" * len(match[0]), text.translate(_NARROW))
    taken = bytearray(len(text))
    for rule, pattern in _COMPILED:
        for match in pattern.finditer(narrow, offset):
            start, end = match.span()
            if not any(taken[start:end]) and _holds(rule, match):
                taken[start:end] = b"\1" * (end - start)
                yield start, end, rule.kind


def _holds(rule: Rule, match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    before = text[max(0, start - _CONTEXT) : start].lower().replace(" ", "")
    if rule.cue and not rule.cue.search(before):
        return False
    if rule.kind != "email" and _UNIT.match(text, end):
        return False
    return rule.check(match[0], before)
