"""Labels written as `Q1`, `A1` and `O`, as the paper's files and spreadsheets have them.

`Q2 A1` is a turn that asks question 2 and also answers question 1.
"""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from qads.schemas.errors import DataError
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, Tag, is_candidate

log = logging.getLogger(__name__)

# `?` is a turn that was not labelled, and `?1` one that an `A1` answers all the same.
_LABEL = re.compile(r"O?|\?\d*|Q\d*(A\d+)?|A\d+(Q\d*)?")
_PART = re.compile(r"([QAO?])(\d*)")
_BETWEEN_PARTS = re.compile(r"(?<=[Q\d])[,;/+&|、](?=[QA])")


class MistypedLabel(DataError):
    """A label that is none of the forms."""


class Label(NamedTuple):
    """The tag, and the numbers of the question that the turn is and of the one that it answers."""

    tag: Tag | None
    asks: str | None
    answers: str | None


@lru_cache(maxsize=1024)
def parse_label(written: str) -> Label | None:
    """None if it is mistyped. `ｑ １` is `Q1`, and a zero is the `O` that it is often typed for."""
    plain = _BETWEEN_PARTS.sub("", "".join(unicodedata.normalize("NFKC", written).upper().split()))
    if not _LABEL.fullmatch(plain := "O" if plain == "0" else plain):
        return None
    numbers = {letter: digits.lstrip("0") for letter, digits in _PART.findall(plain)}
    tag: Tag | None = "Q" if "Q" in numbers else "A" if "A" in numbers else "O" if "O" in numbers else None
    return Label(tag, numbers.get("Q", numbers.get("?")), numbers.get("A"))


def read_numbered_tags(
    labels: Sequence[str | None], roles: Sequence[str], by: str, where: str | Callable[[int], str]
) -> dict[str, Any]:
    """A labelling in which `An` answers the nearest earlier `Qn` of another role. A blank label is a null tag.

    `where` opens a message; as a function, it gives the place of each turn's label.
    """
    place = where if callable(where) else lambda turn: where
    tags: list[Tag | None] = []
    links: list[Link] = []
    also_answers: list[Link] = []
    asked: dict[str, list[int]] = {}
    for turn, written in enumerate(labels):
        if not (label := parse_label(written or "")):
            raise MistypedLabel(f"{place(turn)}, turn {turn}: the label {written!r} is not like Q1, A1, Q2 A1 or O")
        tag, asks, answers = label
        if answers is not None:
            question = next((q for q in reversed(asked.get(answers, [])) if is_candidate(roles, turn, q)), None)
            if question is None:
                tag = "Q" if tag == "Q" else "O"
                message = "%s, turn %d: A%s has no earlier Q%s of another role; read as %s"
                log.warning(message, place(turn), turn, answers, answers, tag)
            else:
                (also_answers if tag == "Q" else links).append((turn, question))
        if asks is not None:
            asked.setdefault(asks, []).append(turn)
        tags.append(tag)
    return {"by": by, "tags": tags, "links": links, "also_answers": also_answers}


def numbered_tags(labelling: Labelling) -> list[str]:
    """The labels that `read_numbered_tags` reads back as this labelling of a session."""
    links = dict(labelling.all_links)
    questions = sorted({*links.values(), *(turn for turn, tag in enumerate(labelling.tags) if tag == "Q")})
    numbers = {turn: number for number, turn in enumerate(questions, 1)}
    labels = []
    for turn, tag in enumerate(labelling.tags):
        asks = f"{tag or '?'}{numbers[turn]}" if turn in numbers else ""
        answers = f"A{numbers[links[turn]]}" if turn in links else ""
        labels.append(f"{asks} {answers}".strip() or tag or "")
    return labels
