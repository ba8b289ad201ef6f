"""Chinese names: after a cue, before a title, in answer to a request, or alone with a name's usual characters."""

import re
from collections.abc import Iterator

from qads.dataset.cleaning.lexicon import announcements, any_of, chinese_entry, data, word_list
from qads.dataset.cleaning.pii.kinds import MASKED, Passage

_SURNAMES = frozenset("".join(data("names")["surnames"].split()))
_COMMON_SURNAMES = frozenset(data("names")["surnames"].split()[0])
_COMMONEST_SURNAMES = data("names")["surnames"].strip()[:40]
_COMPOUND_SURNAMES = word_list("names", "compound_surnames")
_GIVEN = frozenset("".join(data("names")["given_characters"].split()))
_STOP = frozenset(data("names")["stop_characters"])
_NOT_NAMES = word_list("names", "words") | word_list("names", "sides") | word_list("names", "brands")
# In jieba's dictionary, a word at least this frequent is an everyday one.
_RARE, _COMMON, _VERY_COMMON = 20, 150, 2_000
_LONGEST = 8

_HAN = "一-鿿"
_SURNAME = f"(?:{any_of(_COMPOUND_SURNAMES)}|[{''.join(sorted(_SURNAMES))}])"
_SAID = announcements("chinese_names")
_CUE = re.compile(rf"(?:(?P<explicit>{_SAID['explicit']})|(?P<field>{_SAID['field']})|{_SAID['weak']})[ :\"“【]*")
_SURNAME_CUE = re.compile(rf"(?<![百贵同])姓 ?({_SURNAME})(?!名)|免贵,? ?姓? ?({_SURNAME})")
_TITLED = re.compile(rf"(?=({_SURNAME}[{_HAN}]{{0,2}}?) ?{_SAID['title']})")
_REQUEST, _NEXT_FIELD, _NO_NAME = (re.compile(_SAID[key]) for key in ("request", "next_field", "no_name"))
_FULL_NAME = re.compile(f"(?=([{_COMMONEST_SURNAMES}][{''.join(sorted(_GIVEN))}]{{2}}))")
_RUN = re.compile(rf"[{_HAN}]+(?:[·•][{_HAN}]+)*")
# A transliterated name, which may have any characters.
_DOTTED = re.compile(rf"[{_HAN}]{{1,6}}(?:[·•][{_HAN}]{{1,5}}){{1,2}}")
_LATIN_NAME = re.compile(r"[A-Za-z]{2,20}(?: [A-Z][a-z]{1,20})?(?![\w-])", re.ASCII)
_OPENING = re.compile("(?:好的|嗯+|哦|就?是|叫|写)*")
_MORE_DETAILS = re.compile(r"[ ,]*[\d\[]")
_GREETING = re.compile("[ ,]?[您你]好")


def find(passage: Passage) -> Iterator[tuple[int, int]]:
    text = passage.text
    for cue in _CUE.finditer(text):
        start = cue.end()
        if cue["explicit"] and cue[0].rstrip().endswith((":", "=")):
            yield start, _field_value_end(text, start)
        if cue["field"]:
            yield start, _name_end(text, start, explicit=True, whole=True)
        yield start, _name_end(text, start, explicit=bool(cue["explicit"]))
    for match in _TITLED.finditer(text):
        if _is_titled_name(text, *match.span(1)):
            yield match.span(1)
    for match in _SURNAME_CUE.finditer(text):
        start, end = match.span(match.lastindex or 1)
        yield start, max(end, _name_end(text, start, explicit=False))
    lead_cue = _CUE.search(passage.lead[-8:])
    if _REQUEST.search(passage.question) or (lead_cue and lead_cue.lastgroup and passage.lead.endswith(lead_cue[0])):
        yield from _answers(text)
    yield from _unannounced(text)


def _answers(text: str) -> Iterator[tuple[int, int]]:
    """The names in a reply to a request for one."""
    runs = list(_RUN.finditer(text))
    for run in runs:
        start, end = _OPENING.match(text, run.start()).end(), run.end()  # type: ignore[union-attr]
        opens_a_list = run is runs[0] and bool(_MORE_DETAILS.match(text, end))
        alone = len(runs) == 1 or opens_a_list or _is_beside_detail(text, *run.span())
        if end - start == 1 and alone and text[start] in _SURNAMES - _STOP:
            yield start, end
        elif end - start <= _LONGEST or _NEXT_FIELD.search(run[0]):
            yield start, _name_end(text, start, explicit=alone, whole=True)


def _unannounced(text: str) -> Iterator[tuple[int, int]]:
    """Beside a detail or a greeting, as the whole turn, or in the commonest form, across which no word runs."""
    runs = list(_RUN.finditer(text))
    for run in runs:
        start, end = run.span()
        if _is_beside_detail(text, start, end) or _GREETING.search(text, start + 2, end + 3):
            yield start, _name_end(text, start, explicit=False, whole=True)
        elif len(runs) == 1 and _GIVEN.issuperset(run[0][2:]) and is_person(run[0]):
            yield start, end
    for match in _FULL_NAME.finditer(text):
        start, end = match.span(1)
        if is_person(match[1]) and not _has_word(text[max(0, start - 1) : end + 1], _RARE):
            yield start, end


def _field_value_end(text: str, start: int) -> int:
    """After a field's name and a colon, any short phrase is the name, even a nickname made of ordinary words."""
    value = _before_next_field(match[0]) if (match := _RUN.match(text, start)) else ""
    is_name = 2 <= len(value) <= _LONGEST and _STOP.isdisjoint(value[1:]) and value not in _NOT_NAMES
    is_name = is_name and (value[0] not in _STOP or value[0] in _SURNAMES) and not _NO_NAME.search(value)
    return start + len(value) * is_name


