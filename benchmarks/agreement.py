"""Agreement and adjudication: simulated annotators, the intervals' coverage, and speed against statsmodels.

`python -m benchmarks.agreement [annotators] [coverage] [speed]`; all three by default.
"""

import random
import sys
import time
from collections import Counter

import numpy as np
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from benchmarks.annotators import UNEQUAL, link_f1, simulate
from benchmarks.harness import QADS, SCRATCH, consultations, timed
from qads.annotate.agreement.measure import measure_agreement
from qads.annotate.gold.adjudicate import adjudicate
from qads.dataset import write_records
from qads.schemas import Session

THREE = {name: UNEQUAL[name] for name in ("good", "average", "hasty")}
TRIALS = 1_000
RESAMPLES = 1_000


def annotators(real: list[Session]) -> None:
    print("Link F1 against the true gold of train-700 (target: weighted > vote > average annotator)")
    everyone = simulate(real)
    draw = random.Random(0).sample
    some = [session.model_copy(update={"annotations": draw(session.annotations, 3)}) for session in everyone]
    for name, sessions in ("all five label each session", everyone), ("three of the five label each", some):
        alone = [link_f1([s.annotations[i] for s in sessions], real) for i in range(len(sessions[0].annotations))]
        vote, weighted = (link_f1([s.gold for s in adjudicate(sessions, method=m)], real) for m in ("vote", "weighted"))
        worst = measure_agreement(sessions).figures.worst_annotator
        print(f"  {name}: average annotator {np.mean(alone):.1f}, vote {vote:.1f}, weighted {weighted:.1f}")
        print(f"    kappa names as the worst: {worst} (target: careless)")
    best = link_f1([session.annotations[0] for session in everyone], real)
    print(f"  the most careful annotator alone: {best:.1f}")


def headline(sessions: list[Session], resamples: int, seed: int = 0) -> dict[str, tuple[float, list[float]]]:
    figures = measure_agreement(sessions, resamples=resamples, seed=seed).figures
    return {
        "kappa on tags": (figures.tags.fleiss, figures.tags.interval),
        "kappa on links": (figures.links.fleiss, figures.links.interval),
        "alpha on tags": (figures.tags.alpha, figures.tags.alpha_interval),
        "link F1": (figures.link_f1, figures.link_f1_interval),
    }


def coverage(real: list[Session]) -> None:
    print(f"Share of {TRIALS:,} samples whose 95% interval holds the population's value (target: near 95%)")
    population = simulate(real * 4, THREE)
    truth = {name: value for name, (value, _) in headline(population, 0).items()}
    for size in 10, 30, 100:
        covered: Counter[str] = Counter()
        for trial in range(TRIALS):
            sample = random.Random(trial).choices(population, k=size)
            for name, (_, (low, high)) in headline(sample, RESAMPLES, trial).items():
                covered[name] += low <= truth[name] <= high
        print(f"  {size} sessions: " + ", ".join(f"{name} {count / TRIALS:.1%}" for name, count in covered.items()))


def statsmodels_loop(sessions: list[Session], tabulate_once: bool) -> tuple[float, np.ndarray]:
    """Kappa on tags alone, with its interval. Without `tabulate_once`, `aggregate_raters` runs in each resample."""
    codes = [np.array([["QAO".index(tag) for tag in one.tags] for one in s.annotations]).T for s in sessions]
    parts = [aggregate_raters(rows, 3)[0] for rows in codes] if tabulate_once else codes

    def kappa(chosen) -> float:
        rows = np.concatenate([parts[i] for i in chosen])
        return fleiss_kappa(rows if tabulate_once else aggregate_raters(rows, 3)[0])

    draws = np.random.default_rng(1).integers(len(sessions), size=(RESAMPLES, len(sessions)))
    return kappa(range(len(sessions))), np.percentile([kappa(drawn) for drawn in draws], [2.5, 97.5])


def speed(real: list[Session]) -> None:
    print("1,000 sessions, 3 annotators, 1,000 resamples (target: 10 times the loop's speed, with the same value)")
    sessions = [s.model_copy(update={"id": f"s{i}"}) for i, s in enumerate(simulate((real * 2)[:1000], THREE))]
    write_records(sessions, path := SCRATCH / "annotated-1000.jsonl")
    process = timed(*QADS, "kappa", path, "--json", repeats=2).cpu_seconds
    start = time.process_time()
    ours = measure_agreement(sessions).figures.tags
    call = time.process_time() - start
    print(f"  qads, every figure: {call:.2f} s as a call, {process:.2f} s as a process")
    print(f"    kappa {ours.fleiss:.10f}, interval {np.round(ours.interval, 4)}")
    for name, once in ("aggregate_raters and fleiss_kappa", False), ("fleiss_kappa on tables made once", True):
        start = time.process_time()
        kappa, bounds = statsmodels_loop(sessions, once)
        loop = time.process_time() - start
        print(f"  loop over {name}: {loop:.1f} s, {loop / call:.1f} times the call, {loop / process:.1f} the process")
        print(f"    kappa {kappa:.10f}, interval {np.round(bounds, 4)}")


def main() -> None:
    real = consultations("train-700")
    for part in annotators, coverage, speed:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(real)


if __name__ == "__main__":
    main()
