"""The dataset card and `report.html`. They say the same things; the page adds charts and details."""

import re
from collections.abc import Iterator
from importlib.metadata import version

from qads.annotate.gold.adjudicate import OUTCOMES
from qads.dataset.io.output import PathLike
from qads.dataset.io.reports import Table
from qads.exports.formats.hf import front_matter
from qads.exports.html.agreement import agreement_charts, agreement_tiles
from qads.exports.html.layout import Block, Section, write_page, write_template
from qads.exports.html.pages import evaluation_blocks, stats_blocks, stats_tiles
from qads.exports.release.report import BuildReport

MARK = "Written by `qads build`"
_ROWS = 20


def write_card(report: BuildReport, path: PathLike) -> None:
    fields = {"pretty_name": report.title, "task_categories": ["question-answering"]}
    if report.provenance.model_labelled:
        fields["annotations_creators"] = ["machine-generated"]
    write_template(
        "card.md",
        path,
        front_matter=front_matter(report.rows, **fields),
        mark=MARK,
        report=report,
        lead=_lead(report),
        sections=_sections(report, details=False),
        text=_markdown,
    )


def write_dataset_page(report: BuildReport, path: PathLike) -> None:
    tiles = stats_tiles(report.stats)
    if report.agreement.figures.compared:
        tiles += agreement_tiles(report.agreement)[:2]
    write_page(path, report.title, _sections(report, details=True), tiles=tiles, lead=_lead(report))


def _lead(report: BuildReport) -> list[str]:
    counts, modelled = report.stats.counts, report.provenance.model_labelled
    links = "from an answer to its question" if report.of == "sessions" else "from a clause to a question that needs it"
    lead = [
        f"{counts['records']:,} {report.of} with {counts['questions']:,} questions.",
        f"There are {counts['links']:,} links, each {links}.",
    ]
    if counts["also_answers"]:
        lead.append(f"Another {counts['also_answers']:,} are from a turn that both answers and asks.")
    if modelled:
        which = f"All {report.of}" if modelled == counts["records"] else f"{modelled:,} of the {report.of}"
        lead.append(f"{which} are model-labelled: their labels are a model's, and not people's.")
    return lead + [f"Warning: {warning}." for warning in report.evaluation.warnings]


def _sections(report: BuildReport, details: bool) -> list[Section]:
    return [
        Section("Source", list(_source(report))),
        Section("Labels", list(_labels(report))),
        Section("Agreement", list(_agreement(report, details))),
        Section("Corpus", stats_blocks(report.stats)),
        Section("Splits", [table._replace(title="Records in each split") for table in report.splits.tables()]),
        Section("Baselines", [_about_scores(report), *evaluation_blocks(report.evaluation)]),
        Section("Build", list(_build(report))),
    ]


def _source(report: BuildReport) -> Iterator[Block]:
    provenance = report.provenance
    if provenance.sources.keys() == {""}:
        yield "The records do not state their source." + (
            f" They were read from {', '.join(report.inputs[:_ROWS])}." if report.inputs else ""
        )
    else:
        yield _counted("Sources", ["Source", "Records"], {k or "not stated": n for k, n in provenance.sources.items()})
    yield from _cleaning(report)
    if provenance.left_out:
        yield f"Left out {provenance.left_out:,} {report.of} without complete gold."
    if report.skipped:
        yield f"Skipped {report.skipped:,} invalid records."


def _cleaning(report: BuildReport) -> Iterator[Block]:
    if report.cleaning_complete:
        yield report.cleaning._replace(note="Over the whole corpus that was cleaned, labelled or not.")
        return
    cleaned, records = report.provenance.cleaned, report.stats.counts["records"]
    if report.cleaning.rows:
        yield report.cleaning._replace(note="In the published records. Records that cleaning dropped are not counted.")
    elif cleaned == records:
        yield f"The {report.of} were cleaned, which changed nothing in them."
    if cleaned < records:
        which = f" for {records - cleaned:,} of the {report.of}" if cleaned else ""
        yield f"No cleaning is recorded{which}, so the text may hold site notices, personal details and duplicates."


def _labels(report: BuildReport) -> Iterator[Block]:
    provenance, outcomes = report.provenance, report.provenance.outcomes
    labellers = {name + " (a model)" * (name in provenance.models): n for name, n in provenance.labellers.items()}
    labellers |= {f"{name} (a model, with no vote)": n for name, n in provenance.compared_models.items()}
    yield _counted("Who labelled", ["Labeller", "Records"], labellers, "People appear under pseudonyms.")
    units = "turns" if report.of == "sessions" else "clauses"
    undecided = f"{outcomes.undecided_turns:,} {units} had no clear winner; the gold lists them in meta.undecided."
    gold = {OUTCOMES[kind].capitalize(): count for kind, count in outcomes.records.items()}
    yield _counted("How the gold was made", ["Gold", "Records"], gold, undecided if outcomes.undecided_turns else "")


def _agreement(report: BuildReport, details: bool) -> Iterator[Block]:
    agreement = report.agreement
    yield " ".join(agreement.summary())
    if agreement.figures.compared:
        yield agreement.headline()._replace(title="Overall")
        yield agreement.method()
        yield from agreement_charts(agreement)
        wanted = ["unaided", "suggested", "models", *(["tags", "distances", "annotators"] if details else [])]
        yield from (table for name, table in agreement.details().items() if name in wanted)


def _about_scores(report: BuildReport) -> str:
    sentences = [f"The models that come with qads, scored on {report.scored_on} as they are, without retraining."]
    if own := [result.model for result in report.evaluation.results if result.model not in report.baselines]:
        sentences.append(f"Beside them are the predictions of the dataset's makers: {', '.join(own)}.")
    if modelled := report.splits.model_labelled.get(report.scored_on):
        sentences.append(
            f"The gold of {modelled:,} of these {report.evaluation.records:,} {report.of} is a model's; on those, "
            "a score measures agreement with that model, and not with people."
        )
    return " ".join(sentences)


def _build(report: BuildReport) -> Iterator[Block]:
    pairs = " Pairs have no history." * (not report.settings["history"])
    if reach := report.settings["max_distance"]:
        pairs += f" Pairs reach a distance of {reach} at most."
    yield (
        f"Built by qads {version('qads')} with seed {report.splits.seed}.{pairs} "
        "The same records, options and versions give the same data files again."
    )
    yield Table("Checksums", ["File", "SHA-256"], list(report.checksums.items()))


def _counted(title: str, columns: list[str], counts: dict[str, int], note: str = "") -> Table:
    rows = [[name, f"{count:,}"] for name, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))]
    more = f"And {len(rows) - _ROWS:,} more. " if len(rows) > _ROWS else ""
    return Table(title, columns, rows[:_ROWS], (more + note).strip())


def _markdown(text: str) -> str:
    """Text that stays text in Markdown: on one line, and opening no markup, link, formula or table cell."""
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
