import pytest

from qads.dataset import read_records, write_records
from tests.baselines.llm.stand_in import StandIn, completion
from tests.builders import session


@pytest.fixture
def llm(monkeypatch, tmp_path):
    with StandIn() as stand_in:
        monkeypatch.setenv("OPENAI_BASE_URL", stand_in.url)
        monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
        monkeypatch.setenv("QADS_CACHE_DIR", str(tmp_path / "cache"))
        yield stand_in
        stand_in.shutdown()


def test_a_language_model_suggests_for_the_sample_alone(qads, server, people, project, llm, tmp_path):
    texts = [[f"When does parcel {n} come?", "On Friday. Which address?", "My office"] for n in range(9)]
    write_records([session("CAC", id=f"s{n}", texts=texts[n]) for n in range(9)], corpus := tmp_path / "in.jsonl")
    (rules := tmp_path / "rules.txt").write_text("An order number is an answer.")
    command = "annotate", "push", corpus, "--project", project, "--suggest", "llm:tiny", "--rules", rules, "--sample", 3
    assert "Expect 3 requests" in qads(*command, "--dry-run").stderr
    assert "no confidence" in qads(*command, "--select", "uncertain", status=2).stderr
    assert not llm.bodies and project not in people[0].projects()

    llm.script.append(completion("no labels"))
    pushed = qads(*command, "--attempts", 1, "--concurrency", 1)
    assert "2 are pre-filled" in pushed.stderr and "Used 3 requests" in pushed.stderr
    assert len(llm.bodies) == 3 and "An order number is an answer." in str(llm.bodies[0])
    people[0].save(people[0].next(pushed.stdout), skip=True)
    task = people[0].next(pushed.stdout)
    assert task["suggestion"] == {"0": "Q", "1": "Q A0", "2": "A1"}
    people[0].save(task, "Q Q>0 A1", saw_suggestion=True)
    qads("annotate", "pull", "--project", project, "--into", corpus)
    [given] = (given for record in read_records(corpus) for given in record.annotations)
    assert (given.also_answers, given.meta["suggestion"]) == ([(1, 0)], "llm:tiny")
