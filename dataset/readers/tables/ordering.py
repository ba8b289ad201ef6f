"""The order of a session's rows, from their turn numbers or from their times as people and programs write them."""

import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from qads.dataset.readers.times import DAY, unix_seconds
from qads.schemas.errors import DataError

Cell = tuple[str, str]  # Where it stands, and its text.

_SERIAL_DAYS = 20_000, 80_000  # A spreadsheet counts days since 1900; these are in 1954 and 2119.
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_CHINESE_DATE = re.compile(r"(?:(\d+)\s*年)?\s*(\d+)\s*月\s*(\d+)\s*[日号]?")
_CHINESE_CLOCK = re.compile(r"(上午|凌晨|早上|中午|下午|晚上)?\s*(\d+)[:时点](\d+)(?:[:分](\d+))?[分秒]?")
_NUMBER = re.compile(r"\d+(\.\d+)?([eE]\+?\d+)?")
_EXCEL = re.compile(r"(\d{4})/(\d\d?)/(\d\d?) (\d\d?):(\d\d)(?::(\d\d))?")
_TURN = re.compile(r"(?:(?:turn|t|#|第)[ _-]?)?(.+?)[轮楼句条]?", re.IGNORECASE)
_NO_DATE = datetime(1904, 1, 1)  # A leap year, so that 29 February needs no year.


def day_first(times: Iterable[str]) -> bool | None:
    """Whether a column writes 31/01/2024 or 01/31/2024, if any of its dates settles that."""
    for time in times:
        if date := _YEAR_LAST.search(time):
            if int(date[1]) > 12 or date[2] == ".":
                return True
            if int(date[3]) > 12:
                return False
    return None


def seconds(time: str, days_first: bool) -> float | None:
    """A time in seconds, to measure a pause by. None if it is blank or cannot be read."""
    text = unicodedata.normalize("NFKC", time)
    try:
        key = _sort_key(text, days_first)
    except (ValueError, ArithmeticError):
        return None
    if not _NUMBER.fullmatch(text):
        return key
    return key * DAY if _SERIAL_DAYS[0] < key < _SERIAL_DAYS[1] else unix_seconds(key)


def is_count(cells: Sequence[str]) -> bool:
    """Whether the cells are the numbers from 0, or from 1, in any order."""
    return any({*cells} == {str(number + start) for number in range(len(cells))} for start in (0, 1))


def by_number(cells: Sequence[Cell]) -> list[int]:
    return _sorted(_keys(cells, _number, "is not a turn number; mend it, or keep the rows' order with --column turn="))


def by_time(cells: Sequence[Cell], days_first: bool | None) -> list[int]:
    ambiguous = next((cell for cell in cells if _YEAR_LAST.search(cell[1])), None) if days_first is None else None
    advice = "is not a time like 2024-01-31 09:30; mend it, or keep the rows' order with --column time="
    order = _sorted(_past_midnight(_keys(cells, lambda text: _sort_key(text, bool(days_first)), advice)))
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell[1])]
    if 0 < len(numbers) < sum(1 for _, text in cells if text):
        raise DataError(f"{numbers[0][0]}: unlike the others of its session, {numbers[0][1]} {advice}")
    if ambiguous and order != by_time(cells, True):
        raise DataError(
            f"{ambiguous[0]}: {ambiguous[1]} may have the day or the month first, and the order of the turns depends "
            "on which; write the dates like 2024-01-31, or keep the rows' order with --column time="
        )
    return order


def _keys(cells: Sequence[Cell], parse: Callable[[str], float], advice: str) -> list[float]:
    """A row whose cell is blank stays after the row above it."""
    keys: list[float | None] = []
    for where, text in cells:
        try:
            keys.append(parse(unicodedata.normalize("NFKC", text)) if text else keys[-1] if keys else None)
        except (ValueError, ArithmeticError):
            raise DataError(f"{where}: {text[:40]} {advice}") from None
    first = next((key for key in keys if key is not None), 0.0)
    return [first if key is None else key for key in keys]


def _sorted(keys: list[float]) -> list[int]:
    # In an export that puts the newest first, messages of the same minute are newest first too.
    newest_first = keys[0] > keys[-1] and all(a >= b for a, b in pairwise(keys))
    return sorted(range(len(keys))[:: -1 if newest_first else 1], key=keys.__getitem__)


def _past_midnight(keys: list[float]) -> list[float]:
    """Times of day with no date begin after their longest gap, so that 00:01 follows 23:59."""
    start = _NO_DATE.replace(tzinfo=UTC).timestamp()
    if not all(0 <= key - start < DAY for key in keys):
        return keys
    gap, after = max(((b - a, b) for a, b in pairwise(sorted(keys))), default=(0, 0))
    return [key + DAY * (key < after) for key in keys] if gap > DAY * 0.75 else keys


def _number(text: str) -> float:
    if not (match := _TURN.fullmatch(text)) or not math.isfinite(number := float(match[1])):
        raise ValueError(text)
    return number


def _sort_key(text: str, days_first: bool) -> float:
    if _NUMBER.fullmatch(text):
        return _number(text)  # Unix time and a spreadsheet's serial numbers sort as they are.
    try:
        # These two spellings are most of all there are, and dateutil is slow.
        excel = _EXCEL.fullmatch(text)
        moment = datetime(*map(int, excel.groups("0"))) if excel else datetime.fromisoformat(text)  # type: ignore[arg-type]
    except ValueError:
        from dateutil import parser

        text = _CHINESE_DATE.sub(lambda date: f"{date[1] or _NO_DATE.year}-{date[2]}-{date[3]} ", text)
        if not text.isascii():
            text = _CHINESE_CLOCK.sub(_clock, re.sub("(星期|周).", " ", text))
        with warnings.catch_warnings(action="ignore"):  # It warns of a zone such as CST, which a column shares.
            moment = parser.parse(text, default=_NO_DATE, dayfirst=days_first and bool(_YEAR_LAST.search(text)))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _clock(match: re.Match[str]) -> str:
    hour = int(match[2])
    if match[1] in ("下午", "晚上") or (match[1] == "中午" and hour < 6):
        hour = hour % 12 + 12
    elif match[1] in ("上午", "凌晨"):
        hour %= 12
    return f" {hour}:{match[3]}:{match[4] or 0}"
