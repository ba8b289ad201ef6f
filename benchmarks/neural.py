"""The neural matchers on the consultations, beside the paper's scores and their targets.

    python -m benchmarks.neural [KIND ...] [--models DIR]   train those that DIR lacks, and score them on dev-100
    python -m benchmarks.neural --epoch                     time one epoch of hdm

Training all ten takes about two hours. Dev-100 has no part in it: a tenth of train-700 is held out.
"""

import argparse
import copy
import csv
import json
import logging
import time
from pathlib import Path

import torch

from benchmarks.harness import DATA, SCRATCH, consultations
from qads.baselines import Training, load_model, train
from qads.baselines.evaluation import evaluate
from qads.baselines.matchers.neural.jia2020.vectors import train_vectors
from qads.schemas import Session, Turn

PAPER = {
    "hdm": 77.43,
    "hty": 75.90,
    "nm": 75.81,
    "id": 75.46,
    "dis": 74.70,
    "qh": 74.56,
    "ah": 73.84,
    "rpn": 70.46,
    "mlstm": 7.84,
}
# The caps under which the figures in docs/neural.md were taken; the other variants had 4.
EPOCHS = {"hdm": 6, "rpn": 30}


def unlabelled() -> list[Session]:
    with (DATA / "raw/medical-questions.gb18030.csv").open(encoding="gb18030", newline="") as file:
        dialogues = [[row["title"], row["ask"], row["answer"]] for row in csv.DictReader(file)]
    for windows in json.loads((DATA / "raw/chunyu-windows.json").read_bytes()):
        dialogues.append([window["utterances"][-1].partition(":")[2] for window in windows])
    return [Session(id=f"u{n}", turns=[Turn(role="any", text=t) for t in texts]) for n, texts in enumerate(dialogues)]


def vectors(models: Path) -> str:
    if not (models / "vectors").exists():
        train_vectors(consultations("train-700") + unlabelled(), models / "vectors")
    return str(models / "vectors")


def trained(kind: str, models: Path) -> Path:
    if not (models / kind).exists():
        options = {"vectors": vectors(models), "epochs": EPOCHS.get(kind, 4)} if kind in PAPER else {}
        training = Training(checkpoints=models / "checkpoints" / kind, options=options)
        start, start_cpu = time.perf_counter(), time.process_time()
        train(kind, consultations("train-700"), training=training).save(models / kind)
        target = " (target: under 90 minutes on two cores)" if kind == "encoder" else ""
        minutes, cpu_minutes = (time.perf_counter() - start) / 60, (time.process_time() - start_cpu) / 60
        print(f"{kind}: trained in {minutes:.1f} minutes{target}, {cpu_minutes:.1f} of CPU", flush=True)
    return models / kind


def without_fast(encoder):
    """The same network on its own. The two then encode each session once between them, instead of four times."""
    forward_once, encodings = encoder.network.forward, {}

    def forward(dialogue):
        if (key := dialogue.digest()) not in encodings:
            encodings[key] = forward_once(dialogue)
        return encodings[key]

    encoder.network.forward = forward
    alone = copy.copy(encoder)
    alone._ensemble, alone.name = None, "encoder alone"
    return alone


def score(kinds: list[str], models: Path) -> None:
    chosen = [load_model(trained(kind, models)) for kind in kinds]
    if "encoder" in kinds:
        chosen.append(without_fast(chosen[kinds.index("encoder")]))
    results = evaluate(consultations("dev-100"), ["fast", "distance", *chosen]).results
    for result in results:
        scores = {name: 100 * (value or 0) for name, value in result.scores.items()}
        low, high = (100 * end for end in result.intervals["f1"] or (0, 0))
        print(
            f"{result.model:14}{result.questions:9} P {scores['precision']:5.2f}  R {scores['recall']:5.2f}",
            f" F1 {scores['f1']:5.2f} [{low:.1f}, {high:.1f}]  by distance",
            *(f"{value:.1f}" for name, value in scores.items() if name.startswith("recall_at")),
            f" questions {scores['question_accuracy']:.2f}" if result.questions != "gold" else "",
            f" turns to change {scores['changes'] / 100:.2f}",
            f" paper, on test: {PAPER[result.model]}" if result.model in PAPER and result.questions == "gold" else "",
            f" against fast: {result.comparison}" if result.model.startswith("encoder") else "",
        )
    f1 = {(result.model, result.questions): 100 * (result.scores["f1"] or 0) for result in results}
    if "hdm" in kinds:
        print(f"hdm: {f1['hdm', 'gold']:.2f} (target: 74, and over distance's {f1['distance', 'gold']:.2f})")
    for questions, target in [("gold", 1), ("detected", 2)] if "encoder" in kinds else []:
        gain = f1["encoder", questions] - f1["fast", questions]
        print(f"encoder over fast, {questions} questions: {gain:+.2f} (target: +{target})")


def time_epoch(models: Path) -> None:
    """On all 700 sessions, counting the cutting into words and the loss on dev-100."""
    training = Training(options={"vectors": vectors(models), "epochs": 1})
    records, dev, start = consultations("train-700"), consultations("dev-100"), time.perf_counter()
    train("hdm", records, dev=dev, training=training)
    seconds = time.perf_counter() - start
    print(f"an epoch of hdm: {seconds:.0f} s on {torch.get_num_threads()} threads (target: under 240 on two)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=[*PAPER, "encoder"])
    parser.add_argument("--models", type=Path, default=SCRATCH / "neural")
    parser.add_argument("--epoch", action="store_true")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("qads.baselines.matchers.neural").setLevel(logging.INFO)
    if arguments.epoch:
        time_epoch(arguments.models)
    else:
        score(arguments.kinds, arguments.models)


if __name__ == "__main__":
    main()
