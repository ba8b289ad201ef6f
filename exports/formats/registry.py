"""Which writer writes which format. A new format is a file in this folder and a line in the table."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from inspect import signature
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from qads.schemas.errors import UsageError

_PLURAL = re.compile(r"(?<=\w\w)(ie)?s(?= |$)")


@dataclass(frozen=True)
class Tally:
    """`written` counts by kind (sessions, pairs), and `dropped` by reason."""

    written: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        def listed(counts: Counter[str]) -> str:
            return ", ".join(_counted(count, what) for what, count in counts.items() if count)

        left_out = listed(self.dropped)
        return f"Wrote {listed(self.written) or 'no rows'}." + (f" Left out {left_out}." if left_out else "")


def _counted(count: int, what: str) -> str:
    """`what` has one plural, such as `turns after the last reply`."""
    return f"{count:,} {what}" if count > 1 else "1 " + _PLURAL.sub(lambda found: "y" * bool(found[1]), what, count=1)


if TYPE_CHECKING:  # `qads --help` reads the table, and must not wait for pydantic.
    from qads.schemas.records import Record

# Each takes records and a path, and then its own options by keyword.
FORMATS = {
    "qa": "qa:write_qa",
    "chat": "chat:write_chat",
    "csv": "csv_file:write_csv",
    "xlsx": "xlsx:write_xlsx",
    "hf": "hf:export_hf",
    "jia": "jia:write_jia",
    "segments": "segments:write_segments",
}
_IMPORT_BACK = {"csv", "xlsx"}  # These lose nothing of the records, so they may replace their input.
_NEGATED = {"history": "--no-history", "ids": "--no-id", "rituals": "--no-rituals"}


def export(records: Iterable["Record"], path: str | PathLike[str] | None, *, to: str, **options: Any) -> Tally:
    """Write the records in another tool's format. A `path` of None is standard output.

    The options are `asker`, `min_score`, `keep_unanswered`, `rituals` and `meta` (names of fields) for qa;
    `asker` and `ids` for chat; and `history` and `max_distance` for hf and jia.
    """
    if to not in FORMATS:
        raise UsageError(f"unknown format {to}; choose from {', '.join(FORMATS)}")
    kind = Path(path or "").suffix.lower().lstrip(".")
    if kind in ("csv", "xlsx", "parquet") and to not in (kind, "qa", "segments"):
        raise UsageError(f"--to {to} does not write a .{kind} file; change the format, or the name {path}")
    write = resolve_name(f"qads.exports.formats.{FORMATS[to]}")
    if unknown := sorted(options.keys() - signature(write).parameters.keys()):
        flags = (_NEGATED.get(name, f"--{name.replace('_', '-')}") for name in unknown)
        raise UsageError(f"--to {to} has no use for {' or '.join(flags)}")
    from qads.dataset.readers.corpus import as_records, refuse_to_replace

    records = as_records(records)
    if to not in _IMPORT_BACK:
        refuse_to_replace(records, path, f"--to {to}")
    return write(records, path, **options)
