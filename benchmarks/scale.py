"""Four commands at ten times the size: `python -m benchmarks.scale [SESSIONS]`. The full run needs 25 GB of disk."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import QADS, SCRATCH, large_corpus

CASES = [
    (["clean"], ".jsonl"),
    (["match"], ".jsonl"),
    (["segment"], ".jsonl"),
    (["build-pairs", "--no-history"], ".parquet"),
    (["build-pairs"], ".jsonl"),
]


def measure(arguments: list[str], source: Path, kind: str) -> tuple[float, float]:
    """Seconds, and the peak in GB of the command and all its workers together, sampled ten times a second."""
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        command = [*QADS, *arguments, str(source), "-o", str(Path(folder, f"out{kind}"))]
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(part.memory_info().rss for part in [watched, *watched.children(recursive=True)]))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            raise SystemExit(f"failed: {' '.join(command)}")
        return time.perf_counter() - start, peak / 1e9


def main(size: int = 14_000) -> None:
    sources = large_corpus(size), large_corpus(10 * size)
    for arguments, kind in CASES:
        (small, _), (large, gigabytes) = (measure(arguments, source, kind) for source in sources)
        print(
            f"{' '.join(arguments)}, {size:,} then {10 * size:,} sessions: {large / small:.1f} times the time "
            f"(target at most 11; {small:.1f} s, {large:.1f} s), {gigabytes:.2f} GB (target under 1.5)",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
