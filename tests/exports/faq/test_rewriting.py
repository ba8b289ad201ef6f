import json

import pytest

from qads.dataset import write_records
from tests.baselines.llm.conftest import server  # noqa: F401
from tests.baselines.llm.stand_in import completion
from tests.exports.faq.chats import DELIVERY, PASSWORD, chats


@pytest.fixture
def faq(qads, tmp_path):
    def run(*options, pairs=(DELIVERY, PASSWORD), output="faq.jsonl"):
        write_records(chats(*pairs), tmp_path / "in.jsonl")
        qads("faq", "in.jsonl", "--keep-all", "--model", "llm:tiny", "-o", output, *options)
        lines = (tmp_path / "faq.jsonl").read_text().splitlines() if (tmp_path / "faq.jsonl").exists() else []
        return {entry["sources"][0]["session"]: entry for entry in map(json.loads, lines)}

    return run


def shouting(body):
    asked = json.loads(body["messages"][1]["content"])
    return completion(json.dumps({"question": asked["question"].upper(), "answer": asked["answer"].upper()}))


def test_an_entry_is_rewritten_once_and_keeps_its_original(faq, server, tmp_path):  # noqa: F811
    server.respond = shouting
    entry = faq("--html", "faq.html")["0"]
    assert (entry["question"], entry["rewritten_by"]) == (DELIVERY[0].upper(), "llm:tiny")
    assert tuple(entry["original"].values()) == DELIVERY
    assert f"<li>{DELIVERY[1]}</li>" in (tmp_path / "faq.html").read_text()
    later = faq(pairs=(DELIVERY, PASSWORD, DELIVERY))["0"]
    assert (later["id"], later["count"], len(server.bodies)) == (entry["id"], 2, 2)


@pytest.mark.parametrize("answer", ["It takes 30 days.", "See https://example.com/3", "", None])
def test_a_reply_that_adds_a_fact_or_has_no_answer_is_not_used(faq, server, answer):  # noqa: F811
    server.respond = lambda body: completion(json.dumps({"question": "How long?", "answer": answer}))
    entry = faq(pairs=[DELIVERY])["0"]
    assert entry["answer"] == DELIVERY[1] and "rewritten_by" not in entry
    assert len(server.bodies) == 3


def test_a_dry_run_calls_and_writes_nothing(faq, server):  # noqa: F811
    assert faq("--dry-run") == {} and server.bodies == []
