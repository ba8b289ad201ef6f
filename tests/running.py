"""qads as a process of its own, for tests that signal it, limit it or feed it slowly."""

import subprocess
import sys
import time
from contextlib import contextmanager

from qads.schemas.parsing import dump_record
from tests.builders import session

QADS = [sys.executable, "-m", "qads.cli"]


def lines(start, stop):
    """Sessions as JSON Lines, no two alike."""
    texts = [f"孩子{n}天前发烧，电话138{n:08}，能吃药吗？" for n in range(start, stop)]
    return b"".join(
        dump_record(session("PDD", "Q A0 O", id=f"s{n}", texts=[text, f"可以吃{n * 7919}毫克", "好的"]))
        for n, text in enumerate(texts, start)
    )


@contextmanager
def started(*command, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
