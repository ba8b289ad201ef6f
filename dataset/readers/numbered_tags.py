"""Labels written as `Q1`, `A1` and `O`, as the paper's files and spreadsheets have them."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from qads.schemas.errors import DataError

log = logging.getLogger(__name__)

_LABEL = re.compile(r"O|Q\d*|A\d+")


def read_numbered_tags(labels: Sequence[str | None], roles: Sequence[str], by: str, where: str) -> dict[str, Any]:
    """A labelling in which `An` answers the nearest earlier `Qn` of another role. A blank label is a null tag."""
    tags: list[str | None] = []
    links = []
    asked: dict[str, list[int]] = {}
    for turn, written in enumerate(labels):
        label = "".join(unicodedata.normalize("NFKC", written or "").upper().split())
        if label and not _LABEL.fullmatch(label):
            raise DataError(f"{where}, turn {turn}: the label {written!r} is not like Q1, A1 or O")
        tag, number = label[:1] or None, label[1:].lstrip("0")
        if tag == "Q":
            asked.setdefault(number, []).append(turn)
        elif tag == "A":
            question = next((q for q in reversed(asked.get(number, [])) if roles[q] != roles[turn]), None)
            if question is None:
                log.warning("%s, turn %d: %s has no earlier Q%s of another role; read as O", where, turn, label, number)
                tag = "O"
            else:
                links.append((turn, question))
        tags.append(tag)
    return {"by": by, "tags": tags, "links": links}
