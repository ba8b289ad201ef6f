"""The matcher `fast` against its targets: `python -m benchmarks.matching [chinese] [english] [unseen] [curve] [speed]`.

`speed` compares with another version of qads, if `QADS_BASELINE` names a folder that holds its `qads`.
"""

import os
import random
import sys
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.harness import QADS, SCRATCH, large_corpus, timed
from benchmarks.matcher_weights import AFRESH, CHINESE, ENGLISH, FILES, FOLDS, corpora, corpus, trained
from qads.baselines import Model, Training, load_model, predict, train
from qads.dataset import write_records
from qads.dataset.metrics.scores import differing_turns
from qads.schemas import Session, meta

RULES = ["gd1", "gdn", "gd1j", "gdnj", "distance"]
TARGETS = {"csds": 76, "jddc": 87, "tweetsumm": 72, "gitter, left out": 58}
LEFT_OUT = [["csds", "jddc"], ["dialmed"], ["ibm"], ["star"], ["gitter"]]
PLAIN_PASS = """
import json, sys
with open(sys.argv[1], encoding="utf-8") as lines, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in lines:
        out.write(json.dumps(json.loads(line), ensure_ascii=False) + "\\n")
"""


class Predicted(NamedTuple):
    raw: list[Session]
    given: list[Session]  # With gold questions.


def f1(predicted: Iterable[Session], of=lambda labelling: labelling.all_links) -> float:
    sets = [(set(of(session.gold) or ()), set(of(session.prediction) or ())) for session in predicted]
    return (
        200 * sum(len(gold & ours) for gold, ours in sets) / max(1, sum(len(gold) + len(ours) for gold, ours in sets))
    )


def links_f1(predicted: Iterable[Session]) -> float:
    """The paper's F1, which leaves out the links of turns that also ask."""
    return f1(predicted, lambda labelling: labelling.links)


def chinese() -> None:
    found = _cross_validated(CHINESE)
    _report_consultations("consultations, 5-fold (targets 78.9 and 83.1)", found.pop("consultations"))
    _report_consultations("consultations, dev", _predicted(corpus("consultations-dev"), load_model("fast")))
    for name, predicted in found.items():
        _report(name, predicted)


def english() -> None:
    for name in "tweetsumm", "msdc-dev":
        _report(name, _predicted(corpus(name), load_model("fast")))
    _report("tweetsumm, the half that chose no setting", _predicted(corpus("tweetsumm")[1::2], load_model("fast")))
    # Molweni's dialogues are overlapping windows of one chat, so its folds would share text.
    for name, predicted in _cross_validated(ENGLISH).items():
        if name not in ("molweni", "msdc"):
            _report(name, predicted)


def unseen() -> None:
    """Each corpus for weights that were trained without it. The target is 3 points over the best rule."""
    for names in LEFT_OUT:
        for name in names:
            _report(f"{name}, left out", _predicted(corpus(name), _trained_without(*names)))


def curve() -> None:
    """What fine-tuning on a model's labels gains in an unseen domain, as agreement with that labeller."""
    for name, left_out in ("jddc", ["csds", "jddc"]), ("ibm", ["ibm"]):
        folder = SCRATCH / f"without-{name}"
        _trained_without(*left_out).save(folder)
        shuffled = random.Random(0).sample(corpus(name), len(corpus(name)))
        pool, held = shuffled[:700], shuffled[700:]
        print(f"{name}, {len(held)} held-out chats, no labels: F1 {f1(predict(held, folder)):.1f}")
        for size in 100, 300, 700:
            tuned, afresh = (
                f1(predict(held, train("fast", pool[:size], training=training)))
                for training in (Training(options={"start": folder}), AFRESH)
            )
            print(f"  {size} model-labelled chats: F1 {tuned:.1f} (from nothing {afresh:.1f})", flush=True)


