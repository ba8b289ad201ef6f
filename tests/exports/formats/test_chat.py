import json

import datasets
import pytest
from hypothesis import given

from qads.exports.formats.registry import export
from tests.builders import session, sessions


def messages(folder, record, **options):
    tally = export([record], folder / "chat.jsonl", to="chat", **options)
    lines = (folder / "chat.jsonl").read_bytes().splitlines()
    return [(each["role"], each["content"]) for line in lines for each in json.loads(line)["messages"]], +tally.dropped


def test_runs_are_joined_and_the_ends_are_counted(tmp_path):
    record = session(["客服", "Customer", "Customer", "系统", "客服", "Customer"], texts=list("abcdef"))
    record.meta["system"] = "Be brief."
    found, dropped = messages(tmp_path, record)
    assert found == [("system", "Be brief."), ("user", "b\nc"), ("assistant", "e")]
    assert list(dropped.values()) == [1, 1, 1]


@pytest.mark.parametrize(
    ("roles", "options", "user"),
    [("XYXY", {}, "a"), ("DXDX", {}, "b"), ("XPXP", {}, "b"), ("PDPD", {"asker": "D"}, "b")],
)
def test_who_is_the_user(tmp_path, roles, options, user):
    assert messages(tmp_path, session(roles, texts=list("abcd")), **options)[0][0] == ("user", user)


@given(sessions())
def test_messages_alternate_from_user_to_assistant(tmp_path_factory, record):
    found, dropped = messages(tmp_path_factory.mktemp("chat"), record)
    assert [role for role, _ in found] == ["user", "assistant"] * (len(found) // 2)
    assert all(text.strip() for _, text in found)
    assert found or dropped == {"sessions with no reply to the user": 1}


def test_datasets_loads_it(tmp_path):
    export([session("PD", texts=["在吗", "在"])], tmp_path / "chat.jsonl", to="chat")
    [row] = datasets.Dataset.from_json(str(tmp_path / "chat.jsonl"), cache_dir=tmp_path / "cache")
    assert row["messages"] == [{"role": "user", "content": "在吗"}, {"role": "assistant", "content": "在"}]


def test_a_chats_system_message_is_its_prompt_and_a_tables_column_is_not(qads):
    table = "session,role,text,system\n1,customer,Why?,Windows 11\n1,agent,Because,Windows 11\n"
    records = qads("import", "-", "--from", "csv", input=table).stdout
    assert "Windows 11" in records and "Windows 11" not in qads("export", "-", "--to", "chat", input=records).stdout
    chat = {"messages": [{"role": role, "content": "Hi"} for role in ("system", "user", "assistant")]}
    assert json.loads(qads("export", "-", "--to", "chat", "--no-id", input=json.dumps(chat)).stdout) == chat
