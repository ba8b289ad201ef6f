"""Whether a match is the personal detail that it looks like, when no explicit cue has settled it."""

import ipaddress
import re
from typing import NamedTuple

from qads.dataset.cleaning.lexicon import english_frequency
from qads.dataset.cleaning.pii.cues import Context, Strength

_LAB_UNIT = (
    r"(?:[mμunk]?g|[mμd]l|iu|mmol|[uμ]mol|mmhg|kcal|copies|cps|[kmg]b|bytes|[km]?hz|ms|ns)(?![a-z])"
    r"|%|/(?:[mμd]?l|d|h|min|kg)(?![a-z])|毫克|毫升|毫米|微克|国际单位|拷贝|字节"
)
_MEASURED = re.compile(f" ?(?:{_LAB_UNIT})", re.IGNORECASE)
_COUNTED = re.compile(rf" ?(?:{_LAB_UNIT}|(?:u|l|rmb|usd|dollars|yuan)(?![a-z])|元|块钱|美元|单位)", re.IGNORECASE)
_DATE = re.compile(r"(?:19|20)\d\d([-./ ])[01]?\d\1[0-3]?\d(?: \d\d)?|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d(?: \d\d)?")
_TIMES = re.compile(r"[0-2]?\d\.[0-5]\d ?- ?[0-2]?\d\.[0-5]\d")
_HASH = re.compile(
    r"(?i)\b(?:(?=\d*[a-f]+\d+[a-f])[0-9a-f]{24,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b", re.ASCII
)
_FILE_NAME = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|ico|pdf|js|css|json|html|txt|xml|zip|service|socket)$")
_TRUNK_REGIONS = "GB", "FR", "AU", "IN", "TW"


class Candidate(NamedTuple):
    value: str
    context: Context
    cue: Strength

    @property
    def digits(self) -> str:
        return "".join(self.groups)

    @property
    def groups(self) -> list[str]:
        return re.findall(r"\d+", self.value)

    @property
    def after(self) -> str:
        end = self.context.start + len(self.value)
        return self.context.passage.text[end : end + 12]


def is_plain_number(found: Candidate) -> bool:
    """Not a price, an order, a quantity, part of a hash or a run of round figures, such as doses."""
    if found.cue == Strength.EXPLICIT:
        return True
    groups, text, start = found.groups, found.context.passage.text, found.context.start
    if any(hash.start() <= start < hash.end() for hash in _HASH.finditer(text, max(0, start - 64), start + 64)):
        return False
    if len(groups) > 1 and all(int(group) % 50 == 0 for group in groups):
        return False
    # 元 and 单位 also begin words and places, so they make a quantity only of a short or round number.
    unit = _COUNTED if len(found.digits) < 10 or found.digits.endswith("0000") else _MEASURED
    # Order numbers are written in one piece, so the groups of a phone or a card outweigh the word before them.
    grouped = len(groups) > 2 or (len(groups) == 2 and found.value[0] in "0(")
    return not unit.match(found.after) and (grouped or not found.context.is_something_else)


def is_resident_id(found: Candidate) -> bool:
    """With the right check digit it is one whatever is said before it. A mistyped one is as private."""
    compact = re.sub("[ -]", "", found.value.upper())
    total = sum(int(digit) * 2 ** (17 - place) for place, digit in enumerate(compact[:17]))
    return compact[17] == "10X98765432"[total % 11] or is_plain_number(found)


def is_mobile(found: Candidate) -> bool:
    # Readings in a row, as in `135 85 140 90 5`, are cut into other groups than a telephone number is.
    sizes = [len(group) for group in re.findall(r"\d+", re.sub(r"^\(?(?:\+|00)?86\)?", "", found.value))]
    readings = (min(sizes) < 3 and max(sizes) > 1) or (sizes == [3, 3, 5] and found.value.endswith("00"))
    return found.cue >= Strength.ADJACENT or (not readings and is_plain_number(found))


def is_numbered_mobile(found: Candidate) -> bool:
    """An item of a list, as in `1.13812345678`, and not the decimals of a fraction."""
    return _is_valid_phone(found.value, "CN") and not _COUNTED.match(found.after)


def is_international(found: Candidate) -> bool:
    if found.value.startswith("00"):
        return _is_valid_phone(f"+{found.digits[2:]}", None) and is_plain_number(found)
    return 8 <= len(found.digits) <= 15 and not _MEASURED.match(found.after) and not _DATE.match(found.value, 1)


def is_national(found: Candidate) -> bool:
    """Digits with no telling groups, which must be a number in use, and not answer a request for another number."""
    if found.context.strength("other") or not is_plain_number(found) or not found.context.before[-8:].isascii():
        return False
    return any(_is_valid_phone(found.value, region) for region in (_TRUNK_REGIONS if found.value[0] == "0" else ["US"]))


def is_announced_phone(found: Candidate) -> bool:
    shortest = 10 if found.cue == Strength.NEARBY else 7
    if not shortest <= len(found.digits) <= 15 or _DATE.fullmatch(found.value) or _TIMES.fullmatch(found.value):
        return False
    # Where an order number was asked for too, it has to look more like a phone's.
    if found.cue < Strength.EXPLICIT and found.context.strength("other") and len(found.digits) not in (7, 8, 10):
        return False
    return is_plain_number(found) and not is_ipv4(found._replace(cue=Strength.EXPLICIT))


def is_qq(found: Candidate) -> bool:
    return not _DATE.fullmatch(found.value) and is_plain_number(found)


def is_card(found: Candidate) -> bool:
    digits = [int(digit) for digit in found.digits]
    luhn = (sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])) % 10 == 0
    union_pay = digits[:2] == [6, 2] and len(digits) in (16, 19)
    return (luhn or union_pay) and is_plain_number(found)


def is_iban(found: Candidate) -> bool:
    compact = found.value.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4])) % 97 == 1


def is_email(found: Candidate) -> bool:
    """Not `logo@2x.png`, nor a login, as in `git@example.org:a/b.git`."""
    if _FILE_NAME.search(found.value.lower()) or found.value.startswith("git@"):
        return False
    return not re.match(r":[~/]", found.after)


def is_wechat_id(found: Candidate) -> bool:
    """In English a plain word follows the app's name too often: `my WeChat is broken`."""
    if not found.value.isalpha():
        return not found.value.isdigit() or is_plain_number(found)
    before = found.context.before.rstrip()
    if before.endswith((":", "id", "id is")):
        return True
    in_chinese = not (before + found.context.passage.question).isascii()
    return in_chinese and not english_frequency(found.value) and found.value.lower() not in ("android", "wechat")


def is_ipv4(found: Candidate) -> bool:
    parts = [int(part) for part in found.groups]
    if found.value.count(".") != 3 or len(parts) != 4 or max(parts) > 255 or parts[0] in (0, 127, 255):
        return False
    # Versions and numbered lists look like `2.6.24.19` and `1.0.64.199`.
    version = parts[0] < 10 and (parts[1] < 30 or max(parts) < 100)
    if found.context.is_something_else or found.context.strength("version") == Strength.EXPLICIT:
        return False
    return found.cue > Strength.NONE or not version


def is_ipv6(found: Candidate) -> bool:
    try:
        return not found.value.replace(":", "").isalpha() and bool(ipaddress.IPv6Address(found.value))
    except ValueError:
        return False


def _is_valid_phone(number: str, region: str | None) -> bool:
    import phonenumbers

    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return False
    if region is None:  # With a country code, the right length is evidence enough.
        return phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE
    return phonenumbers.is_valid_number(parsed)
