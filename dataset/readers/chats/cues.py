"""Subtitles: the speaker is named inside a cue, a cue may hold two speakers, and a sentence may span cues."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from qads.dataset.readers.chats.markup import plain_text
from qads.dataset.readers.chats.recipes import Text
from qads.dataset.readers.chats.speakers import Speakers, is_never_a_speaker
from qads.dataset.readers.cutting import Message

log = logging.getLogger(__name__)

_HEAD_CUES = 200
_LONG_TURN = 1_000  # Characters. Speech recognition may write no full stop at all.
_SENTENCE_END = re.compile(r"""[.?!。？！…]["'”’)）\]]*$""")
_IDEOGRAPHIC = re.compile("[\u3000-\u9fff\uff00-\uffef]")


def turns_in_cues(
    cues: Iterable[Message], marks: Sequence[re.Pattern[str]], rules: Text, speakers: Speakers
) -> Iterator[Message]:
    """Of `marks`, the ways of naming a speaker, the first that the opening cues use is the file's."""
    cues = iter(cues)
    head = list(islice(cues, _HEAD_CUES))
    mark = next((mark for mark in marks if _is_used(mark, head)), None)
    if head and mark is None:
        advice = "an answer needs a second speaker, so add the names, as in `<v Ann>...` or `Ann: ...`"
        log.warning("%s: no cue names its speaker, so every turn's role is `unknown`; %s", head[0].where, advice)
    held: Message | None = None
    for cue in chain(head, cues):
        for name, part in _parts(cue, mark or marks[0]):
            text = " ".join(plain_text(part, rules).split())
            role = speakers.name(plain_text(name, rules)) if name or not held else held.turn["role"]
            if held and role == held.turn["role"] and _goes_on(held.turn["text"], named=bool(name or not mark)):
                held.turn["text"] = _joined(held.turn["text"], text)
            elif text or name:
                if held:
                    yield held
                held = Message(cue.where, {"role": role, "text": text, "meta": cue.turn["meta"]})
    if held:
        yield held


def _is_used(mark: re.Pattern[str], cues: list[Message]) -> bool:
    """Speakers are named from the start, or often. A lone `Remember: ...` is speech."""
    named = [any(name for name, _ in _parts(cue, mark)) for cue in cues]
    return any(named[:3]) or sum(named) * 10 > len(named)


def _parts(cue: Message, mark: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Each speaker of the cue with their text. Text before the first name has an empty one."""
    text, name, start = cue.turn["text"], "", 0
    for found in mark.finditer(text):
        if found["name"] and not is_never_a_speaker(found["name"].strip()):
            if name or text[start : found.start()].strip():
                yield name, text[start : found.start()]
            name, start = found["name"].strip(), found.end()
    yield name, text[start:]


def _goes_on(text: str, named: bool) -> bool:
    return len(text) < _LONG_TURN and not (named and _SENTENCE_END.search(text))


def _joined(first: str, second: str) -> str:
    unspaced = _IDEOGRAPHIC.match(second) and first.endswith(("，", "。", "？", "！", "、"))
    return f"{first}{'' if unspaced else ' '}{second}".strip()
