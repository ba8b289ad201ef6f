"""Agreement as JSON, as tables and in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from qads.dataset.io.reports import Table
from qads.schemas.records import Record

Figures = dict[str, Any]

# Landis and Koch (1977), by each band's upper end.
_BANDS = {0.0: "no better than chance", 0.2: "slight", 0.4: "fair", 0.6: "moderate", 0.8: "substantial"}
_METHODS = {
    "sessions": "Kappa on links asks which question an answer points to, among those who tagged the turn as an answer.",
    "posts": "Kappa on links asks whether a question needs a clause, among those whose tags allow that link.",
    "ratings": "",
}
_COMMON_METHOD = (
    "Kappa is 1 for full agreement and 0 for what chance would give; the words for it are Landis and Koch's. "
    "Intervals come from {resamples:,} resamples of whole {resampled}, with seed {seed}."
)
_ROWS = 15
_FEW_RECORDS = 20


@dataclass(frozen=True)
class Agreement:
    """`figures` is what `qads kappa --json` prints; `disputed` holds the records with the most disputed turns."""

    figures: Figures
    disputed: list[Record]

    def to_json(self) -> Figures:
        signature = f"qads {version('qads')}|resamples:{self.figures['resamples']}|seed:{self.figures['seed']}"
        return self.figures | {"signature": signature}

    def summary(self) -> list[str]:
        """The findings, a sentence each."""
        return list(_sentences(self.figures))

    def shortfalls(self, minimum: float) -> list[str]:
        """Why the kappas do not reach `minimum`, if they do not. A kappa that could not be measured does not."""
        found = []
        for name in ["tags"] if self.figures["of"] == "ratings" else ["tags", "links"]:
            scores = self.figures[name]
            if scores["fleiss"] is None:
                # Where every answer follows its question at once, all agree on links, though kappa cannot show it.
                if name == "tags" or not scores["items"]:
                    found.append(f"kappa on {name} is undefined ({scores['undefined']})")
            elif scores["fleiss"] < minimum:
                found.append(f"kappa on {name} is {scores['fleiss']:.4f}, under the minimum of {minimum:g}")
        return found

    def tables(self) -> list[Table]:
        words = Table("In words", [""], [[sentence] for sentence in self.summary()])
        return [self.headline(), words, *self.details().values()]

    def headline(self) -> Table:
        return _headline("Agreement", self.figures)

    def method(self) -> str:
        """How the headline was computed, for a reader who has no manual at hand."""
        return f"{_METHODS[self.figures['of']]} {_COMMON_METHOD.format_map(self.figures)}".strip()

    def details(self) -> dict[str, Table]:
        figures = self.figures
        if not figures["compared"]:
            return {}
        groups = figures["by_suggestion"] or {}
        titles = {"unaided": "Labelled without suggestions", "suggested": "Labelled with suggestions"}
        tables = {
            **{name: _headline(titles[name], group) for name, group in groups.items() if group["compared"]},
            "tags": _by_tag(figures),
            "distances": _by_distance(figures),
            "confusion": _confusion(figures),
            "annotators": _by_annotator(figures),
            "pairs": _by_pair(figures),
            "sessions": _by_session(figures),
        }
        return {name: table for name, table in tables.items() if table.rows}


def standing(annotator: Figures) -> float:
    """What annotators are ranked by: the mean of their kappas and link F1 with the others, or 2 if they have none."""
    values = annotator["tags"]["fleiss"], annotator["links"]["fleiss"], annotator["link_f1"]
    defined = [value for value in values if value is not None]
    return round(sum(defined) / len(defined), 9) if defined else 2


def band(kappa: float) -> str:
    return next((words for top, words in _BANDS.items() if round(kappa, 2) <= top), "almost perfect")


def _sentences(figures: Figures) -> Iterator[str]:
    of, compared = "items" if figures["of"] == "ratings" else figures["of"], figures["compared"]
    if not compared:
        yield f"Agreement is unknown: {figures['tags']['undefined']}, so kappa is undefined."
        return
    for name, subject in [("tags", "labels")] if of == "items" else [("tags", "tags"), ("links", "links")]:
        if (kappa := figures[name]["fleiss"]) is None:
            yield f"Kappa on {subject} is undefined: {figures[name]['undefined']}."
        else:
            bounds = _within(figures[name]["interval"])
            yield f"Agreement on {subject} is {band(kappa)} (Fleiss' kappa {kappa:z.3f}{bounds})."
    which = "all" if compared == figures["records"] else f"only {compared:,} of the"
    yield (
        f"There are {len(figures['by_annotator']):,} annotators, and {which} {figures['records']:,} {of} "
        "were labelled by two or more."
    )
    if worst := figures["worst_annotator"]:
        yield f"{worst} agrees least with the others."
    if groups := figures["by_suggestion"]:
        unaided = groups["unaided"]["tags"]["fleiss"]
        yield "Some labellings started from a model's suggestions, which inflates agreement: " + (
            "there is no figure without them." if unaided is None else f"without them, kappa on tags is {unaided:z.3f}."
        )
    if count := figures["model_labelled"]:
        which = "All" if count == figures["labellings"] else f"{count:,} of the {figures['labellings']:,}"
        yield f"{which} labellings are a model's, so these figures do not show how well people agree."
    if compared < _FEW_RECORDS:
        yield f"With fewer than {_FEW_RECORDS} {of}, the intervals are only rough."


def _headline(title: str, figures: Figures) -> Table:
    rows = [
        [name, *_kappas(each), f"{each['observed']:.1%}" if each["items"] else "-", f"{each['items']:,}"]
        for name, each in [("Tags", figures["tags"]), ("Links", figures["links"])]
    ]
    note = ""
    if figures["link_f1"] is not None:
        note = f"Mean link F1 between annotators: {figures['link_f1']:z.3f}{_within(figures['link_f1_interval'])}."
    if figures.get("of") == "ratings":
        rows = [["Labels", *rows[0][1:]]]
    return Table(title, ["", "Fleiss", "95% interval", "Alpha", "Mean Cohen", "Observed", "Items"], rows, note)


def _by_tag(figures: Figures) -> Table:
    rows = [[tag, *_kappas(each), f"{each['ratings']:,}"] for tag, each in figures["by_tag"].items() if each["ratings"]]
    word = "label" if figures["of"] == "ratings" else "tag"
    columns = [word.capitalize(), "Fleiss", "95% interval", "Alpha", "Mean Cohen", "Ratings"]
    return Table(f"By {word}", columns, rows, f"Each {word} against all the others.")


def _by_distance(figures: Figures) -> Table:
    distances = {name: each for name, each in figures["by_distance"].items() if each["link_f1"] is not None}
    if figures["of"] == "posts":
        rows = [[name, _fixed(each["link_f1"])] for name, each in distances.items()]
        return Table("By distance", ["Distance", "Link F1"], rows, "Distance in clauses, before or after the question.")
    rows = [[name, *_kappas(each), _fixed(each["link_f1"])] for name, each in distances.items()]
    note = "Kappa is among those who tagged the turn A; link F1 also counts an answer that one of them missed."
    return Table("By distance", ["Distance", "Fleiss", "95% interval", "Alpha", "Mean Cohen", "Link F1"], rows, note)


def _confusion(figures: Figures) -> Table:
    labels, counts = figures["confusion"]["labels"], figures["confusion"]["counts"]
    if len(labels) <= 8:
        rows = [[label, *(f"{count:,}" for count in row)] for label, row in zip(labels, counts)]
        return Table("Confusion", ["", *labels], rows, "How often two annotators gave these two labels to one item.")
    mixed = sorted((-row[j], labels[i], labels[j]) for i, row in enumerate(counts) for j in range(i) if row[j])
    rows = [[one, other, f"{-count:,}"] for count, one, other in mixed]
    return _shortened("Most confused labels", ["One gave", "Another gave", "Times"], rows)


def _by_annotator(figures: Figures) -> Table:
    columns = ["Annotator", "Labelled", "Fleiss, tags", "Cohen, tags", "Fleiss, links", "Cohen, links", "Link F1"]
    ranked = sorted(figures["by_annotator"].items(), key=lambda each: standing(each[1]))
    rows = [
        [name, f"{each['labelled']:,}"]
        + [_fixed(each[on][key], "-") for on in ("tags", "links") for key in ("fleiss", "cohen")]
        + [_fixed(each["link_f1"], "-")]
        for name, each in ranked
    ]
    if figures["of"] == "ratings":
        columns, rows = [*columns[:2], "Fleiss", "Cohen"], [row[:4] for row in rows]
    return _shortened("Each annotator against the others, lowest first", columns, rows)


def _by_pair(figures: Figures) -> Table:
    columns = ["Pair", "Items", "Cohen, tags", "95% interval", "Cohen, links", "95% interval", "Link F1"]
    rows = [
        [" and ".join(each["annotators"]), f"{each['tags']['items']:,}"]
        + [cell for on in ("tags", "links") for cell in (_fixed(each[on]["cohen"]), _span(each[on]["interval"]))]
        + [_fixed(each["link_f1"])]
        for each in sorted(figures["pairs"], key=lambda each: _low_first(each["tags"]["cohen"]))
    ]
    if figures["of"] == "ratings":
        columns, rows = [*columns[:2], "Cohen", columns[3]], [row[:4] for row in rows]
    return _shortened("Pairs of annotators, lowest first", columns, rows)


def _by_session(figures: Figures) -> Table:
    if figures["of"] == "ratings":
        ranked = sorted(figures["by_session"], key=lambda each: _low_first(each["tags"]["fleiss"]))
        rows = [[each["id"], _fixed(each["tags"]["fleiss"]), _fixed(each["tags"]["alpha"])] for each in ranked]
        return _shortened("Sessions, lowest first", ["Session", "Fleiss", "Alpha"], rows, 10)
    rows = [
        [each["id"], f"{each['disputed']:,} of {each['turns']:,}"]
        + [_fixed(value, "-") for value in (each["tags"]["fleiss"], each["links"]["fleiss"], each["link_f1"])]
        for each in sorted(figures["by_session"], key=lambda each: -each["disputed"])
        if each["disputed"]
    ]
    columns = ["Id", "Disputed", "Fleiss, tags", "Fleiss, links", "Link F1"]
    return _shortened(f"Most disputed {figures['of']}", columns, rows, 10)


def _shortened(title: str, columns: list[str], rows: list[list[str]], most: int = _ROWS) -> Table:
    more = len(rows) - most
    return Table(title, columns, rows[:most], f"And {more:,} more; --json lists them all." if more > 0 else "")


def _low_first(value: float | None) -> float:
    return 2 if value is None else value


def _kappas(scores: Figures) -> list[str]:
    return [_fixed(scores["fleiss"]), _span(scores["interval"]), _fixed(scores["alpha"]), _fixed(scores["cohen"])]


def _fixed(value: float | None, otherwise: str = "undefined") -> str:
    return otherwise if value is None else f"{value:z.3f}"


def _within(bounds: list[float] | None) -> str:
    return f", 95% interval {_span(bounds)}" if bounds else ""


def _span(bounds: list[float] | None) -> str:
    return f"{bounds[0]:z.3f} to {bounds[1]:z.3f}" if bounds else "-"
