"""The page of `qads kappa --html`: what a lead would send to the team."""

from qads.annotate.agreement.figures import Figures
from qads.annotate.agreement.report import Agreement, band
from qads.annotate.disputes import disputed_turns, opinions
from qads.dataset.io.output import PathLike
from qads.exports.html.layout import Bar, BarChart, Block, Section, Tile, write_page
from qads.exports.html.pages import marks_key
from qads.exports.html.record_views import view_record

_TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1]
_BARS = 15


def write_agreement_page(agreement: Agreement, path: PathLike) -> None:
    figures, tables = agreement.figures, agreement.details()

    def some(*names: str) -> list[Block]:
        return [tables[name] for name in names if name in tables]

    disputed: list[Block] = []
    for record in agreement.disputed:
        turns = disputed_turns(record)
        note = f"{len(turns):,} of {len(record.texts):,} disputed"
        labellings = {
            labelling.by: labelling for labelling in sorted(opinions(record), key=lambda labelling: labelling.by)
        }
        disputed.append(view_record(record, labellings, set(turns), note))
    if disputed:
        disputed.insert(0, f"Disputed rows are shaded. {marks_key(figures.of)}")
    sections = [
        Section("Overall", [agreement.headline(), *some("unaided", "suggested"), agreement.method()]),
        Section("Where they differ", [*agreement_charts(agreement), *some("tags", "distances", "confusion")]),
        Section("Annotators", [*_annotator_charts(figures), *some("annotators", "pairs")]),
        Section("Most disputed", [*some("sessions"), *disputed]),
    ]
    write_page(path, "Annotator agreement", sections, tiles=agreement_tiles(agreement), lead=agreement.summary())


def agreement_tiles(agreement: Agreement) -> list[Tile]:
    figures, tiles = agreement.figures, []
    for name, scores in figures.main_kappas.items():
        bar = _bar(name, scores.fleiss)
        tiles.append(Tile(f"Kappa on {name}", bar.text, "" if bar.value is None else band(bar.value)))
    if figures.link_f1 is not None:
        tiles.append(Tile("Link F1", f"{figures.link_f1:.2f}", "between annotators"))
    return tiles


def agreement_charts(agreement: Agreement) -> list[Block]:
    figures = agreement.figures
    commonest = sorted(figures.by_tag, key=lambda tag: -figures.by_tag[tag].ratings)[:_BARS]
    tags = [_bar(tag, found.fleiss, found.interval) for tag, found in figures.by_tag.items() if tag in commonest]
    distances = [_bar(name, found.link_f1) for name, found in figures.by_distance.items()]
    return _charts(
        BarChart("Kappa for each label", tags, _TICKS, "Whiskers are 95% intervals."),
        BarChart("Link F1 by distance", distances, _TICKS, "How far a link reaches, in turns or clauses."),
    )


def _annotator_charts(figures: Figures) -> list[Block]:
    people = figures.by_annotator
    names = sorted(people, key=lambda name: people[name].standing)[:_BARS]
    return _charts(
        BarChart("Kappa with the others", [_bar(name, people[name].tags.fleiss) for name in names], _TICKS),
        BarChart("Link F1 with the others", [_bar(name, people[name].link_f1) for name in names], _TICKS),
    )


def _charts(*charts: BarChart) -> list[Block]:
    return [chart for chart in charts if any(bar.value is not None for bar in chart.bars)]


def _bar(name: str, value: float | None, interval: list[float] | None = None) -> Bar:
    return Bar(name, value, "undefined" if value is None else f"{value:.2f}", interval)
