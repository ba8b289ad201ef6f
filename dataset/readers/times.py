"""Times as chat apps write them in any locale: a pattern that finds them, and a clock that reads them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import groupby, pairwise

DAY = 86_400

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_AM = (
    r"a\.?\s?m\.?|上午|凌晨|清晨|早上|半夜|午前|오전|vorm\.|morgens|nachts|öö|ص|π\.\s?μ\.|de\.(?=\s\d)"
    r"|in the morning|da manhã|da madrugada|de la mañana|de la madrugada"
)
_PM = (
    r"p\.?\s?m\.?|中午|下午|傍晚|晚上|午後|오후|nachm\.|mittags|abends|ös|م|μ\.\s?μ\.|du\.(?=\s\d)"
    r"|in the afternoon|in the evening|at night|da tarde|da noite|de la tarde|de la noche"
)
_HALF_DAY = rf"(?i:{_AM}|{_PM})"
_DATE = (
    r"(?:\d{1,4}[-/.]\s?\d\d?[-/.]\s?\d{1,4}\.?|\d{2,4}[年년]\s?\d\d?[月월]\s?\d\d?[日일]"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
)
_BETWEEN = r"(?:\sг\.)?[,،]?\s{0,2}(?:(?:T|à|at|um|às|kl\.|klo|(?:星期|周|週).)\s?)?"
_AFTER = rf"(?:\s?{_HALF_DAY}(?!-?\w))?(?:Z|\s?[+-]\d\d:?00\b|\s?[+-]\d\d:?30\b|\s(?:UTC|GMT)\b)?"
_CLOCK = rf"(?:{_HALF_DAY}\s?)?\d\d?:\d\d(?::\d\d(?:[.,]\d{{1,7}})?)?{_AFTER}"
# Without a date, 9.30 would be a price and 9 h 30 a duration. With no space before it, it ends an IP address.
_DOTTED_CLOCK = rf"(?<![\d.])(?:{_HALF_DAY}\s?)?\d\d?(?:\.|\s?h\s?)\d\d(?:\.\d\d)?{_AFTER}"

# Atomic, so that no pattern around them can take `AM` or the seconds for part of a name.
DATETIME = rf"(?>{_DATE}{_BETWEEN}(?:{_CLOCK}|{_DOTTED_CLOCK})|{_CLOCK},\s{_DATE})"
TIME = rf"(?>{DATETIME}|(?:\d\d?[-/]\d\d?,?\s)?{_CLOCK})"

_PARTS = re.compile(rf"(?:(?P<date>{_DATE}|\d\d?[-/]\d\d?(?=,?\s)){_BETWEEN})?(?P<clock>{_CLOCK}|{_DOTTED_CLOCK})")
_DATE_LAST = re.compile(rf"({_CLOCK}),\s({_DATE})")
_MINUTES_IN = re.compile(r"(\d\d?):(\d\d)[.,]\d{3}")  # A subtitle's offset, with the hours left out.
_NUMBER = re.compile(r"\d{1,19}(\.\d+)?")
_ORDERS = "dmy", "mdy", "ymd"


class Clock:
    """Reads the times of one file. `times` gives them all again, if the order of day and month must be settled."""

    def __init__(self, times: Callable[[], Iterable[str]]) -> None:
        self._times = times

    def seconds(self, time: str) -> float | None:
        """Seconds since 1970, or since midnight for a time with no date. None if it cannot be read."""
        if _NUMBER.fullmatch(time):
            return unix_seconds(float(time))
        if offset := _MINUTES_IN.fullmatch(time):
            return int(offset[1]) * 60 + int(offset[2])
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(time)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if not (parts := _parts(time)):
            return None
        day = _day(parts["date"], self._order) if parts["date"] else 0
        return None if day is None else day * DAY + _since_midnight(parts["clock"])

    @cached_property
    def _order(self) -> str:
        """The order under which most dates exist and, of those, the one under which they lie closest together."""
        found = (parts["date"] for parts in map(_parts, self._times()) if parts and parts["date"])
        dates = [written for written, _ in groupby(found)]

        def misfit(order: str) -> tuple[int, int]:
            days = [day for written in dates if (day := _day(written, order)) is not None]
            return -len(days), sum(abs(later - earlier) for earlier, later in pairwise(days))

        return min(_ORDERS, key=misfit)


def unix_seconds(number: float) -> float:
    """Unix time may count milliseconds or microseconds."""
    while number > 1e11:
        number /= 1000
    return number


def _parts(time: str) -> re.Match[str] | None:
    return _PARTS.match(f"{turned[2]} {turned[1]}" if (turned := _DATE_LAST.match(time)) else time)


def _day(written: str, order: str) -> int | None:
    numbers = re.findall(r"\d+", written)
    if name := re.search("[a-z]{3}", written.lower()):
        numbers, order = [str(_MONTHS.index(name[0]) + 1), *numbers], "mdy"
    elif len(numbers) == 2:
        numbers, order = [*numbers, "2000"], "dmy" if order == "dmy" else "mdy"  # A leap year, for 29 February.
    elif len(numbers[0]) > 2 or "年" in written:
        order = "ymd"
    parts = dict(zip(order, map(int, numbers)))
    try:
        return (date(parts["y"] + 2000 * (parts["y"] < 100), parts["m"], parts["d"]) - date(1970, 1, 1)).days
    except ValueError:
        return None


def _since_midnight(clock: str) -> int:
    digits = re.search(r"(\d+)[:.h\s]+(\d+)(?:[:.](\d+))?", clock)
    assert digits
    hour, minute, second = map(int, digits.groups("0"))
    if re.search(_PM, clock, re.IGNORECASE) and not ("中午" in clock and hour == 11):
        hour = hour % 12 + 12
    elif re.search(_AM, clock, re.IGNORECASE):
        hour %= 12
    return hour * 3600 + minute * 60 + second
