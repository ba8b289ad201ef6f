"""The labelling page beside the stock form: how soon a dialogue is ready, and how many keys it takes.

python -m benchmarks.page [opening] [keys]
"""

import os
import statistics
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import SCRATCH, consultations
from qads.annotate import Studio, push
from qads.annotate.form.tasks import windows
from qads.baselines import predict
from qads.schemas import Session
from tests.annotate.browser import Annotator, chromium
from tests.annotate.servers import RunningServer, unique
from tests.annotate.web.labeller import Labeller, written

SIZES = 10, 37, 150, 300
REPEATS = 5
ROWS = """() => [...document.querySelectorAll(".row")].map((row) => ({
    label: row.querySelector(".tag").textContent, digit: row.querySelector(".digit")?.textContent,
    current: row.matches(".current"), picked: row.matches(".picked"),
    doubted: Boolean(row.querySelector(".doubt"))}))"""


@contextmanager
def server(*options: str) -> Iterator[Studio]:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        kept = not options and os.environ.get("QADS_TEST_STUDIO_DIR")
        running = RunningServer(Path(kept or f"{scratch}/data"), Path(scratch))
        running.start(*options)
        try:
            yield running.studio
        finally:
            running.stop()


def dialogues(size: int, count: int) -> list[Session]:
    """Real consultations end to end, with the bundled matcher's suggestions."""
    turns = [turn for session in consultations("dev-100") for turn in session.turns]
    return list(predict(Session(id=f"s{n}", turns=turns[n * 99 : n * 99 + size]) for n in range(count)))


def opening() -> None:
    ours, stock = {}, {}
    with chromium() as browser:
        with server() as studio:
            person = Labeller(browser).sign_up(studio.invite())
            for size in SIZES:
                person.open(
                    push(dialogues(size, REPEATS + 1), project=unique("page"), suggest=True, studio=studio).link
                )
                for _ in range(REPEATS):
                    start = time.perf_counter()
                    person.submit()
                    ours[size] = max(ours.get(size, 0), time.perf_counter() - start)
            person.context.close()
        with server("--stock-form") as studio:
            annotator = Annotator(browser, studio.invite(), f"{unique('stock')}@example.org")
            for size in SIZES:
                records = dialogues(size, 2 if size < SIZES[-1] else 1)
                annotator.open(push(records, project=unique("stock"), suggest=True, studio=studio).link)
                for _ in range(sum(len(windows(record)) for record in records) - 1):
                    start = time.perf_counter()
                    annotator.submit()
                    annotator.next_task()
                    stock[size] = max(stock.get(size, 0), time.perf_counter() - start)
    print("The longest wait from Submit until the next task is ready. Target: 1 s, and 5 times sooner")
    for size in SIZES:
        print(f"  {size} turns: the page {ours[size]:.2f} s; the stock form's slowest window {stock[size]:.1f} s")
    print(f"  {max(stock.values()) / max(ours.values()):.1f} times sooner")


def marked(rows: list[dict], state: str) -> list[int]:
    return [number for number, row in enumerate(rows) if row[state]]


def shortest_way(rows: list[dict], goal: int) -> list[str]:
    stops = {"ArrowRight": [n for n, row in enumerate(rows) if row["label"][0] == "Q"], "n": marked(rows, "doubted")}
    queue = deque(marked(rows, "current"))
    ways: dict[int, list[str]] = {queue[0]: []}
    while goal not in ways:
        at = queue.popleft()
        moves = {"ArrowDown": at + 1, "ArrowUp": at - 1, "PageDown": at + 5}
        moves |= {key: next((row for row in rows_of_key if row > at), at) for key, rows_of_key in stops.items()}
        for key, row in moves.items():
            if (row := max(0, min(row, len(rows) - 1))) not in ways:
                ways[row] = [*ways[at], key]
                queue.append(row)
    return ways[goal]


def correct(person: Labeller, wanted: list[str]) -> None:
    while (shown := person.shown()) != wanted:
        row = next(row for row, label in enumerate(shown) if label != wanted[row])
        person.press(*shortest_way(person.page.evaluate(ROWS), row))
        if wanted[row] in ("Q", "O"):
            person.press(wanted[row].lower())
        elif digit := person.page.evaluate(ROWS)[question := int(wanted[row][1:])]["digit"]:
            person.press(digit)
        else:
            person.press("m")
            while [picked := marked(person.page.evaluate(ROWS), "picked")[0]] != [question]:
                person.press("ArrowUp" if picked > question else "ArrowDown")
            person.press("Enter")


def keys() -> None:
    """An annotator who knows the gold labels corrects each dialogue from the top, by the shortest moves."""
    sessions = {session.id: session for session in predict(consultations("dev-100"))}
    with server() as studio, chromium() as browser:
        person = Labeller(browser).sign_up(studio.invite())
        for suggest in True, False:
            person.open(push(sessions.values(), project=unique("keys"), suggest=suggest, studio=studio).link)
            counts = []
            while person.id:
                person.presses = 0
                correct(person, written(sessions[person.id].gold))
                person.submit()
                counts.append(person.presses)
            how = "With suggestions (target: 20)" if suggest else "Without"
            print(f"{how}: {statistics.fmean(counts):.1f} keys a dialogue, over {len(counts)}", flush=True)


if __name__ == "__main__":
    for part in opening, keys:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
