"""The personal details that a build is about to publish."""

import logging
from collections import Counter
from typing import Any

from qads.dataset.cleaning.exposure import personal_details
from qads.dataset.cleaning.report import CHANGED
from qads.schemas.records import Record

log = logging.getLogger(__name__)

# Where each record has fields of its own, the count must not grow with the corpus.
_MOST_PLACES = 100
_PLACES_NAMED = 5


class PrivacyCheck:
    """Counts the records that hold each kind of detail, by place. It is for the publisher, and not on the card."""

    def __init__(self) -> None:
        self._records: Counter[str] = Counter()
        self._places: dict[str, dict[str, str]] = {}  # By kind, each place with the id of its first record.

    def see(self, record: Record) -> Record:
        found = personal_details(record)
        self._records.update(set().union(*found.values()))
        for place, kinds in found.items():
            for kind in kinds:
                if len(places := self._places.setdefault(kind, {})) < _MOST_PLACES:
                    places.setdefault(place, record.id)
        return record

    def to_json(self) -> dict[str, Any]:
        return {kind: {"records": count, "places": self._places[kind]} for kind, count in sorted(self._records.items())}

    def warn(self) -> None:
        for kind, count in sorted(self._records.items()):
            places = [f"{place} (as in {id})" for place, id in self._places[kind].items()]
            log.warning(
                "personal details: %s in %s of the published records, in %s; run `qads clean` and build again",
                CHANGED[kind].removesuffix(" masked"),
                f"{count:,}",
                ", ".join(places[:_PLACES_NAMED]) + " and other fields" * (len(places) > _PLACES_NAMED),
            )
