"""The segmenters' targets, and CPS's ablation: python -m benchmarks.segmenting [accuracy] [ablation] [speed]"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import DATA, QADS, ROOT, SCRATCH, timed
from qads.baselines import Model, Training, load_model, predict, train
from qads.baselines.segmenters.cps.segmenter import STAGES
from qads.dataset import read_records, write_records
from qads.dataset.metrics.scores import post_ratios
from qads.schemas import Post

FOLDS = 5
SEED = 1  # The settings were chosen on the folds of seed 0.
TARGETS = {"Chinese": (0.06, 0.94), "English": (0.08, 0.88)}  # The gain in link F1, and the share of questions kept.
RELEASED = ROOT / "tests" / "format-1" / "models" / "segmenter"  # The weights that bb80a11 bundled.
RAW = DATA / "raw" / "medical-questions.gb18030.csv"
POSSEG = """
import csv, sys, jieba.posseg
for row in csv.DictReader(open(sys.argv[1], encoding="gb18030", newline="")):
    jieba.posseg.lcut(row["title"]), jieba.posseg.lcut(row["ask"])
"""

Trial = tuple[Model, list[Post]]


def posts(part: str) -> list[Post]:
    return list(read_records(DATA / "posts" / f"{part}.jsonl"))


def cross_validation(kind: str, corpora: list[list[Post]], seed: int, **options: bool) -> Iterator[Trial]:
    """Each corpus is spread evenly over the folds."""
    labelled = [post for corpus in corpora for post in corpus]
    folds = np.concatenate([np.random.default_rng(seed).permutation(len(corpus)) % FOLDS for corpus in corpora])
    for fold in range(FOLDS):
        rest, held = ([p for p, f in zip(labelled, folds) if (f == fold) == out] for out in (False, True))
        yield train(kind, rest, training=Training(options=options)), held


def only(trials: list[Trial], wanted: list[Post]) -> list[Trial]:
    ids = {post.id for post in wanted}
    return [(model, [post for post in held if post.id in ids]) for model, held in trials]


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


def accuracy(kinds: tuple[str, ...] = ("segmenter", "cps", "mqs")) -> None:
    more, english, released = posts("more"), posts("english"), load_model(RELEASED)
    trials = {kind: list(cross_validation(kind, [posts("train") + more, english], SEED)) for kind in kinds}
    # The released model learned from `train`, so those posts are learned from here too, but not scored.
    for language, scored in ("Chinese", more), ("English", english):
        print(f"\n{language}: {FOLDS}-fold cross-validation, scored on {len(scored)} posts")
        table = {kind: scores(only(trials[kind], scored)) for kind in kinds}
        show(table := table | {"nss": scores([(load_model("nss"), scored)]), "released": scores([(released, scored)])})
        now, then, (least_gain, least_kept) = table["segmenter"], table["released"], TARGETS[language]
        gain, kept, redundancy = now["link_f1"] - then["link_f1"], now["total_completeness"], now["total_redundancy"]
        verdict("link F1 from raw text, over the released model", gain, f"{least_gain}", gain >= least_gain)
        verdict("questions kept", kept, f"{least_kept}", kept >= least_kept)
        most = then["total_redundancy"]
        verdict("total redundancy", redundancy, f"<= {most:.3f}", redundancy <= most)
    print("\ndev, bundled models")
    models = {kind: load_model(kind) for kind in (*kinds, "nss")} | {"released": released}
    show({name: scores([(model, posts("dev"))]) for name, model in models.items()})


def ablation() -> None:
    print(f"\ncps, trained without each stage: {FOLDS}-fold cross-validation on train")
    settings = {"whole": {}} | {f"without {stage}": {stage: False} for stage in STAGES}
    show({name: scores(cross_validation("cps", [posts("train")], 0, **options)) for name, options in settings.items()})


def speed() -> None:
    print("\nWhole processes, on one core")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    output, longest = SCRATCH / "segmented.jsonl", SCRATCH / "500-clauses.jsonl"
    write_records([Post(id="long", clauses=[each for post in posts("train") for each in post.texts][:500])], longest)
    posseg = timed(sys.executable, "-c", POSSEG, RAW)
    print(f"  jieba.posseg: {posseg.seconds:.1f} s ({posseg.cpu_seconds:.1f} s of CPU)")
    for kind in "segmenter", "cps":
        run = timed(*QADS, "segment", RAW, "--encoding", "gb18030", "--model", kind, "--jobs", 1, "-o", output)
        ratio = run.cpu_seconds / posseg.cpu_seconds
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
