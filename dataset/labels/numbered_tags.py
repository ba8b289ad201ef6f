"""Labels written as `Q1`, `A1` and `O`, as the paper's files and spreadsheets have them."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from qads.schemas.errors import DataError
from qads.schemas.records import Labelling
from qads.schemas.rules import is_candidate

log = logging.getLogger(__name__)

# `?1` is a turn that was not labelled, but that an `A1` answers.
_LABEL = re.compile(r"O|Q\d*|[A?]\d+")


def plain_label(written: str | None) -> str:
    """`Q1` for `ｑ １`, and `O` for the zero that is often typed for it."""
    label = "".join(unicodedata.normalize("NFKC", written or "").upper().split())
    return "O" if label == "0" else label


def read_numbered_tags(labels: Sequence[str | None], roles: Sequence[str], by: str, where: str) -> dict[str, Any]:
    """A labelling in which `An` answers the nearest earlier `Qn` of another role. A blank label is a null tag."""
    tags: list[str | None] = []
    links = []
    asked: dict[str, list[int]] = {}
    for turn, written in enumerate(labels):
        label = plain_label(written)
        if label and not _LABEL.fullmatch(label):
            raise DataError(f"{where}, turn {turn}: the label {written!r} is not like Q1, A1 or O")
        tag, number = label[:1], label[1:].lstrip("0")
        if tag in ("Q", "?"):
            asked.setdefault(number, []).append(turn)
        elif tag == "A":
            question = next((q for q in reversed(asked.get(number, [])) if is_candidate(roles, turn, q)), None)
            if question is None:
                log.warning("%s, turn %d: %s has no earlier Q%s of another role; read as O", where, turn, label, number)
                tag = "O"
            else:
                links.append((turn, question))
        tags.append(tag.strip("?") or None)
    return {"by": by, "tags": tags, "links": links}


def numbered_tags(labelling: Labelling) -> list[str]:
    """The labels that `read_numbered_tags` reads back as this labelling of a session."""
    links = dict(labelling.links)
    questions = sorted({*links.values(), *(turn for turn, tag in enumerate(labelling.tags) if tag == "Q")})
    numbers = {turn: number for number, turn in enumerate(questions, 1)}
    return [f"{tag or '?' * (i in numbers)}{numbers.get(links.get(i, i), '')}" for i, tag in enumerate(labelling.tags)]
