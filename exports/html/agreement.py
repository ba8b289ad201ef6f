"""The page of `qads kappa --html`: what a lead would send to the team."""

from operator import attrgetter

from qads.annotate.agreement.figures import Figures
from qads.annotate.agreement.report import Agreement, band
from qads.annotate.agreement.tables import dissent_tables
from qads.annotate.disputes import disputed_turns, models_beside, opinions
from qads.dataset.io.output import PathLike
from qads.dataset.io.reports import Table
from qads.exports.html.layout import Bar, BarChart, Block, Link, Section, Tile, write_page
from qads.exports.html.pages import marks_key
from qads.exports.html.record_views import RecordView, view_record
from qads.schemas.records import Record

_TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1]
_BARS = 15


def write_agreement_page(agreement: Agreement, path: PathLike) -> None:
    figures, tables = agreement.figures, agreement.details()

    def some(*names: str) -> list[Block]:
        return [tables[name] for name in names if name in tables]

    dissent = dissent_tables(figures)
    first = {record.id: record for record in agreement.disputed}
    others = {record.id: record for name in dissent for record in agreement.disputed_by[name] if record.id not in first}
    key = [f"Disputed rows are shaded. {marks_key(figures.of)}"] * bool(first)
    most_disputed = [_linked(tables["sessions"])] if first else some("sessions")
    about_dissent = ["Where each annotator's choice is not the one that most made. A tie counts against all."]
    sections = [
        Section("Overall", [agreement.headline(), *some("unaided", "suggested"), agreement.method()]),
        Section("Models", some("models")),
        Section("Where they differ", [*agreement_charts(agreement), *some("tags", "distances", "confusion")]),
        Section("Annotators", [*_annotator_charts(figures), *some("annotators", "pairs")]),
        Section("Each one's disputes", [*about_dissent * bool(dissent), *map(_linked, dissent.values())]),
        Section("Most disputed", [*most_disputed, *key, *map(_view, first.values())]),
        Section("Other disputes", list(map(_view, others.values()))),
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


def _view(record: Record) -> RecordView:
    turns = disputed_turns(record)
    labellings = {labelling.by: labelling for labelling in sorted(opinions(record), key=attrgetter("by"))}
    labellings |= {f"{labelling.by} (model)": labelling for labelling in models_beside(record)}
    return view_record(record, labellings, set(turns), f"{len(turns):,} of {len(record.texts):,} disputed")


def _linked(table: Table) -> Table:
    """Its first column holds the ids of records that the page shows."""
    return table._replace(rows=[[Link(name, name), *cells] for name, *cells in table.rows])


def _annotator_charts(figures: Figures) -> list[Block]:
    people, subject = figures.by_annotator, next(iter(figures.main_kappas))
    names = sorted(people, key=lambda name: people[name].standing)[:_BARS]
    return _charts(
        BarChart(
            f"Kappa on {subject} with the others", [_bar(name, people[name].tags.fleiss) for name in names], _TICKS
        ),
        BarChart("Kappa on links with the others", [_bar(name, people[name].links.fleiss) for name in names], _TICKS),
        BarChart("Link F1 with the others", [_bar(name, people[name].link_f1) for name in names], _TICKS),
    )


def _charts(*charts: BarChart) -> list[Block]:
    return [chart for chart in charts if any(bar.value is not None for bar in chart.bars)]


def _bar(name: str, value: float | None, interval: list[float] | None = None) -> Bar:
    return Bar(name, value, "undefined" if value is None else f"{value:.2f}", interval)