def _before_next_field(run: str) -> str:
    field = _NEXT_FIELD.search(run := run[: 2 * _LONGEST])
    return run[: field.start()] if field else run


def is_person(name: str) -> bool:
    """A common surname and a given name of the usual characters, which together are no word."""
    surname = 2 if name[:2] in _COMPOUND_SURNAMES else int(name[:1] in _COMMON_SURNAMES)
    given = name[surname:]
    if not surname or not 1 <= len(given) <= 2 or not _is_name(name, explicit=False):
        return False
    frequency, tag = chinese_entry(name)
    if frequency:
        return tag.startswith("nr") and given[-1] in _GIVEN
    return _GIVEN.issuperset(given) or (not _GIVEN.isdisjoint(given) and not _has_word(name, _RARE))


def could_be_name(word: str) -> bool:
    """Whether an ordinary word has the shape of a name or a nickname, as 高峰 and 小雨 have."""
    return len(word) in (2, 3) and (word[0] in _SURNAMES or word[0] in "小阿老" or word[0] == word[1])


def is_ordinary(word: str) -> bool:
    """Whether it is a word of the dictionary that is not mainly a person's name."""
    frequency, tag = chinese_entry(word)
    if word in _NOT_NAMES or not tag.startswith("nr"):
        return word in _NOT_NAMES or frequency > 0
    # The dictionary tags many frequent words as names, such as 文明 and 白云.
    return len(word) == 2 and (frequency >= 3 * _COMMON or (word[0] not in _SURNAMES and frequency >= _COMMON))


def _name_end(text: str, start: int, *, explicit: bool, whole: bool = False) -> int:
    """Where the name that starts there ends, or `start` if there is none. A `whole` one has no sentence after it."""
    if not (match := _RUN.match(text, start)):
        latin = explicit and _LATIN_NAME.match(text, start)
        return latin.end() if latin else start
    run = _before_next_field(match[0])
    closed = run.rstrip("的了吧啊哦呀呢哈啦哟收")
    for name in dict.fromkeys([closed, run]):
        if _is_name(name, explicit=explicit):
            return start + len(name)
    if whole:
        return start
    # In running text, the name ends where a word or a particle begins.
    for length in (4, 3, 2) if run[:2] in _COMPOUND_SURNAMES else (3, 2, 4) if explicit else (3, 2):
        name, rest = run[:length], run[length:]
        splits_word = name[-1:] not in _GIVEN and _frequency(run[length - 1 : length + 1]) >= _COMMON
        word_follows = rest and (rest[0] in _STOP or _frequency(rest[:2]) >= _COMMON or is_person(name))
        if word_follows and not splits_word and _is_name(name, explicit=explicit):
            return start + length
    return start


def _is_name(name: str, *, explicit: bool) -> bool:
    """After an explicit cue it need not have a surname: it may be a nickname, or a foreigner's."""
    if explicit and _DOTTED.fullmatch(name):
        return True
    if not 2 <= len(name) <= _LONGEST or name in _NOT_NAMES:
        return False
    surnames = _SURNAMES if explicit and _GIVEN.issuperset(name[1:]) else _COMMON_SURNAMES
    if not _STOP.isdisjoint(name[1:]) or (name[0] in _STOP and name[0] not in surnames):
        return False
    if _frequency(name) >= _COMMON or _NO_NAME.search(name):
        return False
    if (name[0] in _SURNAMES and len(name) <= 3) or (name[:2] in _COMPOUND_SURNAMES and len(name) <= 4):
        if _GIVEN.issuperset(name[1:]):
            return True
        return not _has_word(name, _VERY_COMMON if explicit else _COMMON) and (explicit or not is_ordinary(name))
    if len(name) <= 3 and name[0] in "小阿老" and (name[1] in _SURNAMES or name[1] in _GIVEN):
        return explicit or not is_ordinary(name)
    return explicit and (chinese_entry(name)[1].startswith("nr") or not _has_word(name, _COMMON))


def _is_titled_name(text: str, start: int, end: int) -> bool:
    """Not where the surname is the end of another word, as in 主任医师, 感谢医生 and 当时医生."""
    name = text[start:end]
    if len(name) > 1 and name not in _COMPOUND_SURNAMES:
        return is_person(name)
    if start and chinese_entry(text[start - 1 : end])[0] >= _RARE and text[start - 1] not in "小老是":
        return False
    formal = text.startswith(("先生", "女士", "小姐"), end)
    return formal or (name not in "谢于向任万常高白" and name in _COMMON_SURNAMES) or (name in "高白" and not start)


def _is_beside_detail(text: str, start: int, end: int) -> bool:
    """A name goes with a number or an address, as on a parcel."""
    after = re.sub("^(?:电话|手机)?[ ,:;、/]*", "", text[end : end + 6])
    return after.startswith(MASKED) or text[max(0, start - 3) : start].rstrip(" ,;、/").endswith(MASKED)


def _has_word(name: str, frequency: int) -> bool:
    pairs = (name[index : index + 2] for index in range(len(name) - 1))
    return any(pair in _NOT_NAMES or _frequency(pair) >= frequency for pair in pairs)


def _frequency(word: str) -> int:
    """As an ordinary word."""
    return chinese_entry(word)[0] if len(word) > 1 and is_ordinary(word) else 0
