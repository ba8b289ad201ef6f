from typing import Any

import click

from qads.cli import options
from qads.cli.terminal import note, several


@click.command("scrape")
@click.argument("source")
@click.option("--site", required=True, metavar="NAME|FILE", help="phpbb, discourse, 120ask, ctrip, or a TOML recipe.")
@options.output
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after this many records.")
@click.option("--delay", default=1.0, show_default=True, metavar="SECONDS", help="Least pause between requests.")
@click.option("--timeout", default=30.0, show_default=True, metavar="SECONDS", help="Longest wait for one page.")
@click.option("--contact", metavar="ADDRESS", help="Your e-mail or web address, sent so that the site can reach you.")
@click.option("--encoding", metavar="NAME", help="Encoding of pages that state none or the wrong one, such as gb18030.")
def command(source: str, output: str | None, **settings: Any) -> None:
    """Read a forum, or a folder of saved pages, into records.

    SOURCE is the address of a listing or of one thread, or a folder. The crawl obeys robots.txt and stays on that
    site. If it is stopped, the same command goes on from where it was.

    \b
    Examples:
      qads scrape https://forum.example.org --site discourse --limit 50 -o threads.jsonl
      qads scrape saved-pages --site phpbb -o threads.jsonl
    """
    from qads.dataset.scraping.scrape import scrape

    report = scrape(source, output, **settings)
    partial = f" ({report.partial:,} with pages missing)" if report.partial else ""
    note(f"Wrote {several(report.written, 'records')}{partial}.")
    for reason, count in report.left_out.most_common():
        note(f"Left out {reason}: {count:,}")
    if report.unfinished:
        note("Some pages failed for now. Run the same command again to fetch them.")
