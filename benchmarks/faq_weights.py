"""Train the usability model of `qads faq`, and score it in cross-validation by session."""

import csv
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.harness import DATA
from qads.dataset import read_records
from qads.exports.faq.questions import Question, questions_in
from qads.exports.faq.sides import asker_roles
from qads.exports.faq.stock_phrases import learn_trimmer
from qads.exports.faq.usability import BUNDLED, Usability
from qads.schemas import meta

LABELS = Path(__file__).with_name("faq_labels")
CORPORA = (
    "zh-shop-csds",
    "zh-shop-jddc",
    "zh-clinic-dialmed",
    "en-support-ibm",
    "en-booking-star",
    "en-community-gitter",
)


def labelled_pairs() -> list[tuple[str, Question, str]]:
    """Each model-labelled pair with its corpus and label: those of the corpora, ours on them, and invented ones."""
    with (LABELS / "labels.csv").open(encoding="utf-8") as file:
        ours = {(row["session"], int(row["turn"])): row["label"] for row in csv.DictReader(file)}
    pairs = []
    for corpus in CORPORA:
        records = read_records(DATA / "service" / f"{corpus}.jsonl")
        sample = [(session, session.gold, asker_roles(session, session.gold)) for session in records]
        trimmer = learn_trimmer(sample)
        for session, gold, askers in sample:
            theirs = meta.FAQ.get(gold) or {}
            for question in questions_in(session, gold, askers, trimmer):
                label = theirs.get(str(question.turn)) or ours.get((session.id, question.turn))
                if label and question.answers:
                    pairs.append((corpus, question, label))
    with (LABELS / "invented.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            question = Question(row["question"], 0, row["question"], (row["answer"],), (1,), "", 0)
            pairs.append(("invented", question, row["label"]))
    return pairs


def fitted(pairs: list[tuple[str, Question, str]]) -> Usability:
    return Usability.fit([question for _, question, _ in pairs], [label for *_, label in pairs])


def main() -> None:
    from qads.exports.faq.build import MIN_USABILITY

    pairs = labelled_pairs()
    for train, test in GroupKFold(5).split(pairs, groups=[question.session for _, question, _ in pairs]):
        fitted([pairs[row] for row in train]).score([pairs[row][1] for row in test])
    for corpus in *CORPORA, "invented":
        scores, labels = map(np.array, zip(*((pair[1].usability, pair[2]) for pair in pairs if pair[0] == corpus)))
        keep, kept = labels == "keep", scores >= MIN_USABILITY
        print(f"{corpus}: {len(keep)} pairs, {keep.sum()} keep", end="; ")
        if keep.any():
            print(f"AUC {roc_auc_score(keep, scores):.2f}; top 50: {keep[np.argsort(-scores)[:50]].sum()}", end="; ")
        print(f"kept {(kept & keep).sum()} keep and {(kept & (labels == 'drop')).sum()} drop of {kept.sum()}")
    fitted(pairs).save(BUNDLED)


if __name__ == "__main__":
    main()
