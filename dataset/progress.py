"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 1.0


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each further amount done. Nothing shows unless standard error is a terminal."""
    start, done = time.monotonic(), 0
    bar = None

    def advance(amount: int) -> None:
        nonlocal done, bar
        done += amount
        if bar is None and doing and time.monotonic() - start > _QUIET_SECONDS and sys.stderr.isatty():
            from rich import progress as rich
            from rich.console import Console

            columns = "{task.description}", rich.BarColumn(), "{task.completed:,}", rich.TimeElapsedColumn()
            bar = rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task(doing, total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield advance
