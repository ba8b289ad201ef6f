"""The segmenters' targets, and CPS's ablation: python -m benchmarks.segmenting [accuracy] [ablation] [speed]"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import DATA, QADS, SCRATCH, timed
from qads.baselines import Model, Training, load_model, predict, train
from qads.baselines.segmenters.cps.segmenter import STAGES
from qads.dataset import read_records, write_records
from qads.dataset.metrics.scores import post_ratios
from qads.schemas import Post

FOLDS, REPEATS = 5, 3
RAW = DATA / "raw" / "medical-questions.gb18030.csv"
POSSEG = """
import csv, sys, jieba.posseg
for row in csv.DictReader(open(sys.argv[1], encoding="gb18030", newline="")):
    jieba.posseg.lcut(row["title"]), jieba.posseg.lcut(row["ask"])
"""

Trial = tuple[Model, list[Post]]


def posts(part: str) -> list[Post]:
    return list(read_records(DATA / "posts" / f"{part}.jsonl"))


def cross_validation(kind: str, repeats: int = REPEATS, **options: bool) -> Iterator[Trial]:
    labelled = posts("train")
    for seed in range(repeats):
        folds = np.random.default_rng(seed).permutation(len(labelled)) % FOLDS
        for fold in range(FOLDS):
            rest, held = ([p for p, f in zip(labelled, folds) if (f == fold) == out] for out in (False, True))
            yield load_model(kind) if kind == "nss" else train(kind, rest, training=Training(options=options)), held


def scores(trials: Iterator[Trial] | list[Trial]) -> dict[str, float]:
    """Pooled over all the held-out posts. `given_link_f1` is with gold tags and duplicates; the rest, from raw text."""
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for model, held in trials:
        for post in predict(held, model, use_gold=True):
            sums["given_link_f1"] += post_ratios(post, post.prediction)["link_f1"]
        for post in predict(held, model):
            for name, ratio in post_ratios(post, post.prediction).items():
                sums[name] += ratio
    return {name: top / bottom for name, (top, bottom) in sums.items()}


def show(table: dict[str, dict[str, float]]) -> None:
    print("", *next(iter(table.values())), sep="  ")
    for name, row in table.items():
        print(f"{name:22}", *(f"{value:.3f}" for value in row.values()), sep="  ")


def verdict(what: str, value: float, target: str, met: bool) -> None:
    print(f"  {what:46}{value:7.3f}  target {target:10} {'met' if met else 'MISSED'}")


def accuracy() -> None:
    kinds = "segmenter", "cps", "mqs", "nss"
    for title, trials in [
        (f"{FOLDS}-fold cross-validation on train, {REPEATS} times", cross_validation),
        ("dev, bundled models", lambda kind: [(load_model(kind), posts("dev"))]),
    ]:
        print(f"\n{title}")
        show(table := {kind: scores(trials(kind)) for kind in kinds})
        default, links = table["segmenter"], {kind: row["link_f1"] for kind, row in table.items()}
        verdict("detection F1", default["detection_f1"], "0.94", default["detection_f1"] >= 0.94)
        verdict("link F1, gold tags and duplicates", default["given_link_f1"], "0.68", default["given_link_f1"] >= 0.68)
        verdict("link F1 from raw text, cps - nss", gap := links["cps"] - links["nss"], "over 0", gap > 0)
        verdict("link F1 from raw text, default - cps", gap := links["segmenter"] - links["cps"], "0.05", gap >= 0.05)


def ablation() -> None:
    print(f"\ncps, trained without each stage: {FOLDS}-fold cross-validation on train, once")
    table = {"whole": scores(cross_validation("cps", 1))}
    show(table | {f"without {stage}": scores(cross_validation("cps", 1, **{stage: False})) for stage in STAGES})


def speed() -> None:
    print("\nWhole processes, on one core")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    output, longest = SCRATCH / "segmented.jsonl", SCRATCH / "500-clauses.jsonl"
    write_records([Post(id="long", clauses=[each for post in posts("train") for each in post.texts][:500])], longest)
    posseg = timed(sys.executable, "-c", POSSEG, RAW)
    print(f"  jieba.posseg: {posseg.seconds:.1f} s ({posseg.cpu_seconds:.1f} s of CPU)")
    for kind in "segmenter", "cps":
        run = timed(*QADS, "segment", RAW, "--encoding", "gb18030", "--model", kind, "--jobs", 1, "-o", output)
        ratio = run.seconds / posseg.seconds
        print(f"  {kind}: {run.seconds:.1f} s ({run.cpu_seconds:.1f} s of CPU)")
        verdict(f"{kind}, 7,644 posts, times posseg", ratio, "at most 3", ratio <= 3)
        run = timed(*QADS, "segment", longest, "--model", kind, "-o", output)
        verdict(f"{kind}, a post of 500 clauses, seconds", run.seconds, "under 10", run.seconds < 10)


def main() -> None:
    parts = {"accuracy": accuracy, "ablation": ablation, "speed": speed}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
