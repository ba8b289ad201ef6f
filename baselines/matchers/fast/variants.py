"""Data augmentation: a labelled session as it might have been typed or transcribed otherwise, with its gold."""

import random
import re
from typing import NamedTuple

from qads.schemas import meta
from qads.schemas.records import Labelling, Session, Turn
from qads.schemas.rules import Tag

_FILLERS = {"chinese": ["呃", "嗯", "啊", "那个", "就是", "这个", "哎"], "english": ["um", "uh", "so", "like", "well"]}
_BACKCHANNELS = {
    "chinese": ["嗯", "嗯嗯", "啊", "哦", "嗯，好", "哦哦", "哎", "嗯，对"],
    "english": ["Mm-hmm.", "OK.", "Right.", "ok", "ah", "Yeah.", "I see"],
}
_QUESTION_MARKS = re.compile("[?？]+")
_MARKS = re.compile(r"[，。？！、；…~～]+|[,.?!;]+(?![0-9A-Za-z/])")
_CLAUSE = re.compile(r"(?<=[，。！；])|(?<=[,.!;] )|(?<=[,!;])(?=[^\x00-\x7f])")
_URL = re.compile(r"https?://[!-~]+|\[<-LINK->\]")
_URL_STAND_INS = ["<LINK>", "[URL]", "<url>", "https://t.co/x", "https://www.example.com/help/page"]
_HANDLES, _SMALL_MARKS = re.compile(r"@\w+ ?"), re.compile("['’@#^*:/$%()-]")
_SHORTEST_PART = {"chinese": 8, "english": 30}


class _Message(NamedTuple):
    """A turn with its labels. `number` is that of the original turn, which `answers` refers to."""

    number: int
    role: str
    text: str
    asks: bool = False
    answers: int | None = None
    problem: bool = False
    ritual: bool = False


def variant(session: Session, script: str, draw: random.Random) -> Session:
    """A copy with some of: messages merged or split, the fillers of speech, and less punctuation."""
    messages = _messages(session)
    spoken, layout, punctuation = draw.random() < 0.3, draw.random(), draw.random()
    if layout < 0.3:
        messages = _merged(messages, " " if script == "english" else draw.choice(" ，"))
    elif layout < 0.6:
        messages = [part for message in messages for part in _split(message, _SHORTEST_PART[script], draw)]
    if spoken:
        messages = _spoken(messages, script, draw)
    # Exports differ in what they keep of links, handles and small marks.
    for pattern, replacement in (_URL, draw.choice(_URL_STAND_INS)), (_HANDLES, ""), (_SMALL_MARKS, ""):
        if script == "english" and draw.random() < 0.5:
            messages = _replaced(messages, pattern, replacement)
    if punctuation < 0.6:
        marks, replacement = (_MARKS, " ") if punctuation < 0.3 else (_QUESTION_MARKS, draw.choice(" ."))
        messages = _replaced(messages, marks, replacement)
    return _session(session, messages)


def _replaced(messages: list[_Message], pattern: re.Pattern[str], replacement: str) -> list[_Message]:
    return [message._replace(text=pattern.sub(replacement, message.text)) for message in messages]


def _messages(session: Session) -> list[_Message]:
    gold = session.complete_gold
    assert gold
    links, problems, rituals = dict(gold.all_links), meta.PROBLEMS.get(gold) or [], meta.RITUALS.get(gold) or []
    return [
        _Message(i, turn.role, turn.text, tag == "Q", links.get(i), i in problems, i in rituals)
        for i, (turn, tag) in enumerate(zip(session.turns, gold.tags))
    ]


def _merged(messages: list[_Message], separator: str) -> list[_Message]:
    """A side's consecutive messages as one, which has the first one's link."""
    merged: list[_Message] = []
    numbers: dict[int | None, int | None] = {None: None}
    for message in messages:
        message = message._replace(answers=numbers[message.answers])
        if merged and merged[-1].role == message.role:
            last = merged.pop()
            questions = [part for part in (last, message) if part.asks]
            message = last._replace(
                text=last.text + separator + message.text,
                asks=bool(questions),
                answers=message.answers if last.answers is None else last.answers,
                problem=bool(questions) and all(part.problem for part in questions),
                ritual=bool(questions) and all(part.ritual for part in questions),
            )
        merged.append(message)
        numbers[len(numbers) - 1] = message.number
    return merged


def _split(message: _Message, shortest: int, draw: random.Random) -> list[_Message]:
    """An answer in several messages. A question stays whole, since it is not known which part asks."""
    if message.asks or message.answers is None:
        return [message]
    parts = [""]
    for clause in _CLAUSE.split(message.text):
        if len(parts[-1]) >= shortest and len(clause) >= shortest and draw.random() < 0.5:
            parts.append("")
        parts[-1] += clause
    return [message._replace(text=part) for part in parts]


def _spoken(messages: list[_Message], script: str, draw: random.Random) -> list[_Message]:
    """With fillers before clauses, and the listener's backchannels between a side's messages."""
    spoken: list[_Message] = []
    listener = None
    for message in messages:
        if spoken and spoken[-1].role != message.role:
            listener = spoken[-1].role
        elif listener and not spoken[-1].asks and draw.random() < 0.6:
            spoken.append(_Message(-1, listener, draw.choice(_BACKCHANNELS[script])))
        clauses = [
            f"{draw.choice(_FILLERS[script])}{draw.choice([', ', ' '])}{clause}" if draw.random() < 0.35 else clause
            for clause in _CLAUSE.split(message.text)
            if clause
        ]
        spoken.append(message._replace(text="".join(clauses)))
    return spoken


def _session(original: Session, messages: list[_Message]) -> Session:
    assert original.complete_gold
    places = {message.number: i for i, message in enumerate(messages)}
    links = [(i, places[message.answers]) for i, message in enumerate(messages) if message.answers is not None]
    tags: list[Tag | None] = ["Q" if m.asks else "O" if m.answers is None else "A" for m in messages]
    gold = Labelling(
        by=original.complete_gold.by,
        tags=tags,
        links=[link for link in links if tags[link[0]] == "A"],
        also_answers=[link for link in links if tags[link[0]] == "Q"],
        meta={
            meta.PROBLEMS.name: [i for i, message in enumerate(messages) if message.problem],
            meta.RITUALS.name: [i for i, message in enumerate(messages) if message.ritual],
        },
    )
    # Not validated, since a merged turn may pass the limit on length.
    turns = [Turn.model_construct(role=message.role, text=message.text) for message in messages]
    return Session.model_construct(id=original.id, turns=turns, gold=gold)
