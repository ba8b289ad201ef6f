from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.llm import Llm, llm_options
from qads.cli.terminal import note
from qads.schemas.errors import UsageError

if TYPE_CHECKING:
    from qads.dataset import Corpus

_GAPS_SHOWN = 3
_FORMATS = "jsonl", "csv", "xlsx", "html", "dify", "fastgpt", "ragflow", "maxkb", "sentence-transformers"


@click.command("faq")
@click.option("-o", "--output", metavar="OUT", help="A .jsonl, .csv, .xlsx or .html file. [default: standard output]")
@click.option("--to", type=click.Choice(_FORMATS, case_sensitive=False), help="Format. [default: by OUT's extension]")
@click.option("--html", metavar="FILE", help="Also write an offline page to search, with the source dialogues.")
@click.option("--gaps", metavar="FILE", help="Write the frequent questions with no usable answer: .jsonl or .csv.")
@click.option("--edits", metavar="WORKBOOK", help="Keep what a person changed in this workbook. [default: OUT, if one]")
@click.option("--asker", multiple=True, metavar="ROLE", help="The customers' role; may be repeated.")
@click.option("--by", metavar="FIELD", help="Keep apart the values of meta.FIELD, such as products.")
@click.option("--keep-all", is_flag=True, help="Drop no pair as unusable.")
@click.option("--encoder", metavar="NAME|DIR", help="Group with this sentence encoder (the neural extra).")
@click.option("--threshold", type=float, metavar="S", help="Least similarity in a group; higher merges fewer.")
@click.option("--model", metavar="llm:NAME", help="Have this language model rewrite each entry to stand alone.")
@options.runs_on_workers
@reads_records()
@llm_options(prompts=False)
def command(
    records: Corpus,
    output: str | None,
    to: str | None,
    html: str | None,
    gaps: str | None,
    edits: str | None,
    model: str | None,
    llm: Llm,
    **how: Any,
) -> None:
    """Turn chats into a ranked list of distinct questions.

    Each entry has how often it is asked, its other wordings, its best answer and its sources. Links come from gold,
    else from the prediction, else from the bundled matcher. Run `qads clean` first.

    \b
    Example:
      qads faq cleaned.jsonl -o faq.xlsx --html faq.html
      qads faq cleaned.jsonl --edits faq.xlsx --to dify -o dify.csv
    """
    from qads.dataset.io.output import written_together
    from qads.dataset.readers.corpus import refuse_to_replace
    from qads.exports.faq.build import build_faq
    from qads.exports.faq.formats import Output

    for path in output, html, gaps:
        refuse_to_replace(records, path, "a FAQ")
    entries_output = Output(output, to, edits)
    entries_output.check_grouping(how["by"])
    gaps_output = Output(gaps) if gaps else None
    if gaps_output and gaps_output.to not in ("jsonl", "csv"):
        raise UsageError("--gaps writes a .jsonl or a .csv file; the workbook and the page have the gaps already")
    page_output = Output(html, "html") if html else None
    llm.check([model])
    client = llm.client() if model else None
    with written_together(output, html, gaps):
        faq = entries_output.with_edits(build_faq(records, model=model, client=client, **how))
        if llm.is_preview:
            return
        tally = entries_output.write(faq)
        if page_output:
            page_output.write(faq)
        if gaps_output:
            gaps_output.write(replace(faq, entries=faq.gaps))
    note(f"{faq} {tally}")
    edited = sum(entry.edited for entry in faq.entries)
    if edited or faq.removed:
        note(f"Kept from the workbook: {edited:,} edited or added, {len(faq.removed):,} struck out.")
    if not faq.entries and faq.dropped["of no use to others"]:
        note("--keep-all keeps the pairs that seem of no use to others.")
    if faq.gaps and not gaps:
        listed = "; ".join(f"{' '.join(gap.question.split())[:60]} ({gap.count})" for gap in faq.gaps[:_GAPS_SHOWN])
        note(f"Often asked with no usable answer: {listed}. --gaps FILE writes them ({len(faq.gaps):,}).")
