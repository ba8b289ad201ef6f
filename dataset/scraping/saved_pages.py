"""A folder of saved pages. Those of one thread are found by the address that they state, whatever their names."""

import json
import mimetypes
import re
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path

from qads.dataset.io.progress import progress
from qads.dataset.io.spool import spooling
from qads.dataset.scraping.pages import Page, decode, read_page
from qads.dataset.scraping.recipes import Recipe
from qads.dataset.scraping.report import Miss, ScrapeReport
from qads.dataset.scraping.threads import Origin, record_of, thread_id
from qads.dataset.scraping.urls import is_address, without
from qads.schemas.errors import DataError
from qads.schemas.records import Record

_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+) -->")  # Browsers add this.
_ASSETS = ("image", "audio", "video", "font", "css", "script", "pdf", "zip")


def read_saved(
    source: Path, recipe: Recipe, encoding: str | None, report: ScrapeReport
) -> Generator[Record, None, None]:
    files = [source] if source.is_file() else sorted(_pages_in(source), key=_natural)
    names = [file.name if file == source else file.relative_to(source).as_posix() for file in files]
    threads: dict[str, dict[str, list[tuple[int, int, str]]]] = {}
    with spooling() as spool, progress("Reading pages", len(files)) as advance:
        for file, name in zip(files, names):
            advance(1)
            if isinstance(page := _read(file, recipe, encoding), Miss):
                report.add_miss(str(file), page)
            elif page.is_listing:
                report.left_out["pages that are listings"] += 1
            else:
                titles = threads.setdefault(thread_id(_address(page, recipe) or name, recipe), {})
                # Two forums may give a thread the same number. A later page may have no title.
                title = page.title if page.title and "" not in titles else next(iter(titles), "")
                titles.setdefault(title, []).append((page.number, len(spool), name))
                spool.extend([json.dumps(page).encode()])
        made: Counter[str] = Counter()
        for key, places in ((key, sorted(places)) for key, titles in threads.items() for places in titles.values()):
            pages = [Page(*json.loads(spool.line(line))) for _, line, _ in places]
            origin = Origin(recipe.name, _address(pages[0], recipe), places[0][2], _has_gaps(pages, recipe))
            made[key] += 1
            if record := record_of(pages, key if made[key] == 1 else f"{key}-{made[key]}", origin, report):
                yield record


def _pages_in(folder: Path) -> Iterator[Path]:
    for file in folder.rglob("*"):
        *folders, name = file.relative_to(folder).parts
        kind = mimetypes.guess_type(name)[0] or ""
        hidden = any(part.startswith(".") for part in (*folders, name)) or any(f.endswith("_files") for f in folders)
        if file.is_file() and not hidden and not any(asset in kind for asset in _ASSETS) and ".jsonl" not in name:
            yield file


def _natural(file: Path) -> list[str]:
    """Page 2 before page 10, and `thread` before `thread-2`."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", str(file.with_suffix("")))]


def _read(file: Path, recipe: Recipe, encoding: str | None) -> Page | Miss:
    try:
        text = decode(file.read_bytes(), "", encoding)
    except OSError as error:
        raise DataError(f"cannot read {file}: {error.strerror or error}") from None
    if isinstance(text, Miss):
        return text
    origin = _SAVED_FROM.search(text, 0, 2000)
    return read_page(text, origin[1] if origin and is_address(origin[1]) else "", recipe)


def _address(page: Page, recipe: Recipe) -> str:
    return without(page.own_url or page.url, [recipe.thread.page_parameter, *recipe.ignore_parameters])


def _has_gaps(pages: list[Page], recipe: Recipe) -> bool:
    if recipe.thread.rest:
        return pages[0].number > 1 or len(pages[0].next) >= len(pages)
    numbers = {page.number for page in pages} - {0}
    return bool(pages[-1].next) or len(numbers) < max(numbers, default=0)
