"""Trains the bundled matchers again: `python -m benchmarks.matcher_weights`."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from benchmarks.harness import DATA, ROOT, SCRATCH
from qads.baselines import Model, Training, train
from qads.baselines.model import BUNDLED
from qads.dataset import read_records
from qads.schemas import Session

FILES = {
    "consultations": "consultations/train-700.json",
    "consultations-dev": "consultations/dev-100.json",
    "csds": "service/zh-shop-csds.jsonl",
    "jddc": "service/zh-shop-jddc.jsonl",
    "dialmed": "service/zh-clinic-dialmed.jsonl",
    "ibm": "service/en-support-ibm.jsonl",
    "tweetsumm": "service/en-support-tweetsumm.jsonl",
    "gitter": "service/en-community-gitter.jsonl",
    "star": "service/en-booking-star.jsonl",
    "primock": "service/en-clinic-primock.jsonl",
    "molweni": "english/molweni-dev.json",
    "msdc": "english/msdc-train.json",
    "msdc-dev": "english/msdc-dev.json",
}
# Written and labelled by a language model, for kinds of chat that no corpus above has. They are never scored.
WRITTEN = ROOT / "benchmarks" / "data"
CHINESE = ["consultations", "csds", "jddc", "dialmed", "written-zh-calls"]
# Neither tweetsumm nor STAC, which are for non-commercial use only.
ENGLISH = ["ibm", "gitter", "star", "primock", "molweni", "msdc", "written-en-support", "written-en-community"]
AFRESH = Training(options={"start": "none"})
FOLDS = 5


@cache
def corpus(name: str) -> list[Session]:
    return list(read_records(DATA / FILES[name] if name in FILES else WRITTEN / f"{name}.jsonl"))


def corpora(names: list[str]) -> list[Session]:
    return [session for name in names for session in corpus(name)]


def trained(names: list[str], *, without: Collection[str] = (), fold: int | None = None) -> Model:
    """Weights for CHINESE or ENGLISH, trained as the bundled ones are, but without some corpora or without a fold."""
    sessions = [
        session
        for name in names
        for i, session in enumerate(corpus(name))
        if name not in without and (i % FOLDS != fold or name not in FILES)
    ]
    training = AFRESH if names is CHINESE else Training(options={"start": _chinese_weights()})
    return train("fast", sessions, training=training)


@cache
def _chinese_weights() -> Path:
    """The English networks start from these."""
    trained(CHINESE).save(SCRATCH / "chinese")
    return SCRATCH / "chinese"


def main() -> None:
    train("distance", corpus("consultations")).save(BUNDLED / "distance")
    trained(ENGLISH).save(BUNDLED / "fast")


if __name__ == "__main__":
    main()
