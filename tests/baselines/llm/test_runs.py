"""The cache, the cap, previews and batch files, and each command that takes a language model."""

import json
import re
import signal
import threading
from pathlib import Path

import pytest

from qads.baselines import LlmClient, LlmLabeller, load_model, predict
from qads.dataset import read_records, write_records
from qads.schemas import Labelling, Post, meta
from tests.baselines.llm.stand_in import by_rule, completion, error
from tests.builders import labelling
from tests.running import QADS, started, wait_for


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_replies(requests, path, respond):
    with Path(path).open("w") as file:
        for request in reversed(read_lines(requests)):
            status, body, _ = respond(request["body"]) or completion(by_rule(request["body"]))
            line = {"custom_id": request["custom_id"], "response": {"status_code": status, "body": body}, "error": None}
            print(json.dumps(line), file=file)


def test_labels_are_marked_as_a_models_and_a_second_run_calls_nothing(server, chats, match, tmp_path):
    chats(3)
    printed = match("--jobs", 2).output
    assert "Used 3 requests, 300 tokens in (192 cached by the server) and 30 out." in printed
    assert f"goes to 127.0.0.1:{server.server_port}, on this machine" in printed and "Warning" not in printed
    for record in read_records("out.jsonl"):
        assert (record.prediction.links, record.prediction.also_answers) == ([(2, 1)], [(1, 0)])
        assert record.prediction.by == "llm:tiny:1b" and meta.MODEL_LABELLED.get(record.prediction)
    first = Path("out.jsonl").read_bytes()
    assert "Used 0 requests" in match().output
    assert len(server.bodies) == 3 and Path("out.jsonl").read_bytes() == first
    assert server.keys == {"Bearer sk-stand-in-secret"} and server.bodies[0]["model"] == "tiny:1b"
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_killed_run_goes_on_where_it_was(server, chats, match):
    chats(6)
    killed = threading.Event()
    server.respond = lambda body: None if len(server.bodies) < 4 else killed.wait(120) and None
    with started(*QADS, "match", "in.jsonl", "--model", "llm:tiny:1b", "--concurrency", 1):
        wait_for(lambda: len(server.bodies) == 4)
    killed.set()
    result = match()
    assert len(result.labelled) == 6 and "Used 3 requests" in result.output


