"""From raw chats to Q-A rows, against the first release: `python -m benchmarks.pipeline [SESSIONS [JOBS]]`.

It also checks that `build-pairs` gives the release's bytes. The release is taken from the repository's history.
"""

import filecmp
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import QADS, ROOT, SCRATCH, Run, large_corpus, timed
from qads.dataset import read_records, write_records

RELEASE = "bb80a11"
TARGET = 1.5


def released_qads() -> list[str]:
    """The command that runs the release."""
    if not (package := SCRATCH / RELEASE / "qads").exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        package.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", package], input=archive, check=True)
    return ["env", f"PYTHONPATH={package.parent}", *QADS]


def raw_corpus(size: int) -> Path:
    if not (path := SCRATCH / f"raw-{size}.jsonl").exists():
        write_records((record.model_copy(update={"gold": None}) for record in read_records(large_corpus(size))), path)
    return path


def report(name: str, ours: Run, theirs: Run) -> None:
    print(
        f"{name}: {theirs.seconds / ours.seconds:.2f} times as fast, {ours.seconds:.2f} s against "
        f"{theirs.seconds:.2f} s; CPU {ours.cpu_seconds:.2f} s against {theirs.cpu_seconds:.2f} s",
        flush=True,
    )


def compare_pipeline(source: Path, folders: dict[Path, list[str]], jobs: list[str]) -> None:
    steps = {"clean": ["clean", *jobs], "match": ["match", *jobs], "export --to qa": ["export", "--to", "qa"]}
    inputs, all_runs = dict.fromkeys(folders, source), []
    for name, arguments in steps.items():
        outputs = {folder: folder / f"{arguments[0]}.jsonl" for folder in folders}
        runs = [timed(*qads, *arguments, inputs[folder], "-o", outputs[folder]) for folder, qads in folders.items()]
        report(name, *runs)
        inputs = outputs
        all_runs.append(runs)
    report(f"all three (target {TARGET})", *(Run(*map(sum, zip(*runs))) for runs in zip(*all_runs)))


def compare_pairs(source: Path, folders: dict[Path, list[str]], jobs: list[str]) -> None:
    for options, name in (["--no-history"], "pairs.parquet"), (["--max-distance", "3"], "pairs.jsonl"):
        arguments = ["build-pairs", source, *options, *jobs]
        runs = [timed(*qads, *arguments, "-o", folder / name) for folder, qads in folders.items()]
        if not filecmp.cmp(*(folder / name for folder in folders), shallow=False):
            raise SystemExit(f"{name} differs from the release's")
        report(f"build-pairs {' '.join(options)} to {name}, the same bytes", *runs)


def main(size: int = 14_000, jobs: int | None = None) -> None:
    raw, options = raw_corpus(size), ["--jobs", str(jobs)] if jobs else []
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        folders = {Path(scratch, "ours"): QADS, Path(scratch, "theirs"): released_qads()}
        for qads in folders.values():  # So that neither pays for compiling its modules.
            timed(*qads, "demo", Path(scratch, "demo"))
        compare_pipeline(raw, folders, options)
        compare_pairs(large_corpus(size), folders, options)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
