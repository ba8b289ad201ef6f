"""Which writer writes a FAQ in which format."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from qads.dataset.io.output import PathLike, extension, output_file
from qads.exports.faq.entries import Entry
from qads.exports.faq.faq import Faq
from qads.exports.faq.knowledge_bases import KNOWLEDGE_BASES
from qads.exports.faq.page import write_faq_page
from qads.exports.faq.workbook import Edits, cells_of, columns_of, write_workbook
from qads.exports.formats.csv_file import write_csv_rows
from qads.exports.formats.registry import Tally
from qads.schemas.errors import UsageError

# Each with the extension of its files.
FORMATS = {
    **{name: f".{name}" for name in ("jsonl", "csv", "xlsx", "html")},
    **dict.fromkeys(KNOWLEDGE_BASES, ".csv"),
    "sentence-transformers": ".jsonl",
}


def write_faq(faq: Faq, path: PathLike | None = None, *, to: str | None = None, edits: PathLike | None = None) -> Tally:
    """Write the entries, in the format that `to` or else the extension names. None is standard output.

    What a person changed in the workbook `edits`, or in the one that is being replaced, is kept.
    """
    output = Output(path, to, edits)
    return output.write(output.with_edits(faq))


class Output:
    """Where a FAQ is to go. It is checked at once, so that a wrong name is known before the work rather than after."""

    def __init__(self, path: PathLike | None, to: str | None = None, edits: PathLike | None = None) -> None:
        suffix = extension(path or "")
        suffix = ".html" if suffix == ".htm" else suffix
        self.path, self.to = path, to or suffix.lstrip(".") or "jsonl"
        if self.to not in FORMATS:
            raise UsageError(f"cannot write a FAQ as {self.to}; choose from {', '.join(FORMATS)}")
        if suffix != FORMATS[self.to] and (suffix or self.to == "xlsx"):
            raise UsageError(f"--to {self.to} writes a {FORMATS[self.to]} file; end the output's name in that")
        replaced = path if path and self.to == "xlsx" and Path(path).is_file() else None
        if edits and replaced and Path(edits).resolve() != Path(replaced).resolve():
            raise UsageError(f"{replaced} may hold edits too; delete it, or write to a new name")
        if self.to == "xlsx" and str(path).lower().endswith(".gz"):
            raise UsageError("a workbook is compressed already; end its name in .xlsx")
        self._edited, self._replaces = edits or replaced, bool(replaced)
        self._edits = Edits(self._edited, self._replaces) if self._edited else None

    def check_grouping(self, by: str | None) -> None:
        if self._edits:
            self._edits.check_grouping(by)

    def with_edits(self, faq: Faq) -> Faq:
        """The workbook is read again, since it may have been saved during the run."""
        return Edits(self._edited, self._replaces).applied_to(faq) if self._edited else faq

    def write(self, faq: Faq) -> Tally:
        return _write_entries(faq, self.path, self.to)


def _write_entries(faq: Faq, path: PathLike | None, to: str) -> Tally:
    if to in KNOWLEDGE_BASES:
        return KNOWLEDGE_BASES[to].write(list(map(_naming_group, faq.entries)), path)
    if to == "sentence-transformers":
        # It takes columns by their order, and would learn from any further one.
        asked = (
            (text, entry) for entry in map(_naming_group, faq.entries) for text in [entry.question, *entry.variants]
        )
        return _write_lines(({"anchor": text, "positive": entry.answer} for text, entry in asked), path, "pairs")
    if to == "jsonl":
        return _write_lines((entry.to_json() for entry in faq.entries), path, "entries")
    if to == "csv":
        columns = [name for name in columns_of(faq.entries, faq.by) if name != "remove"]
        cells = ({**entry.notes, **cells_of(entry)} for entry in faq.entries)
        write_csv_rows(columns, ([row.get(name) for name in columns] for row in cells), path)
    else:
        (write_workbook if to == "xlsx" else write_faq_page)(faq, path or "-")
    return Tally(Counter(entries=len(faq.entries)))


def _naming_group(entry: Entry) -> Entry:
    """For a file with no column for it, where two products' answers to one question could not be told apart."""
    if not entry.group:
        return entry
    question, *variants = (f"[{entry.group}] {text}" for text in [entry.question, *entry.variants])
    return replace(entry, question=question, variants=variants)


def _write_lines(rows: Iterable[dict[str, Any]], path: PathLike | None, what: str) -> Tally:
    tally = Tally()
    with output_file(path) as file:
        for row in rows:
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            tally.written[what] += 1
    return tally
