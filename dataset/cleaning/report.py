"""What `clean` did, by reason. The JSON is stored, and read again for the dataset card."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from qads.dataset.io.input import read_stored
from qads.dataset.io.output import PathLike
from qads.dataset.io.reports import Table

DROPPED = {
    "empty": "records dropped: nothing left",
    "too_few_turns": "records dropped: fewer turns than min_turns",
    "too_many_turns": "records dropped: more turns than max_turns",
    "too_few_parties": "records dropped: fewer parties than min_parties",
    "too_many_parties": "records dropped: more parties than max_parties",
    "too_long": "records dropped: a text past the limit once masked",
    "duplicate": "records dropped: exact duplicates",
    "near_duplicate": "records dropped: near duplicates",
}
REMOVED = {
    "notice": "site notices removed",
    "empty_turn": "empty turns removed",
    "clause": "clauses removed",
    "link": "links lost with a turn or clause",
}
CHANGED = {
    "markup": "markup tags removed",
    "entity": "entities decoded",
    "control": "control characters removed",
    "phone": "phone numbers masked",
    "id_number": "ID numbers masked",
    "bank_card": "bank cards masked",
    "email": "e-mail addresses masked",
    "qq": "QQ numbers masked",
    "wechat": "WeChat ids masked",
    "ip": "IP addresses masked",
    "name": "names masked",
    "address": "street addresses masked",
    "account": "account names replaced, once a record",
    "mention": "account names replaced in text",
    "record_id": "record ids changed, which held a name or a detail",
    "thread": "threads cut into two-party dialogues",
}


class RepeatedLine(BaseModel):
    text: str
    records: int


class CleaningReport(BaseModel):
    """Counts by reason: of records `dropped`, of parts `removed` from records, and of things `changed` in them."""

    format: int = 1
    read: int
    written: int
    dropped: dict[str, int]
    removed: dict[str, int]
    changed: dict[str, int]
    repeated_lines: list[RepeatedLine] = []

    def to_json(self) -> dict[str, Any]:
        return self.model_dump()

    def summary(self) -> Table:
        """The counts alone, which quote no one's text."""
        table = count_table(self.dropped | self.removed | self.changed)
        return table._replace(
            rows=[("records read", f"{self.read:,}"), ("records written", f"{self.written:,}"), *table.rows]
        )

    def tables(self) -> list[Table]:
        if not self.repeated_lines:
            return [self.summary()]
        rows = [(line.text, f"{line.records:,}") for line in self.repeated_lines]
        note = "These were kept. To remove one, copy it into notice_lines in the --config file."
        return [self.summary(), Table("Lines that repeat", ("line", "records"), rows, note)]


def count_table(counts: Mapping[str, int]) -> Table:
    """Counts by reason, such as the sum of the records' `meta.cleaning`, in words."""
    words = DROPPED | REMOVED | CHANGED
    reasons = [reason for reason in {**words, **counts} if counts.get(reason)]
    return Table(
        "Cleaning", ("what", "count"), [(words.get(reason, reason), f"{counts[reason]:,}") for reason in reasons]
    )


def read_report(path: PathLike) -> CleaningReport:
    return read_stored(path, CleaningReport, "is not a cleaning report; save one with `qads clean --report FILE`")
