"""`qads build-pairs` against a pandas self-join and against nested loops: `python -m benchmarks.pairs [SESSIONS]`."""

import filecmp
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.harness import QADS, SCRATCH, large_corpus, timed

BASELINES = [sys.executable, Path(__file__).with_name("pair_baselines.py")]
CASES = [  # The baseline, our options, the file's kind, the target, and how many runs to take the best of.
    ("self-join", ["--no-history"], ".parquet", 2, 3),
    ("tuned-join", ["--no-history"], ".parquet", 2, 3),
    ("nested-loops", [], ".jsonl", 5, 1),
]


def same_pairs(ours: Path, theirs: Path) -> bool:
    if ours.suffix == ".jsonl":
        return filecmp.cmp(ours, theirs, shallow=False)
    table = pq.read_table(ours)
    return table.equals(pq.read_table(theirs).cast(table.schema))


def main(size: int = 14_000) -> None:
    source = large_corpus(size)
    for baseline, options, kind, target, repeats in CASES:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            ours, theirs = Path(folder, f"ours{kind}"), Path(folder, f"theirs{kind}")
            fast = timed(*QADS, "build-pairs", source, *options, "-o", ours, repeats=repeats)
            slow = timed(*BASELINES, baseline, source, theirs, repeats=repeats)
            if not same_pairs(ours, theirs):
                raise SystemExit(f"build-pairs and the {baseline} baseline wrote different pairs")
        print(
            f"{' '.join(['build-pairs', *options])} to {kind}, {size:,} sessions: "
            f"{slow.seconds / fast.seconds:.1f} times as fast as {baseline} (target {target}); "
            f"{fast.seconds:.2f} s against {slow.seconds:.2f} s, "
            f"CPU {fast.cpu_seconds:.2f} s against {slow.cpu_seconds:.2f} s"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
