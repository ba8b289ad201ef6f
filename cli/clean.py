from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import print_report

if TYPE_CHECKING:
    from qads.dataset import Corpus, Workers


@click.command("clean")
@options.output
@click.option("--config", metavar="FILE", help="Settings in TOML: own notices, what to mask, filters.")
@click.option("--mask", multiple=True, metavar="KIND", help="Also mask these: name, address, or name,address.")
@click.option("--two-party", is_flag=True, help="Cut threads into the opener's dialogue with each respondent.")
@click.option("--rejects", metavar="FILE", help="Save what was dropped, with the reasons.")
@click.option("--report", metavar="FILE", help="Save the counts as JSON, for `qads build --cleaning`.")
@options.as_json
@options.html
@options.runs_on_workers
@reads_records()
def command(
    records: Corpus,
    output: str | None,
    config: str | None,
    mask: tuple[str, ...],
    two_party: bool,
    rejects: str | None,
    report: str | None,
    as_json: bool,
    html: str | None,
    workers: Workers,
) -> None:
    """Remove markup, notices, personal details and duplicates.

    Labellings are re-indexed where a turn goes. People's names and street addresses are masked only with --mask.
    Some details are always missed, so read a sample before you publish.

    \b
    Example:
      qads clean chats.jsonl -o clean.jsonl --rejects rejects.jsonl
      qads clean chats.jsonl -o clean.jsonl --mask name,address
    """
    from qads.dataset.cleaning.pipeline import check_apart, clean
    from qads.dataset.cleaning.settings import CleanSettings, read_settings
    from qads.dataset.io.output import output_file, written_together

    settings = CleanSettings() if config is None else read_settings(config)
    kinds = [*settings.mask, *(kind.strip().lower() for kinds in mask for kind in kinds.split(","))]
    settings = CleanSettings(**dict(settings) | {"mask": kinds, "two_party": two_party or settings.two_party})
    check_apart(records, output, rejects=rejects, report=report, html=html)
    with written_together(output, rejects, report, html):
        result = clean(records, output, settings=settings, rejects=rejects, workers=workers)
        if report is not None:
            with output_file(report) as file:
                file.write(result.model_dump_json(indent=2).encode() + b"\n")
        if html is not None:
            from qads.exports.html.pages import write_report_page

            write_report_page(result, "Cleaning", html)
    with redirect_stdout(sys.stderr if output in (None, "-") else sys.stdout):
        print_report(result, as_json)
