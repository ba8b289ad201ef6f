"""What a scrape wrote, and what it left out and why."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from qads.schemas.errors import DataError, QadsError, ServiceError

log = logging.getLogger(__name__)

UNMATCHED = "not matched by the recipe"
UNDECODED = "in another encoding"


class Miss(NamedTuple):
    """Why a page gave nothing. `permanent` is false where another try may do better."""

    reason: str
    detail: str
    permanent: bool = True


@dataclass
class ScrapeReport:
    """`partial` records lack some pages of their thread. `unfinished` pages may come if the scrape is run again."""

    written: int = 0
    partial: int = 0
    unfinished: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    first_error: QadsError | None = field(default=None, repr=False)

    def add_miss(self, where: str, miss: Miss) -> None:
        self.left_out[f"pages {miss.reason}"] += 1
        self.unfinished += not miss.permanent
        if self.first_error is None or (miss.reason == UNMATCHED and not isinstance(self.first_error, DataError)):
            self.first_error = error_of(where, miss)
        log.warning("left out %s: %s", where, miss.detail)


def error_of(where: str, miss: Miss) -> QadsError:
    return (DataError if miss.reason in (UNMATCHED, UNDECODED) else ServiceError)(f"{where}: {miss.detail}")
