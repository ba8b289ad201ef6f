"""How long the form takes to open, and how long 10,000 tasks take to push and pull, on a real Label Studio.

python -m benchmarks.label_studio [opening | TASKS]
"""

import os
import socket
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import QADS, SCRATCH, consultations, timed
from qads.annotate.campaign.push import push
from qads.annotate.form.tasks import prefill_result, windows
from qads.annotate.studio.client import Studio
from qads.annotate.studio.server import serve
from qads.dataset import read_records, write_records
from qads.schemas import Labelling, Session
from tests.annotate.browser import Annotator, chromium


def dialogue(size: int, roles: str) -> Session:
    """Real text. Strictly alternating roles offer as many links as two roles can, and more roles offer more."""
    real = [turn for session in consultations("dev-100") for turn in session.turns]
    turns = [turn.model_copy(update={"role": roles[i % len(roles)]}) for i, turn in enumerate(real[:size])]
    return Session(id=f"s{size}", turns=turns, prediction=Labelling(by="m", tags=["Q"] + ["O"] * (size - 1)))


def page_cpu(person: Annotator) -> float:
    metrics = person.devtools.send("Performance.getMetrics")["metrics"]
    return next(each["value"] for each in metrics if each["name"] == "TaskDuration")


def opening(studio: Studio) -> None:
    print("Seconds from Label All Tasks, or Submit, until a pre-filled window is ready. Target: 5")
    with chromium() as browser:
        person = Annotator(browser, studio.invite(), f"{uuid.uuid4().hex}@example.org")
        person.devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        person.open(push([dialogue(2, "PD")], project=uuid.uuid4().hex, studio=studio).link)  # Caches the page's code.
        for size, roles in (10, "PD"), (37, "PD"), (60, "PD"), (150, "PD"), (300, "PD"), (100, "ABCDEFGH"):
            record = dialogue(size, roles)
            link = push([record], project=uuid.uuid4().hex, suggest=True, studio=studio).link
            person.visit(link)
            times = []
            for span in windows(record):
                start, cpu = time.perf_counter(), page_cpu(person)
                if span.start:
                    person.submit()
                    person.next_task()
                else:
                    person.start()
                times.append((time.perf_counter() - start, page_cpu(person) - cpu))
            slowest, busiest = map(max, zip(*times))
            figures = f"first {times[0][0]:.1f}, slowest of {len(times)} {slowest:.1f} (the page's CPU: {busiest:.1f})"
            print(f"  {size} turns, {len(roles)} roles: {figures}", flush=True)


def sessions_for(tasks: int) -> Iterator[Session]:
    real, number = consultations("train-700"), 0
    while tasks > 0:
        yield (session := real[number % len(real)].model_copy(update={"id": f"s{number}"}))
        tasks, number = tasks - len(windows(session)), number + 1


def many_tasks(studio: Studio, tasks: int, scratch: Path) -> None:
    name, source, pulled = uuid.uuid4().hex, scratch / "sessions.jsonl", scratch / "pulled.jsonl"
    records = {session.id: session for session in sessions_for(tasks)}
    write_records(records.values(), source)
    print(f"{tasks:,} tasks, from {len(records):,} sessions; one task in twenty is labelled before the pull")

    def measure(label: str, *arguments: object) -> None:
        run = timed(*QADS, "annotate", *arguments, "--project", name)
        print(
            f"  {label}: {run.seconds:.0f} s, {run.cpu_seconds:.0f} s of it CPU in qads",
            flush=True,
        )

    measure("push", "push", source)
    measure("push again", "push", source)
    [project] = [each for each in studio.projects() if each.title == name]
    listed = list(studio.tasks(project, "id,meta"))
    for task in listed[::20]:
        record = records[(about := task["meta"]["qads"])["id"]]
        result = prefill_result(record, range(about["start"], about["end"]), record.gold)
        studio.request("POST", f"api/tasks/{task['id']}/annotations/", json={"result": result})
    measure("pull", "pull", "-o", pulled)
    measure("status", "status")
    back = list(read_records(pulled))
    print(f"  the server has {len(listed):,} tasks; {len(back):,} sessions came back (target: {len(records):,})")


def main() -> None:
    [only] = sys.argv[1:] or [""]
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        os.environ["QADS_STUDIO_DIR"] = os.environ.get("QADS_TEST_STUDIO_DIR") or str(Path(scratch, "studio"))
        with serve(port=port) as server:
            os.environ |= {"LABEL_STUDIO_URL": server.credentials.url, "LABEL_STUDIO_API_KEY": server.credentials.token}
            if not only.isdigit():
                opening(server.studio)
            if only != "opening":
                many_tasks(server.studio, int(only or 10_000), Path(scratch))


if __name__ == "__main__":
    main()
