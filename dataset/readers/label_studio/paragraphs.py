"""Label Studio's own way to label a dialogue: spans in Paragraphs, joined by Relations."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from qads.dataset.readers.label_studio.choices import Row

log = logging.getLogger(__name__)

_ROLE_KEYS = "role", "author", "speaker", "name", "user", "from"
_TEXT_KEYS = "text", "content", "utterance", "message", "value"
_TAGS = {
    **dict.fromkeys(["q", "question", "问", "问题", "提问"], "Q"),
    **dict.fromkeys(["a", "answer", "答", "回答", "答案"], "A"),
    **dict.fromkeys(["o", "other", "others", "none", "其他", "其它"], "O"),
}


def paragraph_turns(paragraphs: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Empty unless the paragraphs have an author and a text."""
    keys = {key.lower(): key for key in paragraphs[0]}
    role, text = (next((keys[name] for name in names if name in keys), None) for names in (_ROLE_KEYS, _TEXT_KEYS))
    if role is None or text is None:
        return []
    return [
        {"role": turn[role], "text": turn[text], "meta": {k: turn[k] for k in turn if k not in (role, text)} or None}
        for turn in paragraphs
    ]


def paragraph_rows(roles: Sequence[str], results: list[dict[str, Any]], where: str) -> dict[int, Row]:
    """A span tags every turn that it touches, and a turn that none touches is O."""
    spans: dict[str, range] = {}
    marks: dict[int, set[str]] = defaultdict(set)
    for result in results:
        if result.get("type") == "paragraphlabels" and (turns := _turns_of(result["value"], len(roles))):
            spans[result.get("id", "")] = turns
            for label in result["value"]["paragraphlabels"]:
                for turn in turns:
                    marks[turn].add(_TAGS.get(label.strip().lower(), label))
    if not spans:
        return {}
    questions: dict[int, set[int]] = defaultdict(set)
    for result in results:
        if result.get("type") == "relation" and {result["from_id"], result["to_id"]} <= spans.keys():
            # Arrows are drawn either way, and the question is whichever end comes first.
            earlier, later = sorted((spans[result["from_id"]], spans[result["to_id"]]), key=min)
            for turn in later:
                if "A" in marks[turn]:
                    questions[turn].add(max([q for q in earlier if roles[q] != roles[turn]] or earlier))
                else:
                    log.warning("%s: left out a relation of turn %d, which is not tagged A", where, turn)
    asked = {question for answered in questions.values() for question in answered}
    rows = {}
    for turn in range(len(roles)):
        tags = marks[turn] - {"O"}
        if len(tags) > 1 and tags & {"Q", "A"}:
            kept = "Q" if "Q" in tags and (turn in asked or not questions[turn]) else "A"
            log.warning("%s: turn %d is tagged %s; read it as %s", where, turn, " and ".join(sorted(tags)), kept)
            tags = {kept}
        if tags != {"A"}:
            rows[turn] = Row(min(tags, default="O"))
        elif not questions[turn]:
            log.warning("%s: turn %d is tagged A but has no relation, and is left untagged", where, turn)
        else:
            if len(questions[turn]) > 1:
                log.warning("%s: turn %d answers several questions; kept the nearest", where, turn)
            rows[turn] = Row(f"A{max(questions[turn])}")
    return rows


def _turns_of(span: Mapping[str, Any], size: int) -> range:
    start, end = int(span["start"]), int(span["end"])
    # A triple click selects up to the very start of the next turn.
    return range(size)[start : end if end > start and span.get("endOffset") == 0 else end + 1]
