"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Total = int | Callable[[], int | None] | None

_QUIET_SECONDS = 1.0


@dataclass
class _Terminal:
    """A terminal can have one live display, so work within other work adds a line to it."""

    bars: "Progress | None" = None
    hidden: int = 0


_terminal = _Terminal()


@contextmanager
def progress(doing: str, total: Total = None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each further amount done. Nothing shows unless standard error is a terminal.

    A `total` that takes time to find can be a function, which is called only if the bar appears.
    """
    due, done, task = time.monotonic() + _QUIET_SECONDS, 0, None
    # While a bar shows, rich has replaced standard error by a proxy, which in some versions denies being a terminal.
    wanted = bool(doing) and (_terminal.bars is not None or (sys.stderr is not None and sys.stderr.isatty()))

    def advance(amount: int) -> None:
        nonlocal done, task
        done += amount
        if wanted and task is None and not _terminal.hidden and time.monotonic() > due:
            size = total() if callable(total) else total
            task = _bars().add_task(doing, total=size, completed=done, of=f" of {size:,}" if size else "")
        if task is not None:
            _bars().update(task, completed=done)

    try:
        yield advance
    finally:
        if task is not None:
            bars = _bars()
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()
                _terminal.bars = None


def tracked(items: Iterable[Item], doing: str, total: Total = None) -> Iterator[Item]:
    """The items, with a bar that counts them."""
    with progress(doing, total) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def no_progress() -> Iterator[None]:
    """Starts no bar, as while records are printed to the same terminal."""
    _terminal.hidden += 1
    try:
        yield
    finally:
        _terminal.hidden -= 1


def _bars() -> "Progress":
    if _terminal.bars is None:
        from rich import progress as rich
        from rich.console import Console

        console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        counts = "{task.completed:,}{task.fields[of]}"
        columns = "{task.description}", rich.BarColumn(), counts, rich.TimeElapsedColumn(), rich.TimeRemainingColumn()
        _terminal.bars = rich.Progress(*columns, console=console, transient=True, redirect_stdout=False)
        _terminal.bars.start()
        console.show_cursor()  # A run that is killed could not bring it back.
    return _terminal.bars
