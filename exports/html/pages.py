"""The offline pages of `stats`, `show` and `evaluate`, and one for any other report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from qads.dataset.io.output import PathLike
from qads.dataset.io.reports import Report
from qads.dataset.metrics.scores import differing_turns
from qads.dataset.metrics.statistics import DISTANCES, CorpusStats
from qads.exports.html.charts import Bar, BarChart, SmallMultiples
from qads.exports.html.layout import Block, Section, Tile, write_page
from qads.exports.html.record_views import RecordView, named_labellings, view_record
from qads.schemas.records import Record, kind_of

if TYPE_CHECKING:
    from qads.baselines.evaluation_report import Evaluation, Result

_KEYS = {
    "sessions": "Q3 is the question in turn 3, A3 answers it, Q5 A3 does both, O is neither, and – was not labelled.",
    "posts": "Q3 is the question in clause 3, C→3 is context that it needs, =3 repeats clause 3, and O is neither.",
}


def write_report_page(report: Report, title: str, path: PathLike) -> None:
    write_page(path, title, [Section("", report.tables())])


def write_stats_page(stats: CorpusStats, path: PathLike) -> None:
    write_page(path, "Corpus figures", [Section("", stats_blocks(stats))], tiles=stats_tiles(stats))


def write_records_page(records: Iterable[Record], path: PathLike, left_out: int = 0) -> None:
    """Dialogues with their links, and posts beside their segments. `left_out` more records follow these."""
    views, kinds = [], {}
    for record in records:
        views.append(view_record(record, named_labellings(record)))
        kinds[kind_of(record)] = True
    lead = [marks_key(kind) for kind in kinds] or ["There are no records."]
    if left_out:
        lead.insert(0, f"These are the first {len(views):,} of {len(views) + left_out:,} records; --limit 0 shows all.")
    write_page(path, " and ".join(kinds).capitalize() or "Records", [Section("", views)], lead=lead)


def write_evaluation_page(evaluation: Evaluation, path: PathLike) -> None:
    conditions = evaluation.conditions
    first = [result for result in evaluation.results if result.model == evaluation.results[0].model]
    tiles = [Tile(f"Link F1, {r.model}", _score(r, evaluation.headline).text, conditions[r.questions]) for r in first]
    worst: list[Block] = [_gold_beside_predicted(record) for record in evaluation.worst]
    about = f"The errors of {first[-1].model}, {conditions[first[-1].questions]}, are shaded. "
    sections = [
        Section("Scores", evaluation_blocks(evaluation)),
        Section(f"The worst {evaluation.of}", worst and [about + marks_key(evaluation.of), *worst]),
    ]
    tiles.append(Tile(evaluation.of.capitalize(), f"{evaluation.records:,}", "scored against gold"))
    write_page(path, "Evaluation", sections, tiles=tiles, lead=[f"{warning}." for warning in evaluation.warnings])


def marks_key(of: str) -> str:
    return _KEYS[of]


def stats_tiles(stats: CorpusStats) -> list[Tile]:
    names = ["sessions", "turns", "posts", "clauses", "questions", "links"]
    return [Tile(name.capitalize(), f"{stats.counts[name]:,}") for name in names if stats.counts[name]]


def stats_blocks(stats: CorpusStats) -> list[Block]:
    blocks: list[Block] = [*stats.tables()]
    if links := sum(stats.distances.values()):
        bars = [Bar(name, count, f"{count / links:.1%}") for name, count in stats.distances.items()]
        blocks.append(BarChart("How far answers are from their questions", bars, note="Distance in turns."))
    return blocks


def evaluation_blocks(evaluation: Evaluation) -> list[Block]:
    charts: list[Block] = []
    by_distance: list[Block] = []
    for given, condition in evaluation.conditions.items():
        if not (results := [result for result in evaluation.results if result.questions == given]):
            continue
        bars = [_score(result, evaluation.headline) for result in results]
        charts.append(BarChart(f"Link F1, {condition}", bars, range(0, 101, 25), "Whiskers are 95% intervals."))
        if evaluation.of == "sessions":
            recalls = {r.model: [_score(r, f"recall_at_{distance}").value for distance in DISTANCES] for r in results}
            note = "The percentage of links found, by how many turns they reach."
            by_distance.append(SmallMultiples(f"Recall by distance, {condition}", DISTANCES, recalls, note))
    return [*charts, *by_distance, *evaluation.tables()]


def _score(result: Result, name: str) -> Bar:
    if (value := result.scores[name]) is None:
        return Bar(result.model, None, "undefined")
    return Bar(result.model, 100 * value, f"{100 * value:.1f}", [100 * end for end in result.intervals[name] or ()])


def _gold_beside_predicted(record: Record) -> RecordView:
    gold, predicted = record.complete_gold, record.prediction
    assert gold and predicted
    wrong = differing_turns(gold, predicted)
    note = f"{len(wrong):,} of {len(record.texts):,} wrong"
    return view_record(record, {"gold": gold, "prediction": predicted}, set(wrong), note)
