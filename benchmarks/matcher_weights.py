"""Trains the bundled matchers again: `python -m benchmarks.matcher_weights`."""

from benchmarks.harness import DATA, consultations
from qads.baselines import Training, train
from qads.baselines.model import BUNDLED
from qads.dataset import read_records


def main() -> None:
    chinese, english = consultations("train-700"), list(read_records(DATA / "english"))
    train("distance", chinese).save(BUNDLED / "distance")
    train("fast", chinese + english, training=Training(options={"start": "none"})).save(BUNDLED / "fast")


if __name__ == "__main__":
    main()
