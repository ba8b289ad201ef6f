"""The import files of knowledge bases. Each has its own columns, limits and traps."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from qads.dataset.io.output import PathLike, output_file
from qads.exports.faq.entries import Entry
from qads.exports.formats.registry import Tally

_FASTGPT_INDEXES = 5
_MAXKB_CHARACTERS = 255
_RAGFLOW_PREFIX = re.compile(r"(问题|答案|回答|user|assistant|Q|A|Question|Answer|问|答)[\t:： ]", re.IGNORECASE)
_FORMULA = re.compile(r"[=+\-@]")
# Dify reads with pandas, which takes these for an empty cell.
_MISSING = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>"}


def _dify(entry: Entry) -> list[str] | None:
    fits = len(entry.question) < 2000 and len(entry.answer) < 10_000
    return [entry.question, entry.answer] if fits and not _MISSING & {entry.question, entry.answer} else None


def _fastgpt(entry: Entry) -> list[str]:
    return [entry.question, entry.answer, *(entry.variants + [""] * _FASTGPT_INDEXES)[:_FASTGPT_INDEXES]]


def _ragflow(entry: Entry) -> list[str]:
    """One tab anywhere would make tabs the separator. It strips a leading "A " or the like, so one is put before it."""
    texts = " ".join(entry.question.split()), " ".join(entry.answer.split())
    return [f"{mark}: {text}" if _RAGFLOW_PREFIX.match(text) else text for mark, text in zip("QA", texts)]


def _maxkb(entry: Entry) -> list[str] | None:
    """It cuts a longer text without a word. The questions share a cell, one to a line."""
    questions = [" ".join(text.split()) for text in [entry.question, *entry.variants]]
    if len(questions[0]) >= _MAXKB_CHARACTERS or len(entry.answer) >= 102_400:
        return None
    return [questions[0], entry.answer, "\n".join(text for text in questions if len(text) < _MAXKB_CHARACTERS)]


@dataclass(frozen=True)
class KnowledgeBase:
    name: str
    header: Sequence[str]
    row: Callable[[Entry], list[str] | None]  # None if the entry would be refused or cut.
    max_megabytes: int
    max_rows: float = float("inf")

    def write(self, entries: Sequence[Entry], path: PathLike | None) -> Tally:
        """UTF-8 without a byte-order mark. Where the file would pass a limit, the best entries are those that stay."""
        tally = Tally()
        with output_file(path) as file:
            size = file.write(_line(self.header)) if self.header else 0
            for entry in entries:
                if (cells := self.row(entry)) is None:
                    tally.dropped[f"entries that {self.name} would refuse or cut"] += 1
                    continue
                size += len(line := _line(cells))
                if size > self.max_megabytes * 10**6 or tally.written["entries"] >= self.max_rows:
                    tally.dropped[f"entries past {self.name}'s limit for a file"] += 1
                    continue
                file.write(line)
                tally.written["entries"] += 1
        return tally


def _line(cells: Sequence[str]) -> bytes:
    """A space keeps a spreadsheet from running a cell. The usual apostrophe would be imported as part of the text."""
    line = io.StringIO()
    csv.writer(line).writerow(f" {cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return line.getvalue().encode()


KNOWLEDGE_BASES = {
    "dify": KnowledgeBase("Dify", ["question", "answer"], _dify, max_megabytes=2, max_rows=10_000),
    "fastgpt": KnowledgeBase("FastGPT", ["q", "a", *["indexes"] * _FASTGPT_INDEXES], _fastgpt, max_megabytes=50),
    "ragflow": KnowledgeBase("RAGFlow", [], _ragflow, max_megabytes=128),
    "maxkb": KnowledgeBase("MaxKB", ["分段标题", "分段内容", "问题"], _maxkb, max_megabytes=100),
}
