"""Chinese addresses: a street or estate with a number or a district, or less than that after a cue."""

import re
from collections.abc import Iterator

from qads.dataset.cleaning.lexicon import announcements, any_of, data, word_list
from qads.dataset.cleaning.pii.kinds import MASKED, Passage

_REGION, _DISTRICT, _STREET, _UNIT, _BEFORE, _NOT_PLACE = (
    any_of(word_list("places", key)) for key in ("regions", "districts", "streets", "units", "before", "not_places")
)
_OF_A_NAME = rf"(?:(?!{_BEFORE})(?![{data('places')['before_characters']}])[一-鿿])"
_NUMBER = r"(?:[A-Za-z]?\d{1,5}(?:-\d{1,4}){0,3}[A-Za-z]?|[A-Za-z]|[一二三四五六七八九十百零]{1,5})"
_PARTS = {
    "number": re.compile(rf" ?[甲乙东西南北第]?{_NUMBER} ?{_UNIT}"),
    "street": re.compile(rf" ?(?:{_OF_A_NAME}|\d(?=\d?[路街巷村]))+?{_STREET}"),
    "district": re.compile(rf" ?(?:{_OF_A_NAME}{{1,7}}?{_DISTRICT}|{_REGION})"),
}
# An estate may be called anything, so it is known by the number of a block or a flat after it.
_ESTATE = re.compile(rf" ?{_OF_A_NAME}{{1,12}}?(?={_NUMBER}(?:栋|幢|号楼|单元|室|座)|\d{{1,2}}-\d{{1,4}}(?![\d天号]))")
# 京顺路 ends as 顺路, "on the way", does, and is a street all the same with a door's number after it.
_DOOR = re.compile(r"(?<=[一-鿿]{3}路)(?<![线电]路)\d{2,4}号")
_LANDMARK = re.compile(rf"(?:交[叉汇]?[口处]|路口|口|旁边?|对面|附近){_OF_A_NAME}{{0,10}}")
# A name of at most this many characters comes before 路 or 小区, and a run that is longer holds other words too.
_LONGEST_PART = 9
_MOST_PARTS = 12
_START, _WORD_BEFORE = re.compile(_OF_A_NAME), re.compile(_BEFORE)
_STARTS_REGION, _ENDS_NO_PLACE = re.compile(_REGION), re.compile(f"{_NOT_PLACE}$")
_ANY_STREET, _ANY_DISTRICT, _ANY_UNIT = (
    re.compile(_STREET),
    re.compile(f"{_DISTRICT}|{_REGION}"),
    re.compile(_NUMBER + _UNIT),
)
_HOUSE_NUMBER = re.compile(r" ?[A-Za-z]?\d{1,4}(?:-\d{1,4}){0,3}(?![\d.:]|[年月日天点分个元块件次米公])")
_SAID = announcements("chinese_addresses")
_CUE = re.compile(rf"(?:(?P<explicit>{_SAID['explicit']})|{_SAID['weak']})[ :]*")
_REQUEST = re.compile(_SAID["request"])
_PHRASE = re.compile(r"[一-鿿A-Za-z0-9#()-]+(?: (?=[一-鿿\d])[一-鿿A-Za-z0-9#()-]+)*")
_PHRASE_END = re.compile(
    "[的了吗呢吧啊哦呀么是不没我你您这那请在到写填改]|电话|手机|联系|收[货件]|姓名|邮编|谢谢|可以|麻烦|就"
)


def find(passage: Passage) -> Iterator[tuple[int, int]]:
    text = passage.text
    announced = {cue.end(): bool(cue["explicit"]) for cue in _CUE.finditer(text)}
    if _REQUEST.search(passage.question) or passage.lead.rstrip(":是 ").endswith("地址"):
        announced = {phrase.start(): True for phrase in _PHRASE.finditer(text)} | announced
    if not (announced or _ANY_STREET.search(text) or _ANY_UNIT.search(text)):
        return
    place = 0
    while place < len(text):
        end = place
        if word := _WORD_BEFORE.match(text, place):
            place = word.end()
            continue
        if _START.match(text, place) or text[place].isdigit():
            end = _end_by_form(text, place, place in announced)
        if announced.get(place) or (end > place and place in announced):
            end = max(end, _end_of_phrase(text, place))
        if end > place:
            yield place, end
        place = max(end, place + 1)


def _next_part(text: str, start: int, longest: int) -> tuple[str, str] | None:
    """The kind and the text of the part that starts there."""
    for kind, pattern in _PARTS.items():
        part = pattern.match(text, start, start + longest + 6 * (kind == "number"))
        if part and (not _ENDS_NO_PLACE.search(part[0]) or _DOOR.match(text, part.end())):
            return kind, part[0]
    return None


def _end_by_form(text: str, start: int, announced: bool) -> int:
    """The end of the parts that follow one another from there, or `start` if they are too few for an address."""
    kinds: list[str] = []
    end = start
    while len(kinds) < _MOST_PARTS:
        if part := _next_part(text, end, _LONGEST_PART + 3 * bool(kinds or announced)):
            kind, name = part
        elif kinds and (estate := _ESTATE.match(text, end)):
            kind, name = "street", estate[0]
        else:
            break
        if not kinds and not announced and (region := _STARTS_REGION.search(name.strip())) and region.start():
            return start  # Words before the province are no part of the address.
        kinds += ["district"] * (kind == "street" and bool(_ANY_DISTRICT.search(name, 0, len(name) - 2))) + [kind]
        end += len(name)
    if kinds and kinds[-1] != "district" and (number := _HOUSE_NUMBER.match(text, end)):
        kinds.append("number")
        end = number.end()
    elif kinds[-1:] == ["street"] and (landmark := _LANDMARK.match(text, end)):
        end = landmark.end()
    if "street" in kinds:
        numbered = "number" in kinds[kinds.index("street") :]
        return end if numbered or announced or "district" in kinds else start
    rooms = kinds.count("number") >= 2 and re.search("栋|幢|单元|号楼|室", text[start:end])
    return end if rooms or (kinds.count("district") >= 2 and "number" in kinds) else start


def _end_of_phrase(text: str, start: int) -> int:
    """After a cue, a phrase that names a place is the address, whatever else it holds, such as a school or a shop."""
    if not (match := _PHRASE.match(text, start, start + 60)):
        return start
    stop = _PHRASE_END.search(match[0])
    words = match[0][: stop.start() if stop else None].split(" ")
    marks = [_marks(word) for word in words]
    kept = marks.index(0) if 0 in marks else len(marks)
    phrase = " ".join(words[:kept]).rstrip("-(")
    enough = sum(marks[:kept]) >= 2 and len(phrase) >= 5 and MASKED not in phrase
    return start + len(phrase) if enough else start


def _marks(word: str) -> int:
    """How much it looks like an address. A province alone is not one, and a street is."""
    word = re.sub(_NOT_PLACE, "", word)
    districts = len(re.findall(f"{_REGION}[省市]?|{_DISTRICT}", word))
    buildings = len(re.findall("大学|学院|中学|小学|医院|酒店|中心|大楼|园|栋|幢|单元|室", word))
    return districts + buildings + 2 * len(_ANY_STREET.findall(word, 1))
