import io
import sys
from contextlib import nullcontext

import pytest

from qads.dataset.io import progress as module
from qads.dataset.io.progress import no_progress, progress, tracked


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.setattr(module, "_QUIET_SECONDS", -1)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")


def test_bars_nest_and_show_their_totals(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress("Outer", lambda: 14_000) as advance:
        advance(250)
        assert list(tracked("abc", "Inner", 3)) == list("abc")
    assert "250 of 14,000" in terminal.getvalue()
    assert "1 of 3" in terminal.getvalue()
    assert sys.stderr is terminal


def test_nothing_is_drawn_or_counted_off_a_terminal_or_while_hidden(monkeypatch):
    for stream in io.StringIO(), Terminal():
        monkeypatch.setattr(sys, "stderr", stream)
        with no_progress() if stream.isatty() else nullcontext():
            list(tracked("abc", "Work", lambda: 1 / 0))
        assert stream.getvalue() == ""
