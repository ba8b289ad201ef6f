"""The figures of an agreement study. Their fields, in this order, are the keys of `qads kappa --json`.

A coefficient is None where it is undefined.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any, Literal

Interval = list[float] | None
Subject = Literal["sessions", "posts", "ratings"]

# Marks a field that is left out of the JSON while it is None.
_OPTIONAL = {"optional": True}


@dataclass(frozen=True)
class Kappas:
    """Fleiss' kappa, Krippendorff's alpha, and the mean of Cohen's kappa over the pairs of annotators."""

    fleiss: float | None = None
    alpha: float | None = None
    cohen: float | None = None


@dataclass(frozen=True)
class Estimates:
    """The three coefficients with their intervals; `interval` is that of Fleiss' kappa."""

    fleiss: float | None
    alpha: float | None
    interval: Interval
    alpha_interval: Interval
    cohen: float | None
    ratings: int


@dataclass(frozen=True)
class Overall(Estimates):
    """`observed` is the raw share of agreement, and `undefined` says why there is no kappa."""

    observed: float | None
    items: int
    undefined: str | None


@dataclass(frozen=True)
class SessionDistance(Estimates):
    link_f1: float | None


@dataclass(frozen=True)
class PostDistance(Kappas):
    """Links in posts are rated as there or not, so a distance has a link F1 and no kappa."""

    link_f1: float | None = None


@dataclass(frozen=True)
class Headline:
    """`compared` counts the records, or the items of a ratings table, that two or more annotators labelled."""

    tags: Overall
    links: Overall
    link_f1: float | None
    link_f1_interval: Interval
    compared: int


@dataclass(frozen=True)
class ModelFigures(Headline):
    """A model against the annotators, of whose labellings `suggested` started from suggestions."""

    suggested: int


@dataclass(frozen=True)
class BySuggestion:
    unaided: Headline
    suggested: Headline


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class AnnotatorFigures:
    """One annotator against the others."""

    labelled: int
    tags: Kappas
    links: Kappas
    link_f1: float | None

    @property
    def standing(self) -> float:
        """What annotators are ranked by: the mean of their kappas and link F1, or 2 if they have none."""
        defined = [value for value in (self.tags.fleiss, self.links.fleiss, self.link_f1) if value is not None]
        return round(sum(defined) / len(defined), 9) if defined else 2


@dataclass(frozen=True)
class Cohen:
    cohen: float | None = None
    interval: Interval = None
    items: int = 0


@dataclass(frozen=True)
class PairFigures:
    annotators: list[str]
    tags: Cohen
    links: Cohen
    link_f1: float | None


@dataclass(frozen=True)
class RecordFigures:
    """`dissent` lists each annotator's turns that go against the majority. A ratings table has no turns."""

    id: str
    turns: int | None = field(default=None, kw_only=True, metadata=_OPTIONAL)
    disputed: int | None = field(default=None, kw_only=True, metadata=_OPTIONAL)
    dissent: dict[str, list[int]] | None = field(default=None, kw_only=True, metadata=_OPTIONAL)
    tags: Kappas
    links: Kappas
    link_f1: float | None


@dataclass(frozen=True)
class Figures(Headline, Mapping[str, Any]):
    """Also a mapping, as its JSON is: `figures["tags"]["fleiss"]` is `figures.tags.fleiss`."""

    also_answers: Overall | None
    of: Subject
    between: Literal["people", "models"]
    records: int
    labellings: int
    model_labelled: int
    resampled: str
    by_suggestion: BySuggestion | None
    by_model: dict[str, ModelFigures]
    by_tag: dict[str, Estimates]
    by_distance: dict[str, SessionDistance | PostDistance]
    confusion: Confusion
    by_annotator: dict[str, AnnotatorFigures]
    worst_annotator: str | None
    pairs: list[PairFigures]
    by_session: list[RecordFigures]
    resamples: int
    seed: int

    @property
    def main_kappas(self) -> dict[str, Overall]:
        """By what a report calls them."""
        return {"labels": self.tags} if self.of == "ratings" else {"tags": self.tags, "links": self.links}

    def __getitem__(self, key: str) -> Any:
        return self._json[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._json)

    def __len__(self) -> int:
        return len(self._json)

    @cached_property
    def _json(self) -> dict[str, Any]:
        return dict(as_json(self))


def as_json(value: Any) -> Any:
    """As `dataclasses.asdict`, less the optional fields that are None."""
    if value is None or isinstance(value, float | int | str):
        return value
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    listed = ((name, getattr(value, name), optional) for name, optional in _fields_of(value.__class__))
    return {name: as_json(item) for name, item, optional in listed if not (optional and item is None)}


@cache
def _fields_of(kind: Any) -> list[tuple[str, bool]]:
    return [(declared.name, "optional" in declared.metadata) for declared in fields(kind)]
