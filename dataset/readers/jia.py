"""The session files of Jia et al. (2020): `{"data": [{"sent": [...], "role": [...], "label": [...]}]}`."""

from collections.abc import Iterable, Iterator
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.labels.numbered_tags import read_numbered_tags
from qads.dataset.readers.json_files import Item, convert_each
from qads.schemas.errors import DataError

_FIELDS = "id", "sent", "role", "label", "also_answers"


def read_items(items: Iterable[Item], source: Input) -> Iterator[Entry]:
    return convert_each(items, _session, "the lists `sent`, `role` and, optionally, `label`")


def _session(item: dict[str, Any], where: str) -> dict[str, Any]:
    texts, roles, labels = item["sent"], item["role"], item.get("label")
    for name, values in ("role", roles), ("label", labels or texts):
        if len(values) != len(texts):
            raise DataError(f"{where}: `sent` has {len(texts)} turns but `{name}` has {len(values)}")
    session: dict[str, Any] = {"turns": [{"role": role, "text": text} for role, text in zip(roles, texts)]}
    if "id" in item:
        session["id"] = item["id"]
    if labels:
        session["gold"] = read_numbered_tags(labels, roles, "imported", where)
        if "also_answers" in item:  # Our export adds it, since the paper's code reads one label a turn.
            session["gold"]["also_answers"] = item["also_answers"]
    session["meta"] = {key: value for key, value in item.items() if key not in _FIELDS}
    return session
