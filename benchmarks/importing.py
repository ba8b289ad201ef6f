"""How fast chats are imported, and endless ones refused, against the first release: `python -m benchmarks.importing`.

The exports hold the shop chats' real text, and must give it back exactly.
"""

import gzip
import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import DATA, QADS, Run, timed
from benchmarks.pipeline import released_qads
from qads.dataset import read_records

CHATS = 4_000
TARGET_SHARE, TARGET_MEGABYTES = 0.2, 500

Message = tuple[datetime, str, str]


def shop_chats() -> Iterator[list[Message]]:
    """A message a minute, and a day from one chat to the next."""
    sessions = list(read_records(DATA / "service" / "zh-shop-csds.jsonl"))
    for day, session in enumerate(islice(cycle(sessions), CHATS)):
        start = datetime(2020, 1, 1, 9, tzinfo=UTC) + timedelta(days=day)
        texts = (text.replace("\ufeff", "").strip() for text in session.texts)  # Logs lose their invisible marks.
        yield [(start + timedelta(minutes=n), *turn) for n, turn in enumerate(zip(session.roles, texts))]


def exports(chats: list[list[Message]]) -> dict[str, str]:
    messages = [message for chat in chats for message in chat]
    telegram = [
        {"id": n, "type": "message", "date": f"{time:%Y-%m-%dT%H:%M:%S}", "from": name, "from_id": name, "text": text}
        for n, (time, name, text) in enumerate(messages)
    ]
    return {
        "typed.txt": "\n".join("".join(f"{name}: {text}\n" for _, name, text in chat) for chat in chats),
        "whatsapp.txt": "".join(f"{time:%m/%d/%y, %I:%M %p} - {name}: {text}\n" for time, name, text in messages),
        "qq.txt": "".join(f"{time:%Y-%m-%d %H:%M:%S} {name}\n{text}\n\n" for time, name, text in messages),
        "telegram.json": json.dumps({"messages": telegram}),
    }


def cost(run: Run) -> str:
    return f"{run.cpu_seconds:.2f} s of CPU and {run.megabytes:.0f} MB"


def compare_imports(folder: Path) -> None:
    chats, output = list(shop_chats()), folder / "out.jsonl"
    spoken = [[(name, text) for _, name, text in chat] for chat in chats]
    for name, content in exports(chats).items():
        (folder / name).write_text(content, encoding="utf-8")
        run = timed(*QADS, "import", folder / name, "-o", output)
        if [list(zip(session.roles, session.texts)) for session in read_records(output)] != spoken:
            raise SystemExit(f"{name} was misread")
        print(f"{name}: {sum(map(len, chats)):,} messages in {run.cpu_seconds:.2f} s of CPU", flush=True)
    theirs = timed(*released_qads(), "import", folder / "typed.txt", "-o", output)
    print(f"typed.txt by the release: {theirs.cpu_seconds:.2f} s of CPU")


def compare_refusals(folder: Path) -> None:
    (folder / "endless.txt").write_text("Patient: can I fly\nDoctor: yes you can\n" * 150_000)
    (folder / "bomb.txt.gz").write_bytes(gzip.compress(b"Doctor: hi\n" + b"Patient: a\n" * 950_000))
    must_fail = "sh", "-c", '! "$@"', "sh"
    for name in "endless.txt", "bomb.txt.gz":
        ours, theirs = (timed(*must_fail, *qads, "import", folder / name) for qads in (QADS, released_qads()))
        share = ours.cpu_seconds / theirs.cpu_seconds
        print(
            f"{name}: refused in {cost(ours)}, against {cost(theirs)}; {share:.2f} of the time "
            f"(targets {TARGET_SHARE} and {TARGET_MEGABYTES} MB)"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "short.txt").write_text("Ann: a")
        for qads in QADS, released_qads():  # So that neither pays for compiling its modules.
            timed(*qads, "import", Path(scratch, "short.txt"))
        compare_refusals(Path(scratch))
        compare_imports(Path(scratch))
