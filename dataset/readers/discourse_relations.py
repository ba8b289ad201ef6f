"""Chat with discourse relations, as Molweni, STAC and MSDC have it: `{"edus": [...], "relations": [...]}`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.json_files import Item, convert_each

log = logging.getLogger(__name__)

_QUESTION_ANSWER = {"qap", "question-answer_pair", "question_answer_pair"}


def read_items(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    dropped: Counter[str] = Counter()
    shape = "`edus` with `speaker` and `text`, and `relations` with `type` and the unit numbers `x` and `y`"
    yield from convert_each(items, partial(_session, dropped=dropped), shape)
    if dropped:
        reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
        log.warning("%s: left out question-answer links that a session cannot hold: %s", source, reasons)


def _session(item: dict[str, Any], where: str, dropped: Counter[str]) -> dict[str, Any]:
    turns = [{"role": unit["speaker"] or "unknown", "text": unit["text"]} for unit in item["edus"]]
    # These corpora give one id to all the dialogues of a game, so it cannot be the session's.
    session: dict[str, Any] = {"turns": turns, "meta": {"source_id": item["id"]} if "id" in item else {}}
    if "relations" not in item:
        return session
    pairs = {(link["y"], link["x"]) for link in item["relations"] if link["type"].lower() in _QUESTION_ANSWER}
    questions = {q for _, q in pairs} | {i for i, turn in enumerate(turns) if turn["text"].rstrip().endswith("?")}
    links: dict[int, int] = {}
    for answer, question in sorted(pairs, reverse=True):
        if question >= answer:
            dropped["pointing forward"] += 1
        elif turns[answer]["role"] == turns[question]["role"]:
            dropped["within one speaker"] += 1
        elif answer in links:
            dropped["to a second, farther question"] += 1
        else:
            links[answer] = question
    tags = ["Q" if i in questions else "A" if i in links else "O" for i in range(len(turns))]
    gold = {
        "by": "imported",
        "tags": tags,
        "links": [link for link in sorted(links.items()) if link[0] not in questions],
        "also_answers": [link for link in sorted(links.items()) if link[0] in questions],
    }
    return session | {"gold": gold}
