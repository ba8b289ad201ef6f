from __future__ import annotations

from typing import TYPE_CHECKING

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.terminal import print_report
from qads.schemas.errors import DataError

if TYPE_CHECKING:
    from qads.dataset import Corpus


@click.command("kappa")
@click.option(
    "--min", "minimum", type=click.FloatRange(-1, 1), metavar="K", help="Fail if kappa on tags or on links is lower."
)
@click.option(
    "--resamples", type=click.IntRange(0, 100_000), default=1000, show_default=True, metavar="N", help="For intervals."
)
@click.option(
    "--missing",
    multiple=True,
    metavar="TEXT",
    help="What a ratings table writes for no rating. [default: NA, null, ...]",
)
@options.seed
@options.as_json
@options.html
@reads_records()
def command(
    records: Corpus,
    minimum: float | None,
    resamples: int,
    missing: tuple[str, ...],
    seed: int,
    as_json: bool,
    html: str | None,
) -> None:
    """Measure how far annotators agree, on tags and on links.

    IN is sessions or posts with annotations, or a table of ratings: `item,annotator,label`, a column for each
    annotator, or Fleiss' table of counts. Files that hold the same records, one from each annotator, are merged. A
    model's labelling, such as `llm:NAME`, is compared with the people's and left out of their figure. Intervals
    resample whole sessions.

    \b
    Example:
      qads kappa labelled.jsonl --html agreement.html
      qads kappa li.xlsx wu.xlsx zhao.xlsx
      qads kappa ratings.csv --min 0.7
    """
    from qads.annotate.agreement.measure import measure_agreement
    from qads.dataset.readers.tables.ratings import ratings_or_records

    agreement = measure_agreement(ratings_or_records(records, missing or None), resamples=resamples, seed=seed)
    if html:
        from qads.exports.html.agreement import write_agreement_page

        write_agreement_page(agreement, html)
    print_report(agreement, as_json)
    if minimum is not None and (shortfalls := agreement.shortfalls(minimum)):
        raise DataError("; ".join(shortfalls))
