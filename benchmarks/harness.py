"""What the benchmarks share: the real data, large corpora made from it, and timing of whole processes."""

import logging
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from qads.dataset import read_records, write_records
from qads.schemas import Session

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
SCRATCH = ROOT / "build" / "benchmarks"
QADS = [sys.executable, "-m", "qads.cli"]

logging.getLogger("qads").setLevel(logging.ERROR)


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak of the largest single process.


def consultations(name: str) -> list[Session]:
    return [record for record in read_records(DATA / "consultations" / f"{name}.json") if isinstance(record, Session)]


def large_corpus(size: int) -> Path:
    """A file of sessions with the shapes and gold of train-700, each turn's text drawn from those of its tag."""
    path = SCRATCH / f"sessions-{size}.jsonl"
    if not path.exists():
        real, draw = consultations("train-700"), random.Random(0).choice
        texts: dict[str | None, list[str]] = {}
        for session in real:
            for turn, tag in zip(session.turns, session.gold.tags):
                texts.setdefault(tag, []).append(turn.text)

        def recombined(number: int) -> Session:
            shape = real[number % len(real)]
            turns = [t.model_copy(update={"text": draw(texts[tag])}) for t, tag in zip(shape.turns, shape.gold.tags)]
            return shape.model_copy(update={"id": f"s{number}", "turns": turns})

        write_records(map(recombined, range(size)), path)
    return path


def timed(*command: object, repeats: int = 1) -> Run:
    """The fastest of some runs of a whole process."""
    runs = []
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {' '.join(map(str, command))}")
        runs.append(Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)
