"""A forum, or a folder of its saved pages, to a file of records."""

import hashlib
import logging
import math
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.io.progress import progress
from qads.dataset.io.spool import spooling
from qads.dataset.scraping.recipes import Recipe, load_recipe
from qads.dataset.scraping.report import ScrapeReport
from qads.dataset.scraping.urls import is_address
from qads.schemas.errors import DataError, UsageError, require_extra
from qads.schemas.parsing import dump_record

log = logging.getLogger(__name__)

_JOURNAL_FORMAT = 1


def scrape(
    source: PathLike,
    output: PathLike | None = None,
    *,
    site: PathLike,
    limit: int | None = None,
    delay: float = 1.0,
    timeout: float = 30.0,
    contact: str | None = None,
    encoding: str | None = None,
) -> ScrapeReport:
    """Write a record for each thread at `source`, an address or a folder, by the recipe that `site` names.

    Until a crawl is complete its pages are kept beside `output`, and the same call goes on from them.
    """
    require_extra("scrape", "scrapy")
    from qads.dataset.scraping.crawl import Crawl
    from qads.dataset.scraping.fetching import fetching
    from qads.dataset.scraping.journal import open_journal
    from qads.dataset.scraping.saved_pages import read_saved

    recipe, report, start, kept = load_recipe(site), ScrapeReport(), str(source), None
    _check(start, delay, timeout, contact, encoding)
    with spooling() as spool:
        with ExitStack() as stack:
            if is_address(start):
                journal = stack.enter_context(open_journal(kept := _journal_of(output, start, recipe, encoding)))
                if len(journal):
                    log.warning("going on from the %d pages in %s", len(journal), kept)
                fetch = stack.enter_context(fetching(start, delay=delay, timeout=timeout, contact=contact))
                advance = stack.enter_context(progress("Pages"))
                records = Crawl(start, recipe, encoding, fetch, journal, report, advance).records()
            else:
                records = stack.enter_context(closing(read_saved(Path(start), recipe, encoding, report)))
            for record in islice(records, limit):
                spool.extend([dump_record(record)])
        if not len(spool):
            raise report.first_error or DataError(f"{source}: no thread with any text was found")
        with output_file(output) as file:
            file.writelines(map(spool.line, range(len(spool))))
    if kept and not report.unfinished:
        kept.unlink(missing_ok=True)
    return report


def _check(source: str, delay: float, timeout: float, contact: str | None, encoding: str | None) -> None:
    from w3lib.encoding import resolve_encoding

    if not is_address(source) and not Path(source).exists():
        raise UsageError(f"{source} is neither a folder of saved pages nor an address that starts with https://")
    if is_address(source) and "@" in urlsplit(source).netloc:
        raise UsageError("the address holds a login, which every record would keep; qads reads public pages only")
    if not (0 <= delay < math.inf and 0 < timeout < math.inf):
        raise UsageError("--delay is a number of seconds from 0, and --timeout one above 0")
    if contact and not (contact.isascii() and contact.isprintable()):
        raise UsageError("--contact is an e-mail or web address, in ASCII and on one line")
    if encoding and not resolve_encoding(encoding):
        raise UsageError(f"--encoding {encoding} is not a text encoding; try utf-8 or gb18030")


def _journal_of(output: PathLike | None, source: str, recipe: Recipe, encoding: str | None) -> Path | None:
    """Its name depends on all that its pages do, so that another site's or recipe's are never mixed in."""
    if output is None or output == "-" or ((path := Path(output)).exists() and not path.is_file()):
        return None
    job = ascii([_JOURNAL_FORMAT, source, encoding, recipe.model_dump_json()])
    return path.with_name(f"{path.name}.{hashlib.blake2b(job.encode(), digest_size=4).hexdigest()}.resume")
