"""Each way in which servers are known to fail, and what a run does about it."""

import time
from email.utils import formatdate
from pathlib import Path

import pytest

from qads.baselines.llm.server import _seconds
from qads.dataset import write_records
from qads.schemas import Post
from tests.baselines.llm.stand_in import StandIn, by_rule, completion, error

GOOD = '{"labels": {"0": "Q", "1": "Q A0", "2": "A1"}}'
QUOTA = "You exceeded your current quota, please check your plan and billing details."


def for_parcel(number, response):
    return lambda body: response if f"parcel {number} " in body["messages"][1]["content"] else None


@pytest.mark.parametrize(
    ("response", "told"),
    [
        (error(401, "Incorrect API key provided: sk-stand-in-secret"), "check OPENAI_API_KEY"),
        (error(402, "Insufficient Balance"), "unpaid"),
        (error(400, "Access denied", code="Arrearage"), "unpaid"),
        (error(429, QUOTA, type="insufficient_quota", code="credit_balance_exhausted"), "unpaid"),
        (error(404, "model not found"), "has no tiny:1b"),
        (error(429, "Daily limit", {"Retry-After": 86400}), "keeps limiting"),
    ],
)
def test_what_would_fail_every_request_stops_the_run_after_one(server, chats, match, response, told):
    chats(20)
    server.respond = lambda body: response
    printed = match(status=1).output
    assert told in printed and "secret" not in printed
    assert len(server.bodies) == 1 and not Path("out.jsonl").exists()


@pytest.mark.parametrize(
    "response",
    [
        error(429, code="rate_limit_exceeded"),
        error(429, f"{QUOTA} See https://help.aliyun.com/zh/model-studio/error-code", type="insufficient_quota"),
        (502, "<html>Bad gateway</html>", {}),
        (200, "<html>Starting</html>", {}),
        completion("", "insufficient_system_resource"),
        "hang up",
    ],
)
def test_a_transient_error_is_waited_out(server, chats, match, response):
    chats(2)
    server.script = [response] * 3
    assert match().labelled == ["s0", "s1"]
    assert len(server.bodies) == 5


def test_retry_after_is_obeyed(server, chats, match):
    chats(1)
    times = []
    server.respond = lambda body: (
        times.append(time.monotonic()) or (error(429, "", {"Retry-After": 0.3}) if len(times) == 1 else None)
    )
    match()
    assert times[1] - times[0] >= 0.3
    assert 50 < _seconds(formatdate(time.time() + 60, usegmt=True)) <= 60
    assert [_seconds(each) for each in (None, "soon", "nan")] == [None] * 3


@pytest.mark.parametrize(
    ("response", "told", "most_calls"),
    [(error(429, "slow down"), "keeps limiting", 9), ("hang up", "no answer from", 4), (error(500), "in a row", 40)],
)
def test_retries_are_bounded(server, chats, match, response, told, most_calls):
    chats(30)
    server.respond = lambda body: response
    assert told in match(status=1).output
    assert len(server.bodies) == most_calls


@pytest.mark.parametrize("response", ["hang up", (503, "Loading model", {})])
def test_a_server_that_goes_down_in_mid_run_is_waited_for_longer(server, chats, match, response):
    chats(2)
    server.script = [None, *[response] * 8]
    assert match().labelled == ["s0", "s1"]


def test_an_account_that_runs_out_in_mid_run_stops_it_and_keeps_what_was_paid_for(server, chats, match):
    chats(40)
    server.script = [None] * 5
    server.respond = lambda body: error(402, "Insufficient Balance")
    assert "Used 5 requests" in match("--concurrency", 2, status=1).output and len(server.bodies) <= 7
    assert "Expect 35 requests" in match("--dry-run").output


def test_a_model_that_never_gives_a_valid_reply_is_not_paid_for_the_whole_corpus(server, chats, match, monkeypatch):
    monkeypatch.setattr("qads.dataset.parallel.batches._BATCH_RECORDS", 5)
    monkeypatch.setattr("qads.baselines.llm.client._REQUESTS_TO_GIVE_UP", 5)
    chats(20)
    server.respond = lambda body: completion("no")
    assert "none of the first 5 requests" in match("--attempts", 1, status=1).output and len(server.bodies) == 5


@pytest.mark.parametrize(
    "response",
    [
        error(400, "Content Exists Risk"),
        error(400, "Input data may contain inappropriate content.", code="DataInspectionFailed"),
        error(400, code="data_inspection_failed"),
        completion(None, "content_filter"),
        completion(None, refusal="I cannot help with that."),
    ],
)
def test_a_refused_item_is_skipped_counted_and_not_sent_again(server, chats, match, response):
    chats(3)
    server.respond = for_parcel(0, response)
    for _ in range(2):
        result = match()
        assert result.labelled == ["s1", "s2"] and "1 refused" in result.output and len(server.bodies) == 3


@pytest.mark.parametrize("response", [error(400, "maximum context length is 4096 tokens"), error(500, "crashed")])
def test_an_item_that_the_server_cannot_take_costs_only_itself_and_is_tried_in_the_next_run(
    server, chats, match, response
):
    chats(3)
    server.respond = for_parcel(1, response)
    result = match()
    assert result.labelled == ["s0", "s2"] and response[1]["error"]["message"] in result.output
    server.respond = lambda body: None
    assert len(match().labelled) == 3


def test_a_server_that_rejects_everything_is_an_error(server, chats, match):
    chats(2)
    server.respond = lambda body: error(400, "unknown field")
    assert "answered no request (HTTP 400: unknown field)" in match(status=1).output


