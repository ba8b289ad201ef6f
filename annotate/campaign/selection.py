"""Which records to label next. Each way streams, and gives the same records whatever the input's order."""

import hashlib
import heapq
from collections.abc import Iterable
from statistics import fmean

from qads.dataset.readers.corpus import as_records
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Record


def at_random(records: Iterable[Record], count: int, seed: int = 0) -> list[Record]:
    return heapq.nsmallest(count, records, key=lambda record: hashlib.blake2b(f"{seed} {record.id}".encode()).digest())


def most_uncertain(records: Iterable[Record], count: int) -> list[Record]:
    """The records whose `prediction` has the lowest mean confidence a turn, each marked with `selected_by`.

    The mean rather than the sum, because labelling is paid for by the turn.
    """
    chosen = heapq.nsmallest(count, as_records(records), key=lambda record: (_confidence(record), record.id))
    return [meta.SELECTED_BY.added_to(record, record.prediction.by) for record in chosen if record.prediction]


def _confidence(record: Record) -> float:
    if not record.prediction or record.prediction.scores is None:
        raise DataError(f"record {record.id} has no prediction with scores to tell uncertainty by; use a learned model")
    return fmean(record.prediction.scores or [1])
