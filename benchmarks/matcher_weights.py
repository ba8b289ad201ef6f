"""Trains the bundled matchers again: `python -m benchmarks.matcher_weights`."""

from functools import cache

from benchmarks.harness import DATA, ROOT
from qads.baselines import Training, train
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


@cache
def corpus(name: str) -> list[Session]:
    return list(read_records(DATA / FILES[name] if name in FILES else WRITTEN / f"{name}.jsonl"))


def corpora(names: list[str]) -> list[Session]:
    return [session for name in names for session in corpus(name)]


def main() -> None:
    train("distance", corpus("consultations")).save(BUNDLED / "distance")
    train("fast", corpora(CHINESE + ENGLISH), training=AFRESH).save(BUNDLED / "fast")


if __name__ == "__main__":
    main()
