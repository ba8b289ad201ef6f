"""What an export wrote, and what it left out."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tally:
    """`written` counts by kind (sessions, pairs), and `dropped` by reason."""

    written: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        def listed(counts: Counter[str]) -> str:
            return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)

        left_out = listed(self.dropped)
        return f"Wrote {listed(self.written) or 'no rows'}." + (f" Left out {left_out}." if left_out else "")
