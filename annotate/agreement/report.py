"""Agreement as JSON, in words and as tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from qads.annotate.agreement.figures import Figures, as_json
from qads.annotate.agreement.tables import detail_tables, headline_table, within
from qads.dataset.io.reports import Table
from qads.schemas.records import Record

# Landis and Koch (1977), by each band's upper end.
_BANDS = {0.0: "no better than chance", 0.2: "slight", 0.4: "fair", 0.6: "moderate", 0.8: "substantial"}
_METHODS = {
    "sessions": "Kappa on links asks which question an answer points to, among those who linked the turn.",
    "posts": "Kappa on links asks whether a question needs a clause, among those whose tags allow that link.",
    "ratings": "",
}
_COMMON_METHOD = (
    "Kappa is 1 for full agreement and 0 for what chance would give; the words for it are Landis and Koch's. "
    "Intervals come from {resamples:,} resamples of whole {resampled}, with seed {seed}."
)
_FEW_RECORDS = 20


@dataclass(frozen=True)
class Agreement:
    """`figures` is what `qads kappa --json` prints; `disputed` holds the records with the most disputed turns.

    `disputed_by` holds, for each annotator, those in which they most often go against the majority.
    """

    figures: Figures
    disputed: list[Record]
    disputed_by: dict[str, list[Record]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        signature = f"qads {version('qads')}|resamples:{self.figures.resamples}|seed:{self.figures.seed}"
        return as_json(self.figures) | {"signature": signature}

    def summary(self) -> list[str]:
        """The findings, a sentence each."""
        return list(_sentences(self.figures))

    def shortfalls(self, minimum: float) -> list[str]:
        """Why the kappas do not reach `minimum`, if they do not. A kappa that could not be measured does not."""
        found = []
        for name, scores in zip(["tags", "links"], self.figures.main_kappas.values()):
            if scores.fleiss is None:
                # Where every answer follows its question at once, all agree on links, though kappa cannot show it.
                if name == "tags" or not scores.items:
                    found.append(f"kappa on {name} is undefined ({scores.undefined})")
            elif scores.fleiss < minimum:
                found.append(f"kappa on {name} is {scores.fleiss:.4f}, under the minimum of {minimum:g}")
        return found

    def tables(self) -> list[Table]:
        words = Table("In words", [""], [[sentence] for sentence in self.summary()])
        return [self.headline(), words, *self.details().values()]

    def headline(self) -> Table:
        return headline_table("Agreement", self.figures, self.figures.of)

    def method(self) -> str:
        """How the headline was computed, for a reader who has no manual at hand."""
        return f"{_METHODS[self.figures.of]} {_COMMON_METHOD.format_map(vars(self.figures))}".strip()

    def details(self) -> dict[str, Table]:
        return detail_tables(self.figures)


def band(kappa: float) -> str:
    return next((words for top, words in _BANDS.items() if round(kappa, 2) <= top), "almost perfect")


def _of_models(figures: Figures) -> Iterator[str]:
    if figures.between == "people" and (count := figures.model_labelled):
        yield f"{count:,} of the {figures.labellings:,} labellings are a model's, and are not in the people's figures."
    for name, found in figures.by_model.items():
        if (kappa := found.tags.fleiss) is None:
            continue
        links = "" if found.link_f1 is None else f"; link F1 {found.link_f1:z.3f}"
        subject = next(iter(figures.main_kappas))
        yield (
            f"The agreement of the model {name} with the annotators on {subject} is {band(kappa)} "
            f"(Fleiss' kappa {kappa:z.3f}{links})."
            + " Some of them started from suggestions, which inflates it."
            * bool(found.suggested)
        )


def _sentences(figures: Figures) -> Iterator[str]:
    of, compared = "items" if figures.of == "ratings" else figures.of, figures.compared
    if not compared:
        yield f"Agreement is unknown: {figures.tags.undefined}, so kappa is undefined."
        yield from _of_models(figures)
        return
    for subject, scores in figures.main_kappas.items():
        if (kappa := scores.fleiss) is None:
            yield f"Kappa on {subject} is undefined: {scores.undefined}."
        else:
            yield f"Agreement on {subject} is {band(kappa)} (Fleiss' kappa {kappa:z.3f}{within(scores.interval)})."
    which = "all" if compared == figures.records else f"only {compared:,} of the"
    who = f"There are {len(figures.by_annotator):,} annotators" if figures.by_annotator else "The raters are not named"
    yield f"{who}, and {which} {figures.records:,} {of} were labelled by two or more."
    if figures.by_annotator and (figures.tags.fleiss or 0) < 0 and all(map(str.isdecimal, figures.by_tag)):
        yield "If the table's cells count the raters who chose each category, give --column categories=A,B,C."
    if figures.worst_annotator:
        yield f"{figures.worst_annotator} agrees least with the others."
    if figures.by_suggestion:
        unaided = figures.by_suggestion.unaided.tags.fleiss
        yield "Some labellings started from a model's suggestions, which inflates agreement: " + (
            "there is no figure without them." if unaided is None else f"without them, kappa on tags is {unaided:z.3f}."
        )
    if figures.between == "models":
        which = "All labellings" if figures.model_labelled == figures.labellings else "All that were compared"
        yield f"{which} are a model's, so these figures do not show how well people agree."
    yield from _of_models(figures)
    if compared < _FEW_RECORDS:
        yield f"With fewer than {_FEW_RECORDS} {of}, the intervals are only rough."
