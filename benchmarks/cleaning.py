"""The targets of `qads clean`, and what it does to real text.

python -m benchmarks.cleaning [accuracy] [notices] [release] [speed] [scale]
"""

import csv
import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchmarks.harness import DATA, QADS, SCRATCH, consultations, large_corpus, timed
from benchmarks.pipeline import released_qads
from benchmarks.planting import in_half
from qads.dataset import read_records, write_records
from qads.dataset.cleaning.pipeline import clean
from qads.dataset.cleaning.settings import CleanSettings
from qads.schemas import Record, Session, Turn

OUT, REJECTS = SCRATCH / "cleaned.jsonl", SCRATCH / "rejects.jsonl"

# datasketch at its quickest: shingles in one batch, shared permutations, and no check of the pairs that it proposes.
DATASKETCH = """
import json, sys
from datasketch import MinHash, MinHashLSH

def shingles(line):
    text = "".join(turn["text"] for turn in json.loads(line)["turns"]).replace(" ", "")
    return [gram.encode() for gram in {text[i : i + 3] for i in range(len(text) - 2)}]

index = MinHashLSH(threshold=0.7, num_perm=128)
with open(sys.argv[1], encoding="utf-8") as file:
    for number, sketch in enumerate(MinHash.generator(map(shingles, file), num_perm=128)):
        if not index.query(sketch):
            index.insert(number, sketch)
"""


def changed_copy(session: Session, draws: random.Random) -> Session:
    """With 2% of its characters, at least one, replaced by others of the session, deleted or doubled."""
    texts = [list(text) for text in session.texts]
    places = [(turn, at) for turn, text in enumerate(texts) for at in range(len(text))]
    alphabet = sorted({*"".join(session.texts)} - {" "})
    for turn, at in draws.sample(places, max(1, round(0.02 * len(places)))):
        old = texts[turn][at]
        new = draws.choice([other for other in alphabet if other != old])
        texts[turn][at] = new if old == " " else draws.choice([new, new, "", old + new])
    turns = [Turn(role=role, text="".join(text)) for role, text in zip(session.roles, texts)]
    return Session(id=f"copy-of-{session.id}", turns=turns)


def planted(name: str, sessions: list[Session], target: str) -> None:
    draws = random.Random(0)
    copies = [changed_copy(session, draws) for session in sessions]
    clean([*sessions, *copies], OUT, rejects=REJECTS, settings=CleanSettings(min_turns=1, min_parties=1))
    pairs = [(reject.id, of) for reject in read_records(REJECTS) if (of := reject.meta["rejected"].get("of"))]
    found = sum(copy == f"copy-of-{original}" for copy, original in pairs)
    print(f"{name}: {found / len(copies):.1%} of {len(copies)} planted copies found{target}")
    print(f"{name}: {len(pairs) - found} distinct dialogues merged{target and ' (target 0)'}")


def real_corpora() -> Iterator[tuple[str, list[Record]]]:
    yield "consultations", [*consultations("train-700"), *consultations("dev-100")]
    windows = json.loads((DATA / "raw/chunyu-windows.json").read_text("utf-8"))
    yield "Chunyu", [_dialogue(n, [w["utterances"][-1] for w in chat]) for n, chat in enumerate(windows)]
    with (DATA / "raw/medical-questions.gb18030.csv").open(encoding="gb18030", newline="") as file:
        rows = list(csv.reader(file))[1:]
    yield "medical questions", [_dialogue(n, [f"P:{r[1]}\n{r[2]}", f"D:{r[3]}"]) for n, r in enumerate(rows)]
    yield "posts", list(read_records(DATA / "posts"))
    for name in "molweni-dev", "stac-train", "msdc-train":
        yield name, list(read_records(DATA / f"english/{name}.json"))


def _dialogue(number: int, lines: list[str]) -> Session:
    parts = [line.partition(":") for line in lines if line]
    return Session(id=str(number), turns=[Turn(role=role, text=text) for role, _, text in parts])


def accuracy() -> None:
    corpora = dict(real_corpora())
    for name in "consultations", "Chunyu", "msdc-train":
        sessions = [record for record in corpora[name] if isinstance(record, Session)]
        planted(name, sessions, " (target 95%)" if name == "consultations" else "")
    for name, records in corpora.items():
        report = clean(records, OUT, rejects=REJECTS)
        gold = {record.id: record.gold.tags for record in records if record.gold}
        places = [reject.meta["rejected"] for reject in read_records(REJECTS)]
        tags = Counter(gold[p["record"]][p["turn"]] for p in places if p["reason"] == "notice" and p["record"] in gold)
        print(f"{name}, {report.read:,} records: {report.dropped | report.removed | report.changed}")
        if tags:
            print(f"{name}: the gold tags of the notices are {dict(tags)}")


def notices() -> None:
    """On the half of the service chats that the patterns were not written on. Their tags are a model's."""
    for path in sorted((DATA / "service").glob("*.jsonl")):
        chats = {chat.id: chat for chat in read_records(path) if in_half(chat.id, "test")}
        clean(chats.values(), OUT, rejects=REJECTS)
        places = [reject.meta["rejected"] for reject in read_records(REJECTS)]
        tags = Counter(chats[p["record"]].gold.tags[p["turn"]] for p in places if p["reason"] == "notice")
        print(f"{path.stem}, {len(chats):,} chats: {tags.total()} turns lost a notice, tagged {dict(tags)}")


def release() -> None:
    """Against the first release, which reads only the service chats that are in format 1."""
    chats = (chat for chat in read_records(DATA / "service") if chat.format == 1)
    write_records(chats, service := SCRATCH / "service.jsonl")
    for corpus in large_corpus(14_000), service:
        arguments = "clean", corpus, "-o", OUT, "--jobs", 1
        # In turn, since the machine's speed drifts.
        rounds = [[timed(*qads, *arguments).cpu_seconds for qads in (QADS, released_qads())] for _ in range(5)]
        ours, theirs = map(median, zip(*rounds))
        every = timed(*QADS, *arguments, "--mask", "name,address").cpu_seconds
        print(
            f"clean, {corpus.name}, CPU: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.2f} times as fast "
            f"(target 1); {every:.1f} s with names and addresses"
        )


def speed() -> None:
    corpus = large_corpus(14_000)
    theirs = timed(sys.executable, "-c", DATASKETCH, corpus, repeats=2)
    for cores, options in ("all cores", ()), ("one core", ("--jobs", 1)):
        ours = timed(*QADS, "clean", corpus, "-o", OUT, *options, repeats=2)
        print(
            f"clean, 14,000 sessions, {cores}: {ours.seconds:.1f} s; datasketch {theirs.seconds:.1f} s; "
            f"{theirs.seconds / ours.seconds:.1f} times as fast (target 2); "
            f"CPU {ours.cpu_seconds:.1f} s against {theirs.cpu_seconds:.1f} s"
        )


def scale() -> None:
    small, large, crawl = (timed(*QADS, "clean", large_corpus(n), "-o", OUT) for n in (14_000, 140_000, 160_000))
    print(
        f"clean, 140,000 sessions: {large.seconds:.1f} s, {large.seconds / small.seconds:.1f} times 14,000 "
        f"(target at most 11), {large.cpu_seconds / small.cpu_seconds:.1f} by CPU time"
    )
    print(f"clean, 160,000 sessions: {crawl.seconds:.1f} s, {crawl.megabytes:,.0f} MB (target under 1,500)")


def main(parts: tuple[str, ...] = ()) -> None:
    # Timings come first: a child's peak memory is never reported as less than this process's at its start.
    for part in release, speed, scale, accuracy, notices:
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
