import pytest

from qads.dataset import read_records, write_records
from tests.baselines.llm.stand_in import StandIn
from tests.builders import session


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with StandIn() as stand_in:
        monkeypatch.setenv("OPENAI_BASE_URL", stand_in.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-stand-in-secret")
        monkeypatch.setenv("QADS_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setattr("qads.baselines.llm.server.FIRST_WAIT_SECONDS", 0.001)
        monkeypatch.chdir(tmp_path)
        yield stand_in
        stand_in.shutdown()


@pytest.fixture
def chats():
    """Writes that many sessions to in.jsonl. Their gold is what the stand-in answers."""

    def write(count):
        texts = [[f"When does parcel {n} come?", "On Friday. Which address?", "My office"] for n in range(count)]
        write_records((session("CAC", "Q Q>0 A1", id=f"s{n}", texts=texts[n]) for n in range(count)), "in.jsonl")

    return write


@pytest.fixture
def match(qads):
    """Matches in.jsonl with the stand-in. If that writes records, `.labelled` has the ids with a prediction."""

    def run(*options, status=0):
        result = qads("match", "in.jsonl", "-o", "out.jsonl", "--model", "llm:tiny:1b", *options, status=status)
        if not (status or {"--dry-run", "--write-requests"} & {*options}):
            result.labelled = [record.id for record in read_records("out.jsonl") if record.prediction]
        return result

    return run
