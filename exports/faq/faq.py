"""A FAQ as `build_faq` returns it."""

from collections import Counter
from dataclasses import dataclass, field

from qads.exports.faq.entries import Entry
from qads.schemas.records import Session

# What the page shows. The other formats have every entry and source.
PAGE_ENTRIES, PAGE_GAPS, PAGE_SOURCES = 1000, 100, 3


@dataclass(kw_only=True)
class Faq:
    """`entries` are best first. `gaps` are the frequent questions that got no usable answer, the most asked first."""

    entries: list[Entry]
    gaps: list[Entry]
    sessions: int
    questions: int
    dropped: Counter[str]
    by: str | None = None
    removed: list[Entry] = field(default_factory=list)  # By a person, in the workbook.
    dialogues: dict[str, Session] = field(default_factory=dict, repr=False)

    def sessions_to_show(self) -> set[str]:
        shown = self.entries[:PAGE_ENTRIES] + self.gaps[:PAGE_GAPS]
        return {source.session for entry in shown for source in entry.sources[:PAGE_SOURCES]}

    def __str__(self) -> str:
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in sorted(self.dropped.items()))
        return (
            f"Sessions: {self.sessions:,}. Customers' questions: {self.questions:,}. Entries: {len(self.entries):,}."
            + (f" Questions left out: {left_out}." if left_out else "")
        )