def speed() -> None:
    output, tickets = SCRATCH / "matched.jsonl", SCRATCH / "tickets.jsonl"
    real = corpora(["tweetsumm", "gitter", "star"])
    write_records(
        (real[i % len(real)].model_copy(update={"id": f"s{i}", "gold": None}) for i in range(14_000)), tickets
    )
    for name, source in ("Chinese", large_corpus(14_000)), ("English", tickets):
        plain = timed(sys.executable, "-c", PLAIN_PASS, source, output, repeats=3).seconds
        for jobs, options in ("all cores", []), ("one core", ["--jobs", 1]):
            command = [*QADS, "match", source, "-o", output, *options]
            ours = timed(*command, repeats=2)
            print(f"match, {name}, {jobs}: {ours.seconds:.1f} s, {ours.seconds / plain:.1f} times a JSON pass")
            if baseline := os.environ.get("QADS_BASELINE"):
                theirs = timed("env", "-C", SCRATCH, f"PYTHONPATH={baseline}", *command, repeats=2)
                print(
                    f"  the baseline takes {theirs.seconds / ours.seconds:.2f} times as long (target at least 1), "
                    f"and {theirs.cpu_seconds / ours.cpu_seconds:.2f} times the CPU time"
                )
    write_records(corpus("consultations-dev"), tickets)
    print(f"train fast, 100 sessions: {timed(*QADS, 'train', 'fast', tickets, '-o', SCRATCH / 'fast').seconds:.0f} s")
    print(f"qads --help: {timed(*QADS, '--help', repeats=5).seconds:.2f} s (target 0.3)")


@cache
def _trained_without(*left_out: str) -> Model:
    return trained(CHINESE if left_out[0] in CHINESE else ENGLISH, without=left_out)


def _predicted(sessions: list[Session], model: Model) -> Predicted:
    return Predicted(list(predict(sessions, model)), list(predict(sessions, model, use_gold=True)))


def _cross_validated(names: list[str]) -> dict[str, Predicted]:
    found = {name: Predicted([], []) for name in names if name in FILES}
    for fold in range(FOLDS):
        model = trained(names, fold=fold)
        for name in found:
            for so_far, more in zip(found[name], _predicted(corpus(name)[fold::FOLDS], model)):
                so_far += more
    return found


def _report(name: str, predicted: Predicted) -> None:
    raw, target = predicted.raw, f" (target {TARGETS[name]})" if name in TARGETS else ""
    best, rule = max((f1(predict(raw, rule)), rule) for rule in RULES)
    print(
        f"{name}: F1 on all links {f1(raw):.1f}{target}, with gold questions {f1(predicted.given):.1f}, "
        f"best rule {best:.1f} ({rule}); F1 of also_answers {f1(raw, lambda labelling: labelling.also_answers):.0f}, "
        f"problems {f1(raw, meta.PROBLEMS.get):.0f}, rituals {f1(raw, meta.RITUALS.get):.0f}; "
        f"calibration error {_calibration_error(raw):.1f}",
        flush=True,
    )


def _report_consultations(name: str, predicted: Predicted) -> None:
    raw, given = predicted
    far = [link in s.prediction.links for s in given for link in s.gold.links if link[0] - link[1] >= 5]
    tags = [(gold == "Q") == (ours == "Q") for s in raw for gold, ours in zip(s.gold.tags, s.prediction.tags)]
    print(
        f"{name}: F1 {links_f1(raw):.1f}, with gold questions {links_f1(given):.1f}, recall at distance 5+ "
        f"{100 * np.mean(far):.1f}, question accuracy {100 * np.mean(tags):.1f}, "
        f"calibration error {_calibration_error(raw):.1f}",
        flush=True,
    )


def _calibration_error(predicted: list[Session]) -> float:
    """The gap between the mean score and the share of turns that are right, averaged over ten bands of score."""
    confidence = np.concatenate([session.prediction.scores for session in predicted])
    wrong = [np.isin(range(len(s.turns)), differing_turns(s.gold, s.prediction)) for s in predicted]
    gaps = np.bincount((confidence * 9.999).astype(int), confidence - ~np.concatenate(wrong))
    return 100 * np.abs(gaps).sum() / len(confidence)


if __name__ == "__main__":
    for part in chinese, english, unseen, curve, speed:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