@pytest.mark.parametrize(
    ("is_wrong", "message", "kept"),
    [
        (lambda body: "temperature" in body, "'temperature' does not support 0 with this model", {"max_tokens": 900}),
        (lambda body: "response_format" in body, "This response_format type is unavailable now", {"temperature": 0}),
        (lambda body: "max_tokens" in body, "Use 'max_completion_tokens' instead", {"max_completion_tokens": 900}),
        (lambda body: "enable_thinking" not in body, "enable_thinking must be false", {"enable_thinking": False}),
    ],
)
def test_a_parameter_that_the_server_rejects_is_changed_once(server, chats, match, is_wrong, message, kept):
    chats(4)
    server.respond = lambda body: error(400, message) if is_wrong(body) else None
    for _ in range(2):
        assert len(match("--param", "max_tokens=900").labelled) == 4
        assert len(server.bodies) == 5 and kept.items() <= server.bodies[-1].items()


@pytest.mark.parametrize(
    "response",
    [
        completion('<think>Is it {"labels": {}}?</think>' + GOOD),
        completion('Is it {"labels": {}}?</think>\n' + GOOD),
        completion(f"Here you are:\n```json\n{GOOD}\n```"),
        completion(GOOD, reasoning_content='{"labels": {}}'),
    ],
)
def test_thinking_and_wrapping_are_left_out(server, chats, match, response):
    chats(1)
    server.script = [response]
    assert match().labelled == ["s0"] and len(server.bodies) == 1


def test_a_draft_in_thinking_that_was_cut_off_is_no_labelling(server, chats, match):
    chats(1)
    server.respond = lambda body: completion(f"<think>Perhaps {GOOD}. But wait", "length")
    assert match().labelled == []


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "it is empty"),
        ("Turn 0 is a question.", "not a valid JSON object"),
        ('{"labels": {"0": "Q"}}', "lacks 2 of the numbers"),
        ('{"labels": {"0": "Q", "1": "O", "2": "A0"}}', "same role"),
        ('{"labels": {"0": "O", "1": "A0", "2": "O"}}', "tagged O, not Q"),
        ('{"labels": {"0": "Q", "1": "A7", "2": "O"}}', "not there"),
    ],
)
def test_a_broken_reply_is_asked_for_again_with_the_reason(server, chats, match, reply, reason):
    chats(1)
    server.script = [completion(reply)]
    assert match().labelled == ["s0"]
    assert reason in server.bodies[1]["messages"][-1]["content"]


def test_only_a_retry_carries_a_schema_and_a_server_that_takes_none_is_asked_without(server, chats, match):
    chats(2)

    def respond(body):
        if body["response_format"]["type"] == "json_schema":
            return error(400, "This response_format type is unavailable now")
        return completion("no") if len(body["messages"]) == 2 else None

    server.respond = respond
    assert match("--concurrency", 1).labelled == ["s0", "s1"]
    formats = [body["response_format"]["type"] for body in server.bodies]
    assert formats == ["json_object", "json_object", "json_schema", "json_object", "json_object"]


def test_what_stays_invalid_is_counted_and_has_no_prediction_not_even_an_earlier_one(server, chats, match, qads):
    chats(2)
    qads("match", "in.jsonl", "-o", "in.jsonl", "--model", "gdn")
    server.respond = for_parcel(1, completion("no"))
    for _ in range(2):
        result = match()
        assert result.labelled == ["s0"] and "1 invalid" in result.output and len(server.bodies) == 4
    server.respond = lambda body: None
    assert len(match("--attempts", 4).labelled) == 2 and len(server.bodies) == 5


def test_segment_counts_a_post_with_no_prediction_apart(server, qads):
    server.respond = lambda body: completion("no") if "bad" in body["messages"][1]["content"] else None
    write_records([Post(id=text, title=text) for text in ("Is it fine?", "Is it bad?")], "in.jsonl")
    result = qads("segment", "in.jsonl", "-o", "out.jsonl", "--model", "llm:tiny:1b")
    assert "Segmented 1 post with llm:tiny:1b. Wrote 1 more with no prediction." in result.stderr


def test_a_higher_limit_on_length_asks_again_only_for_what_was_cut_off(server, chats, match):
    chats(2)
    cut_off = for_parcel(1, completion(GOOD[:20], "length"))
    server.respond = lambda body: cut_off(body) if body["max_tokens"] == 10 else None
    for _ in range(2):
        assert "1 cut off" in match("--param", "max_tokens=10").output and len(server.bodies) == 4
    assert len(match("--param", "max_tokens=500").labelled) == 2 and len(server.bodies) == 5


def test_a_prompt_that_was_silently_truncated_stops_the_run_and_its_reply_is_not_kept(server, chats, match):
    chats(2)
    Path("rules.txt").write_text("A long rule. " * 2000)
    server.respond = lambda body: completion(by_rule(body), prompt_tokens=2048)
    assert "OLLAMA_CONTEXT_LENGTH" in match("--rules", "rules.txt", status=1).output
    assert "Expect 2 requests" in match("--rules", "rules.txt", "--dry-run").output


def test_a_truncated_prompt_among_whole_ones_costs_only_itself(server, chats, match):
    chats(3)
    Path("rules.txt").write_text("A long rule. " * 2000)
    server.respond = for_parcel(1, completion(GOOD, prompt_tokens=2048))
    for _ in range(2):
        result = match("--rules", "rules.txt")
        assert result.labelled == ["s0", "s2"] and "OLLAMA_CONTEXT_LENGTH" in result.output


def test_neither_a_redirect_nor_a_proxy_takes_the_text_elsewhere(server, chats, match, monkeypatch):
    chats(1)
    with StandIn() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        server.script = [(307, "", {"Location": f"{other.url}/chat/completions"})]
        assert "HTTP 307" in match(status=1).output
        other.shutdown()
    assert (len(server.bodies), other.bodies) == (1, [])
