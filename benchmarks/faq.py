"""`qads faq`: how well it groups, what it ranks first, and how it scales.

python -m benchmarks.faq [grouping] [encoder] [top] [scale]
"""

import csv
import random
import sys
from collections import Counter

from benchmarks.faq_weights import fitted, labelled_pairs
from benchmarks.harness import DATA, QADS, SCRATCH, timed
from benchmarks.matcher_weights import CHINESE, corpus, trained
from qads.baselines import predict
from qads.dataset import read_records, write_records
from qads.exports.faq import grouping as clustering
from qads.exports.faq.build import Builder, build_faq
from qads.exports.faq.vectors import SentenceEncoder, answer_vectors, term_vectors
from qads.schemas import Labelling, Session, Turn

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def intents(name: str, half: int) -> tuple[list[str], list[str]]:
    """Half 0 chooses the thresholds, and half 1 is reported."""
    with (DATA / "intents" / f"{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    chosen = sorted({row["intent"] for row in rows})[half::2]
    return tuple(map(list, zip(*((row["text"], row["intent"]) for row in rows if row["intent"] in chosen))))


def b_cubed(groups: list[object], truth: list[str]) -> str:
    both, found, true = Counter(zip(groups, truth)), Counter(groups), Counter(truth)
    precision = sum(count**2 / found[group] for (group, _), count in both.items()) / len(truth)
    recall = sum(count**2 / true[intent] for (_, intent), count in both.items()) / len(truth)
    return f"B-cubed precision {precision:.3f}, recall {recall:.3f}"


def grouping(encoder: str | None = None) -> None:
    texts, truth = intents("banking77", 0)
    vectors, default = (SentenceEncoder(encoder) if encoder else term_vectors)(texts), clustering.THRESHOLD
    for step in range(-3, 4):
        threshold = (clustering.ENCODER_THRESHOLD if encoder else default) + 0.02 * step
        groups = clustering.cluster(vectors, answer_vectors("" for _ in texts), threshold)
        print(f"choosing half, threshold {threshold:.2f}: {b_cubed(groups.tolist(), truth)}")
    if "choose" in sys.argv:
        return
    gold = Labelling(tags=["Q", "A"], links=[(1, 0)])
    for name in "banking77", "csds-topics":
        texts, truth = intents(name, 1)
        turns = ([Turn(role="customer", text=text), Turn(role="agent", text="Yes")] for text in texts)
        faq = build_faq(
            [Session(id=n, turns=pair, gold=gold) for n, pair in enumerate(turns)], keep_all=True, encoder=encoder
        )
        entry_of = {int(source.session): entry.id for entry in faq.entries for source in entry.sources}
        print(f"{name}, reported half: {b_cubed([entry_of[n] for n in range(len(texts))], truth)}")


def encoder() -> None:
    grouping(ENCODER)


def top() -> None:
    """Print the first 50 entries from raw text, to be judged. No model has learned from the corpus."""
    matcher = trained(CHINESE, without=["jddc"])
    usability = fitted([pair for pair in labelled_pairs() if pair[0] != "zh-shop-jddc"])
    for name, model in ("jddc", matcher), ("tweetsumm", "fast"):
        raw = (record.model_copy(update={"gold": None}) for record in corpus(name))
        faq = Builder(usability=usability).build(predict(raw, model))
        print(name, faq)
        for rank, entry in enumerate(faq.entries[:50], 1):
            print(rank, entry.count, *(" ".join(text.split()) for text in (entry.question, entry.answer)), sep=" | ")


def scale() -> None:
    """Raw shop chats. Each copy of one has two characters of each customer's turn changed, so its questions are new."""
    real = list(read_records(DATA / "service" / "zh-shop-jddc.jsonl"))
    characters = [character for session in real[:200] for character in "".join(session.texts) if character.isalpha()]
    draw = random.Random(0)

    def varied(turn: Turn) -> Turn:
        text = list(turn.text)
        for _ in range(2 * (turn.role == "customer" and len(text) > 5)):
            text[draw.randrange(len(text))] = draw.choice(characters)
        return Turn(role=turn.role, text="".join(text))

    runs = []
    for size in 16_000, 160_000:
        path = SCRATCH / f"shop-{size}.jsonl"
        if not path.exists():
            write_records(
                (Session(id=n, turns=list(map(varied, real[n % len(real)].turns))) for n in range(size)), path
            )
        runs.append(run := timed(*QADS, "faq", path, "-o", SCRATCH / "faq.jsonl", "--jobs", 1))
        print(
            f"{size:,} sessions: {run.seconds:.0f} s ({run.cpu_seconds:.0f} s of CPU), {run.megabytes:.0f} MB",
            flush=True,
        )
    print(
        f"{runs[1].seconds / runs[0].seconds:.1f} times as long; {runs[1].cpu_seconds / runs[0].cpu_seconds:.1f} by CPU"
    )


if __name__ == "__main__":
    for part in grouping, encoder, top, scale:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
