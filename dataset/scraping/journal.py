"""The pages read so far, a line each, so that a scrape that was killed goes on without asking for them again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from qads.dataset.scraping.pages import Page
from qads.schemas.errors import OutputError


class Journal:
    """Only the offsets are in memory. With no file, it keeps nothing."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file, self._end = file, 0
        self._offsets: dict[str, int] = {}
        if file:
            file.seek(0)
            with suppress(ValueError, TypeError):  # A kill can cut the last line short.
                for line in file:
                    url, _ = json.loads(line if line.endswith(b"\n") else b"")
                    self._offsets[url], self._end = self._end, self._end + len(line)
            file.truncate(self._end)

    def __len__(self) -> int:
        return len(self._offsets)

    def get(self, url: str) -> Page | None:
        if not self._file or url not in self._offsets:
            return None
        self._file.seek(self._offsets[url])
        return Page(*json.loads(self._file.readline())[1])

    def add(self, url: str, page: Page) -> None:
        if self._file:
            line = json.dumps([url, page], ensure_ascii=False).encode(errors="replace") + b"\n"
            self._file.seek(self._end)
            self._file.write(line)
            self._file.flush()
            self._offsets[url], self._end = self._end, self._end + len(line)


@contextmanager
def open_journal(path: Path | None) -> Iterator[Journal]:
    if path is None:
        yield Journal(None)
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            yield Journal(file)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()
