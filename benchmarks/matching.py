"""The matcher `fast` against its targets: `python -m benchmarks.matching [chinese] [english] [curve] [speed]`."""

import random
import sys
import zlib
from collections.abc import Iterable
from statistics import fmean

import numpy as np

from benchmarks.harness import DATA, QADS, ROOT, SCRATCH, consultations, large_corpus, timed
from benchmarks.matcher_weights import some_unmarked, unmarked
from qads.baselines import Model, Training, evaluate, load_model, predict, train
from qads.dataset import read_records
from qads.dataset.metrics.scores import differing_turns
from qads.schemas import Record, Session

RULES = ["gd1", "gdn", "gd1j", "gdnj", "distance"]
AFRESH = Training(options={"start": "none"})
PLAIN_PASS = """
import json, sys
with open(sys.argv[1], encoding="utf-8") as lines, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in lines:
        out.write(json.dumps(json.loads(line), ensure_ascii=False) + "\\n")
"""


def scores(predicted: Iterable[Record]) -> dict[str, float]:
    found = evaluate(predicted).results[0].scores
    return {key: value if key == "changes" else 100 * value for key, value in found.items() if value is not None}


def raw_f1(sessions: list[Session], model: Model | str) -> float:
    return scores(predict(sessions, model))["f1"]


def chinese() -> None:
    sessions, dev, fast = consultations("train-700"), consultations("dev-100"), load_model("fast")
    crossed: dict[bool, list[Record]] = {True: [], False: []}
    for fold in range(5):
        model = train("fast", [session for i, session in enumerate(sessions) if i % 5 != fold], training=AFRESH)
        for use_gold, found in crossed.items():
            found += predict(sessions[fold::5], model, use_gold=use_gold)
    on_dev = {use_gold: list(predict(dev, fast, use_gold=use_gold)) for use_gold in crossed}
    for name, predicted, targets in [
        ("dev", on_dev, ["80.5", "none", "97.0", "74.5", "at most 6.2"]),
        ("5-fold", crossed, ["82.5", "33", "none", "none", "none"]),
    ]:
        given, raw = scores(predicted[True]), scores(predicted[False])
        measured = {
            "F1 with gold questions": given["f1"],
            "recall at distance 5+": given["recall_at_5+"],
            "question accuracy": raw["question_accuracy"],
            "F1 from raw text": raw["f1"],
            "turns to change": raw["changes"],
            "calibration error, in points": _calibration_error(predicted[False]),
        }
        for (what, value), target in zip(measured.items(), [*targets, "none"]):
            print(f"{name}, {what}: {value:.2f} (target {target})")

    shop = list(read_records(ROOT / "benchmarks" / "data" / "shop.jsonl"))
    for use_gold in True, False:
        ours, *rules = (scores(predict(shop, model, use_gold=use_gold))["f1"] for model in [fast, *RULES])
        condition = "with gold questions" if use_gold else "from raw text"
        print(f"shop chat, F1 {condition}: {ours:.1f} (best rule {max(rules):.1f})")


def english() -> None:
    corpora = _english()
    model = train(
        "fast", some_unmarked(session for learned, _ in corpora.values() for session in learned), training=AFRESH
    )
    gains = []
    for name, (_, held) in corpora.items():
        ours, (best, rule) = raw_f1(held, model), max((raw_f1(held, rule), rule) for rule in RULES)
        gains.append(ours - best)
        print(f"{name}, {len(held)} held-out dialogues, F1 from raw text: {ours:.1f} (best rule, {rule}: {best:.1f})")
        print(f"{name}, with its question marks removed: {raw_f1(list(map(unmarked, held)), model):.1f}")
    print(f"English, mean gain over the best rule: {fmean(gains):.1f} (target 5)")


def curve() -> None:
    """Each English corpus in turn is the new domain, for weights that learned from the other two."""
    corpora, folder = _english(), SCRATCH / "other-domains"
    for name, (pool, held) in corpora.items():
        others = [session for other, (learned, _) in corpora.items() if other != name for session in learned]
        train("fast", others, training=AFRESH).save(folder)
        print(f"{name}, F1 from raw text with no labels: {raw_f1(held, str(folder)):.1f}")
        for size in 10, 30, 100:
            drawn = [random.Random(seed).sample(pool, size) for seed in range(3)]
            adapted, afresh = (
                fmean(raw_f1(held, train("fast", some, training=training)) for some in drawn)
                for training in (Training(options={"start": folder}), AFRESH)
            )
            print(f"{name}, {size} sessions, mean of 3 draws: {adapted:.1f} (from nothing {afresh:.1f})", flush=True)


def speed() -> None:
    source, output = large_corpus(14_000), SCRATCH / "matched.jsonl"
    plain = timed(sys.executable, "-c", PLAIN_PASS, source, output, repeats=3).seconds
    for jobs, options in ("all cores", []), ("one core", ["--jobs", 1]):
        ours = timed(*QADS, "match", source, "-o", output, *options, repeats=2).seconds
        print(f"match, {jobs}: {ours / plain:.1f} times a JSON pass (target at most 15; {ours:.1f} s, {plain:.2f} s)")
    training = timed(*QADS, "train", "fast", DATA / "consultations" / "train-700.json", "-o", SCRATCH / "fast")
    print(f"train fast, 700 sessions: {training.seconds:.0f} s (target under 60)")
    print(f"qads --help: {timed(*QADS, '--help', repeats=5).seconds:.2f} s (target 0.3)")


def _english() -> dict[str, tuple[list[Session], list[Session]]]:
    """For each corpus, sessions to learn from and sessions held out. The dialogues of one STAC game stay together."""
    read = {path.stem: list(read_records(path)) for path in (DATA / "english").iterdir()}

    def parted(sessions: list[Session]) -> tuple[list[Session], list[Session]]:
        held = {session.id: session for session in sessions if zlib.crc32(session.meta["source_id"].encode()) % 4 == 0}
        # Many of Molweni's dialogues are overlapping windows of one chat.
        seen = {text for session in held.values() for text in session.texts if len(text) > 40}
        return [session for session in sessions if session.id not in held and seen.isdisjoint(session.texts)], list(
            held.values()
        )

    return {
        "Molweni": parted(read["molweni-dev"]),
        "STAC": parted(read["stac-train"]),
        "MSDC": (read["msdc-train"], read["msdc-dev"]),
    }


def _calibration_error(predicted: list[Record]) -> float:
    """The gap between the mean score and the share of turns that are right, averaged over ten bands of score."""
    confidence = np.concatenate([session.prediction.scores for session in predicted])
    wrong = [
        np.isin(range(len(session.turns)), differing_turns(session.gold, session.prediction)) for session in predicted
    ]
    gaps = np.bincount((confidence * 9.999).astype(int), confidence - ~np.concatenate(wrong))
    return 100 * np.abs(gaps).sum() / len(confidence)


if __name__ == "__main__":
    for part in chinese, english, curve, speed:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
