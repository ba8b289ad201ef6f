"""How long a large project takes to push, pull and hand out, on a real Label Studio.

python -m benchmarks.label_studio [TASKS]
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.harness import QADS, SCRATCH, consultations, timed
from qads.dataset import read_records, write_records
from qads.schemas import Session
from tests.annotate.servers import Person, RunningServer, unique

LABELLED = 30


def seconds_a_task(person: Person, link: str, sessions: dict[str, Session]) -> float:
    """The median time to fetch a task and save its gold."""
    times = []
    for _ in range(LABELLED):
        start = time.perf_counter()
        task = person.next(link)
        person.save(task, labelling=sessions[task["id"]].gold.model_dump(include={"tags", "links"}))
        times.append(time.perf_counter() - start)
    return median(times)


def project_of(server: RunningServer, size: int, scratch: Path) -> float:
    real, name, source = consultations("train-700"), unique("benchmark"), scratch / "sessions.jsonl"
    sessions = {f"s{n}": real[n % len(real)].model_copy(update={"id": f"s{n}"}) for n in range(size)}
    write_records(sessions.values(), source)
    print(f"{size:,} sessions")

    def measure(label: str, *arguments: object) -> None:
        run = timed(*QADS, "annotate", *arguments, "--project", name)
        print(f"  {label}: {run.seconds:.0f} s, {run.cpu_seconds:.0f} s of it CPU in qads, {run.megabytes:.0f} MB")

    measure("push", "push", source)
    measure("push again", "push", source)
    pace = seconds_a_task(server.sign_up(), f"={server.project_named(name)['id']}", sessions)
    print(f"  fetching and saving a task: {pace:.2f} s")
    measure("status", "status")
    measure("pull", "pull", "-o", pulled := scratch / f"{name}.jsonl")
    back = list(read_records(pulled))
    print(f"  came back: {len(back):,} sessions, {sum(len(s.annotations) for s in back)} of {LABELLED} labellings")
    return pace


def main() -> None:
    [size] = map(int, sys.argv[1:] or ["10000"])
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        scratch = Path(folder)
        os.environ["QADS_STUDIO_DIR"] = os.environ.get("QADS_TEST_STUDIO_DIR") or str(scratch / "studio")
        server = RunningServer(Path(os.environ["QADS_STUDIO_DIR"]), scratch)
        server.start()
        try:
            small, large = (project_of(server, count, scratch) for count in (100, size))
        finally:
            server.stop()
    print(f"A task takes {large / small:.1f} times as long in the large project")


if __name__ == "__main__":
    main()
