"""Transcripts: `患者：...` or `Doctor: ...` for each turn, and a blank line between dialogues."""

import logging
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from importlib.resources import files
from itertools import groupby
from typing import Any, NamedTuple

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.roles import role_for
from qads.schemas import meta
from qads.schemas.errors import DataError

log = logging.getLogger(__name__)

_WORDS = tomllib.loads(files(__package__).joinpath("data/speakers.toml").read_text(encoding="utf-8"))
_ENGLISH, _ENDINGS, _BEGINNINGS = ("|".join(_WORDS[key]) for key in ("words", "endings", "beginnings"))
_USUAL = re.compile(
    rf"^(\S+ )?({_ENGLISH})(?![a-z])\S*( \S+)?$|^.{{0,4}}({_ENDINGS})[ _#-]?[a-z]?\d*([(（].*)?$|^({_BEGINNINGS})", re.I
)
_INLINE = re.compile(rf"(?<=[\s。？！?!.|;；])(?=(?:{_ENGLISH}|{_ENDINGS})[:：])", re.IGNORECASE)
_TIME = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?"
_NAME = r"[^\s:：,，。?？!！;；\"“<>/=][^\t:：,，。?？!！;；\"“<>/=]{0,29}?"
_OPENINGS = [
    re.compile(pattern)
    for pattern in (
        rf"[\[(]?(?P<time>{_TIME})[\])]?\s*(?:- )?(?P<name>{_NAME})\s*[:：](?P<text>.*)",
        rf"(?P<name>{_NAME})\s*[\[(（](?P<time>{_TIME})[\])）]\s*[:：]?(?P<text>.*)",
        rf"(?P<name>{_NAME})\s+(?=\d{{4}})(?P<time>{_TIME})\s*[:：]?(?P<text>)",  # QQ and WeChat put the text below.
        rf"(?P<time>)(?P<name>{_NAME})\s*(?:：|(?<!\d):(?!//|\\)|:(?![\d/\\]))(?P<text>.*)",
    )
]
_HTML_BREAK = re.compile(r"(?:<br ?/?>|</?(?:p|div)(?: [^<>]*)?>)+", re.IGNORECASE)
_MARKED_NAME = re.compile(r"^(?:<\w[^<>]*>)+(?:([^<>]{1,32})(?:</\w+>)+)?")
_RULE = re.compile(r"[-=*_#~`]{3,}")
_HEADING = re.compile(
    r"[\W_]*(dialog(ue)?|conversation|session|chat|case|id|对话|会话|案例|病例)[\W_]*\w*\d[\W_]*", re.I
)


class _Line(NamedTuple):
    whole: str
    name: str = ""
    time: str = ""
    text: str = ""


def read_file(source: Input) -> Iterator[Entry]:
    count = turns = 0
    for number, lines in _dialogues(source):
        where = f"{source}, line {number}"
        try:
            session = _session(lines, where, source.options.roles)
        except DataError as error:
            yield Entry(where, DataError(f"{error}; for a table or JSON, give --from csv or --from json"))
            continue
        count, turns = count + 1, turns + len(session["turns"])
        yield Entry(where, session)
    if count == turns > 1:
        log.warning("%s: every dialogue has one turn; a blank line ends a dialogue, so put none between turns", source)


def read_transcript(lines: Iterable[str], where: str, speakers: Collection[str] = ()) -> dict[str, Any]:
    """One session. Turns that share a single line are cut where a usual speaker's name stands."""
    return _session([_parse(line) for line in _cut(lines)], where, speakers)


def looks_like_transcript(text: str) -> bool:
    names = [_parse(line).name for line in _cut(text.splitlines())]
    return text.lstrip().startswith(("[{", '["')) or (len({*names} - {""}) > 1 and any(names[:2]))


def _cut(lines: Iterable[str]) -> list[str]:
    """A help desk may export a chat as HTML, with paragraphs for lines."""
    cut = [part for line in lines for part in _HTML_BREAK.split(line) if part or not line]
    return _INLINE.split(cut[0]) if len(cut) == 1 else cut


def _parse(line: str) -> _Line:
    line = line.strip()
    bare = _MARKED_NAME.sub(r"\1", line) if line.startswith("<") else line
    match = next(filter(None, (pattern.fullmatch(bare) for pattern in _OPENINGS)), None)
    name = match["name"].strip("*【】[] ") if match else ""
    if not match or _HEADING.fullmatch(line) or name.lower() in _WORDS["headings"] or len(name.split()) > 3:
        return _Line(line)
    return _Line(line, name, match["time"], match["text"].removeprefix("**" * line.startswith("**")).strip())


def _dialogues(source: Input) -> Iterator[tuple[int, list[_Line]]]:
    """The lines of each dialogue, with the number of the first. A paragraph with no speaker goes on with a turn."""
    start, held = 0, list[_Line]()
    lines = ((number, _parse(line)) for number, line in source.lines())
    for is_gap, block in groupby(lines, lambda pair: not pair[1].whole or bool(_RULE.fullmatch(pair[1].whole))):
        if is_gap:
            continue
        numbers, parsed = zip(*block)
        first, spoken = parsed[0], any(line.name for line in held)
        if spoken and not (first.name or _HEADING.fullmatch(first.whole)):
            log.warning(
                "%s, line %d: no speaker after a blank line; read as more of the turn above", source, numbers[0]
            )
            held.append(_Line(""))
        elif spoken or not held:
            if held:
                yield start, held
            start, held = numbers[0], []
        held.extend(parsed)
    if held:
        yield start, held


def _session(lines: list[_Line], where: str, speakers: Collection[str]) -> dict[str, Any]:
    named = dict.fromkeys(speakers, "named")
    names = {line.name.casefold() for line in lines if line.name}
    usual = {name for name in names if _USUAL.search(name)}
    # Between a doctor and a patient, `Dosage: ...` is a line of the turn; between Ann and Bo, it cannot be told.
    if len(usual) > 1:
        named.pop("*", None)
        sure = usual | {line.name.casefold() for line in lines if line.time or role_for(line.name, named)}
        for name in sorted({line.name for line in lines if line.name.casefold() in names - sure}):
            log.warning("%s: read `%s:` as text; if it is a speaker, give --role %s=ROLE", where, name, name)
        names &= sure
    heading: list[str] = []
    turns: list[dict[str, Any]] = []
    spellings: dict[str, str] = {}
    for line in lines:
        if (name := line.name.casefold()) in names:
            timed = {meta.TIME.name: line.time} if line.time else None
            turns.append({"role": spellings.setdefault(name, line.name), "text": [line.text], "meta": timed})
        else:
            (turns[-1]["text"] if turns else heading).append(line.whole)
    if not turns:
        raise DataError(f"{where}: no line starts with a speaker and a colon, as in `Doctor: ...` or `患者：...`")
    for turn in turns:
        turn["text"] = "\n".join(turn["text"]).strip()
    title = "\n".join(heading).strip()
    return {"turns": turns, "meta": {"title": title} if title else {}}
