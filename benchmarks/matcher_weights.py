"""Trains the bundled matchers again: `python -m benchmarks.matcher_weights`."""

from collections.abc import Iterable

from benchmarks.harness import DATA, consultations
from qads.baselines import Training, train
from qads.baselines.model import BUNDLED
from qads.dataset import read_records
from qads.schemas import Session


def unmarked(session: Session) -> Session:
    turns = [turn.model_copy(update={"text": turn.text.replace("?", "")}) for turn in session.turns]
    return session.model_copy(update={"turns": turns})


def some_unmarked(sessions: Iterable[Session]) -> list[Session]:
    """Every fourth session without question marks: the English corpora nearly always have them, and chats don't."""
    return [session if i % 4 else unmarked(session) for i, session in enumerate(sessions)]


def main() -> None:
    chinese, english = consultations("train-700"), some_unmarked(read_records(DATA / "english"))
    train("distance", chinese).save(BUNDLED / "distance")
    train("fast", chinese + english, training=Training(options={"start": "none"})).save(BUNDLED / "fast")


if __name__ == "__main__":
    main()
