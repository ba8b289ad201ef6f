"""Typed transcripts: `患者：...` or `Doctor: ...` for each turn, and a blank line between dialogues."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.chats.speakers import BEFORE_USUAL_SPEAKER, Speakers, is_usual_speaker
from qads.dataset.readers.chats.typed_lines import (
    Line,
    blank_lines_between_dialogues,
    is_blank_or_rule,
    is_heading,
    parser_for,
)
from qads.dataset.readers.cutting import cut_session, too_many_turns
from qads.dataset.readers.roles import role_for
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_TURNS

log = logging.getLogger(__name__)

MAX_UNBROKEN = 1_000_000  # Characters in which no turn opens. Past this, the file is not what it was taken for.

_HTML_BREAK = re.compile(r"(?:<br ?/?>|</?(?:p|div)(?: [^<>]*)?>)+", re.IGNORECASE)


def read_transcripts(lines: Iterable[tuple[int, str]], head: Sequence[str], source: Input) -> Iterator[Entry]:
    """The dialogues of a file. `head` is its first lines, which show how it is laid out."""
    parse = parser_for(head)
    blanks = blank_lines_between_dialogues(map(parse, head), usual_share=0.8)
    count = turns = 0
    for number, dialogue in _dialogues(((number, parse(line)) for number, line in lines), blanks, source):
        where = f"{source}, line {number}"
        if dialogue is None:
            yield Entry(where, too_many_turns(where))
            continue
        try:
            session = _session(dialogue, where, source.options.roles)
        except DataError as error:
            advice = "for a table or JSON, give --from csv or --from json; for an app's log, a recipe"
            yield Entry(where, DataError(f"{error}; {advice}"))
            continue
        count, turns = count + 1, turns + len(session["turns"])
        yield from cut_session(session, where, source)
    if count == turns > 1:
        log.warning("%s: every dialogue has one turn; a blank line ends a dialogue, so put none between turns", source)


def read_transcript(lines: Iterable[str], where: str, speakers: Collection[str] = ()) -> dict[str, Any]:
    """One session."""
    cut = lines_of(lines)
    return _session(list(map(parser_for(cut), cut)), where, speakers)


def names_in(lines: Iterable[str]) -> list[str]:
    """For each line, the name with which it could open a turn, or an empty string."""
    cut = lines_of(lines)
    return [line.name for line in map(parser_for(cut), cut)]


def lines_of(lines: Iterable[str]) -> list[str]:
    """HTML paragraphs are lines, and turns that share a single line are cut where a usual speaker's name stands."""
    cut = [part for line in lines for part in _HTML_BREAK.split(line) if part or not line]
    return BEFORE_USUAL_SPEAKER.split(cut[0]) if len(cut) == 1 else cut


def unbroken(where: str) -> DataError:
    return DataError(f"{where}: no turn opens in over {MAX_UNBROKEN:,} characters; name the file's format with --from")


def _dialogues(
    lines: Iterable[tuple[int, Line]], blanks: int, source: Input
) -> Iterator[tuple[int, list[Line] | None]]:
    """The lines of each dialogue, with the number of the first. One with too many turns is None, and is not held."""
    start = named = gap = size = 0
    held: list[Line] = []
    refused, check_at = False, MAX_TURNS + 1
    for number, line in lines:
        if is_blank_or_rule(line.whole):
            if (gap := gap + (blanks if line.whole else 1)) > MAX_UNBROKEN:
                raise unbroken(f"{source}, line {number}")
            continue
        if gap and named and not line.name and not is_heading(line.whole):
            log.warning("%s, line %d: no speaker after a blank line; read as more of the turn above", source, number)
            held.append(Line(""))
        elif gap and named and (gap >= blanks or not line.name):
            if not refused:
                yield start, held
            start, named, held, refused, check_at = 0, 0, [], False, MAX_TURNS + 1
        start, gap, named = start or number, 0, named + bool(line.name)
        if (size := 0 if line.name else size + len(line.whole)) > MAX_UNBROKEN:
            raise unbroken(f"{source}, line {number}")
        if not refused:
            held.append(line)
        if named == check_at and not refused:
            check_at *= 2
            if refused := not _has_times(held) and len(_openings(held, source.options.roles)) > MAX_TURNS:
                yield start, None
    if held and not refused:
        yield start, held


def _has_times(lines: list[Line]) -> bool:
    return any(line.time for line in lines[-MAX_TURNS:])


def _openings(lines: list[Line], speakers: Collection[str]) -> set[int]:
    """Between a doctor and a patient, `Dosage: ...` is a line of the turn; between Ann and Bo, it cannot be told."""
    names = {line.name.casefold() for line in lines if line.name}
    if len(usual := set(filter(is_usual_speaker, names))) > 1:
        given = {speaker: speaker for speaker in speakers if speaker != "*"}
        names = usual | {line.name.casefold() for line in lines if line.time or role_for(line.name, given)}
    return {index for index, line in enumerate(lines) if line.name and line.name.casefold() in names}


def _session(lines: list[Line], where: str, speakers: Collection[str]) -> dict[str, Any]:
    openings, people = _openings(lines, speakers), Speakers()
    for name in sorted({line.name for index, line in enumerate(lines) if line.name and index not in openings}):
        log.warning("%s: read `%s:` as text; if it is a speaker, give --role %s=ROLE", where, name, name)
    heading: list[str] = []
    turns: list[dict[str, Any]] = []
    for index, line in enumerate(lines):
        if index in openings:
            timed = {meta.TIME.name: line.time} if line.time else None
            turns.append({"role": people.name(line.name), "text": [line.text], "meta": timed})
        else:
            (turns[-1]["text"] if turns else heading).append(line.whole)
    if not turns:
        raise DataError(f"{where}: no line starts with a speaker and a colon, as in `Doctor: ...` or `患者：...`")
    for turn in turns:
        turn["text"] = "\n".join(turn["text"]).strip()
    title = "\n".join(heading).strip()
    return {"turns": turns, "meta": {"title": title} if title else {}}
