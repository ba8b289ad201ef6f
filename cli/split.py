from __future__ import annotations

import re
from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import print_report

if TYPE_CHECKING:
    from qads.dataset import Corpus


def _parse_ratio(context: click.Context, parameter: click.Parameter, value: str) -> tuple[float, ...]:
    parts = re.split("[:：/,]", value)
    if len(parts) != 3 or not all(re.fullmatch(r"\s*\d*\.?\d+\s*", part) for part in parts):
        raise click.BadParameter(f"write three numbers for train, dev and test, as in 7:1:2 or 9:0:1, not {value}")
    return tuple(map(float, parts))


ratio = click.option(
    "--ratio", default="7:1:2", show_default=True, callback=_parse_ratio, metavar="A:B:C", help="Train, dev and test."
)
keep = click.option("--keep", metavar="DIR", help="Leave the records of this earlier split where they were.")
group_by = click.option("--group-by", metavar="FIELD", help="Keep records with the same meta.FIELD on one side.")


@click.command("split")
@options.output_folder
@ratio
@options.seed
@keep
@group_by
@options.as_json
@options.html
@reads_records()
def command(
    records: Corpus,
    output: str,
    ratio: tuple[float, ...],
    seed: int,
    keep: str | None,
    group_by: str | None,
    as_json: bool,
    html: str | None,
) -> None:
    """Split records into train, dev and test.

    Near duplicates stay on one side. Records that a model chose, pre-filled or labelled go to train as far as the
    ratio allows.

    \b
    Example:
      qads split gold.jsonl -o splits
      qads split grown.jsonl -o splits --keep splits
    """
    from qads.dataset.io.output import written_together
    from qads.dataset.splits.writer import write_splits

    with written_together(html):
        report = write_splits(records, output, ratio=ratio, seed=seed, keep=keep, group_by=group_by)
        if html is not None:
            from qads.exports.html.pages import write_report_page

            write_report_page(report, "Splits", html)
    print_report(report, as_json)
