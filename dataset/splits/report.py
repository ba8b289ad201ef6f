"""What `split` made."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from qads.dataset.io.reports import Table


@dataclass(frozen=True, kw_only=True)
class SplitReport:
    """The dicts count records by split. `kept` are those from the earlier split.

    `assisted` are chosen, pre-filled or labelled by a model, and `model_labelled` are those that no person labelled.
    `largest_cluster` is the most records that a chain of duplicates joins.
    """

    sizes: dict[str, int]
    assisted: dict[str, int]
    kept: dict[str, int]
    duplicates: int
    ratio: list[float]
    seed: int
    group_by: str | None
    model_labelled: dict[str, int] = field(default_factory=dict)
    largest_cluster: int = 1

    @property
    def assisted_share(self) -> dict[str, float]:
        return {name: self.assisted[name] / size if size else 0.0 for name, size in self.sizes.items()}

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"assisted_share": self.assisted_share}

    def tables(self) -> list[Table]:
        total = sum(self.sizes.values())
        columns = {
            "split": list(self.sizes),
            "records": [f"{size:,}" for size in self.sizes.values()],
            "share": [f"{size / total:.1%}" for size in self.sizes.values()],
            "chosen, pre-filled or labelled by a model": [f"{share:.1%}" for share in self.assisted_share.values()],
        }
        if any(self.model_labelled.values()):
            columns["by a model alone"] = [f"{count:,}" for count in self.model_labelled.values()]
        if any(self.kept.values()):
            columns["kept in place"] = [f"{count:,}" for count in self.kept.values()]
        note = f"Ratio {written_ratio(self.ratio)}, seed {self.seed}."
        note += f" Grouped by meta.{self.group_by}." if self.group_by else ""
        if self.duplicates:
            note += f" Duplicates, grouped with their originals: {self.duplicates:,}"
            note += f"; the largest cluster has {self.largest_cluster:,} records."
        return [Table("Splits", list(columns), list(zip(*columns.values())), note)]


def written_ratio(ratio: Sequence[float]) -> str:
    return ":".join(map(str, ratio))