def test_an_interrupted_run_waits_for_what_will_be_billed_until_it_is_interrupted_again(server, chats):
    chats(1)
    ended = threading.Event()
    server.respond = lambda body: ended.wait(120) and None
    with started(*QADS, "match", "in.jsonl", "--model", "llm:tiny:1b") as process:
        wait_for(lambda: server.bodies)
        process.send_signal(signal.SIGTERM)
        assert any(b"Waiting to cache" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
    ended.set()


def test_requests_run_at_once_after_the_first(server, chats, match):
    chats(9)
    together = threading.Barrier(4, timeout=30)
    server.respond = lambda body: None if len(server.bodies) == 1 or together.wait() >= 0 else "hang up"
    assert len(match("--concurrency", 4).labelled) == 9 and not together.broken


def test_the_cap_stops_a_run_before_it_is_passed_and_loses_nothing(server, chats, match):
    chats(30)
    printed = match("--max-tokens", 1500, status=1).output
    assert "cap of 1,500 tokens" in printed and "Used 13 requests" in printed and len(server.bodies) == 13
    assert len(match().labelled) == 30 and len(server.bodies) == 30


def test_a_dry_run_counts_what_is_not_cached_and_writes_nothing(server, chats, match):
    chats(2)
    match()
    Path("out.jsonl").unlink()
    chats(5)
    assert re.search(r"Expect 3 requests, about 1,\d+ tokens in \(1,\d+ that a server can", match("--dry-run").output)
    assert len(server.bodies) == 2 and not Path("out.jsonl").exists()


def test_another_host_is_named_and_uncleaned_records_are_warned_of(chats, match, qads, monkeypatch):
    chats(1)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://me:password@llm.invalid/v1")
    monkeypatch.setattr("qads.baselines.llm.client.Sender", None)
    printed = match("--dry-run").output
    assert "would go to llm.invalid." in printed and "never cleaned" in printed and "password" not in printed
    write_records([meta.CLEANING.added_to(record, {}) for record in read_records("in.jsonl")], "in.jsonl")
    assert "never cleaned" not in match("--dry-run").output


def test_batch_files_go_round_until_every_reply_is_valid(server, chats, match):
    chats(4)
    assert "4 requests" in match("--write-requests", "requests.jsonl").output
    request = read_lines("requests.jsonl")[0]
    assert (request["method"], request["url"], request["body"]["model"]) == ("POST", "/v1/chat/completions", "tiny:1b")
    faults = iter([completion("no"), error(500), error(400, "Content Exists Risk"), None])
    write_replies("requests.jsonl", "replies.jsonl", lambda body: next(faults))
    result = match("--read-replies", "replies.jsonl")
    assert result.labelled == ["s0"] and "1 refused, 1 failed, 1 invalid" in result.output
    match("--write-requests", "requests.jsonl")
    assert [len(request["body"]["messages"]) for request in read_lines("requests.jsonl")] == [2, 4]
    write_replies("requests.jsonl", "replies.jsonl", lambda body: None)
    assert match("--read-replies", "replies.jsonl").labelled == ["s0", "s2", "s3"]
    assert "this is a request" in match("--read-replies", "requests.jsonl", status=1).output
    assert "the same options" in match("--read-replies", "replies.jsonl", "--param", "seed=1", status=1).output
    assert server.bodies == []


def test_a_batch_file_past_openais_limit_is_warned_of(chats, match, monkeypatch):
    monkeypatch.setattr("qads.baselines.llm.batch_files.MAX_REQUESTS", 2)
    for count in 2, 3:
        chats(count)
        assert ("split it" in match("--write-requests", "requests.jsonl").output) == (count > 2)


def test_evaluate_counts_a_missing_labelling_as_wrong_and_warns_of_examples(server, chats, qads):
    chats(4)
    command = ["evaluate", "in.jsonl", "--model", "llm:tiny,gdn", "--examples", "in.jsonl", "--max-examples", 1]
    assert "Expect 8 requests" in qads(*command, "--dry-run").output and not server.bodies
    server.respond = lambda body: completion("no") if "parcel 3" in body["messages"][1]["content"] else None
    report = qads(*command, "--json").json
    ours = [result for result in report["results"] if result["model"] == "llm:tiny"]
    assert [(result["recall_all"], result["unlabelled"]) for result in ours] == [(0.75, 1)] * 2
    assert "llm:tiny learned from 1 of these 4" in report["warnings"][0]


def test_segment(qads):
    [post] = map(
        json.loads, qads("segment", "--text", "I am two. May I eat nuts?", "--model", "llm:tiny").stdout.splitlines()
    )
    assert [(segment["question"], segment["context"]) for segment in post["segments"]] == [(1, [0])]
    write_records([Post(id="p", description="Is it far? I walk."), Post(id="empty")], "in.jsonl")
    assert "Expect 1 request," in qads("segment", "in.jsonl", "--model", "llm:tiny", "--dry-run").output
    qads("segment", "in.jsonl", "--model", "llm:tiny", "-o", "out.jsonl")
    assert [len(post.segments) for post in read_records("out.jsonl")] == [1, 0]


def test_gold_tags_must_be_kept(server):
    post = Post(id="p", clauses=["I walk.", "Is it far?"], gold=Labelling(tags=["C", "Q"]))
    server.script = [completion('{"labels": {"0": "O", "1": "Q"}}')]
    with LlmClient() as client:
        [labelled] = predict(post, LlmLabeller("tiny", client=client), use_gold=True)
    assert labelled.prediction.links == [(0, 1)] and (client.usage.requests, client.usage.retries) == (2, 1)


def test_a_larger_sample_holds_the_smaller_one_and_pays_only_for_the_rest(server, chats, match):
    chats(30)
    few, more = (set(match("--sample", count).labelled) for count in (3, 8))
    assert few < more and (len(few), len(more), len(server.bodies)) == (3, 8, 8)
    assert set(match("--sample", 8, "--seed", 1).labelled) != more


def test_the_loop_from_a_models_labels_through_peoples_check_to_a_trained_matcher(chats, match, qads):
    chats(12)
    write_records([record.model_copy(update={"gold": None}) for record in read_records("in.jsonl")], "in.jsonl")
    match("--sample", 10)
    assert "--from-predictions" in qads("train", "fast", "out.jsonl", "-o", "model", status=1).output
    checked = list(read_records("out.jsonl"))
    for record in checked[:2]:
        record.annotations = [labelling("Q Q>0 O", name) for name in ("li", "wu")]
    write_records(checked, "checked.jsonl")
    agreement = qads("kappa", "checked.jsonl", "--json").json
    assert agreement["tags"]["fleiss"] == 1 and agreement["by_model"]["llm:tiny:1b"]["tags"]["fleiss"] < 1
    qads("adjudicate", "checked.jsonl", "-o", "labelled.jsonl")
    qads("train", "fast", "labelled.jsonl", "-o", "model", "--from-predictions", "--set", "start=none")
    assert load_model("model").model_labelled == {"llm:tiny:1b": 8}
    assert {tuple(record.prediction.links) for record in predict("in.jsonl", "model")} == {((2, 1),)}


@pytest.mark.parametrize(
    ("options", "environment", "told"),
    [
        (["--model", "fast", "--dry-run"], {}, "--dry-run is for a language model"),
        (["--model", "llm:"], {}, "needs the name"),
        (["--param", "stream=true"], {}, "cannot be changed"),
        ([], {"OPENAI_BASE_URL": "localhost:11434"}, "not an address"),
        ([], {"OPENAI_API_KEY": "sk-one\nsk-two"}, "copy it again"),
    ],
)
def test_wrong_settings_are_told_before_any_call(server, chats, match, monkeypatch, options, environment, told):
    chats(1)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert told in match(*options, status=2).output and not server.bodies
