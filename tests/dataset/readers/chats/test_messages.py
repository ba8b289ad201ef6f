import json

import pytest

from qads.schemas.errors import DataError

SPOKEN = [("user", "a"), ("agent", "b")]
MESSAGES = [{"speaker": role, "utterance": text} for role, text in SPOKEN]


@pytest.mark.parametrize(
    "value",
    [
        [{"turns": MESSAGES}],
        [{"DialogueID": 1, "Dialogue": MESSAGES, "QA": [{"QueSumm": "x"}]}],
        [{"dialogue": 1, "information": [{"role": role, "sentence": text} for role, text in SPOKEN]}],
        {"t1": {"article": "x", "content": [{"agent": role, "message": text} for role, text in SPOKEN]}},
        {"train": [{"dialog": MESSAGES}], "version": "1"},
        {"conversations": [{"id": 1, "messages": MESSAGES}]},
        {"1": MESSAGES},
        [{"id": 1, "log": [list(pair) for pair in SPOKEN]}],
        [[list(pair) for pair in SPOKEN]],
        [{"messages": [{"author": {"role": role, "name": "x"}, "body": text} for role, text in SPOKEN]}],
        {"train": [{"convo_id": 1, "original": [["user", "a"], ["action", "x"], ["agent", "b"]]}], "dev": []},
        [{"messages": [MESSAGES[0], {"speaker": "agent", "text": "VIP", "private": True}, MESSAGES[1]]}],
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_the_shapes_of_corpora_need_no_option(chats, caplog, value, name):
    assert (chats(value, name).spoken, caplog.messages) == ([SPOKEN], [])


def test_chats_by_their_ids(chats):
    assert [session.id for session in chats({"7": MESSAGES, "8": MESSAGES}, "a.json")] == ["7", "8"]
    with pytest.raises(DataError, match="item 3"):
        chats({"7": {"dialogue": MESSAGES}, "8": {"dialogue": MESSAGES}, "9": {"dialogue": None}}, "a.json")
    wizard = {"goal": {"taxi": {}}, "log": [{"text": "a", "metadata": {}}, {"text": "b", "metadata": {"taxi": {}}}]}
    (session,) = chats({"SNG1.json": wizard}, "data.json")
    assert (session.id, session.roles) == ("SNG1.json", ["user", "system"])


def test_system_is_a_prompt_unless_it_is_the_side_that_answers(chats):
    def roles(*names):
        return chats({"messages": [{"role": name, "content": "x"} for name in names]}, "a.json")[0].roles

    assert roles("system", "user", "system", "assistant") == ["user", "assistant"]
    assert roles("user", "system", "user", "system") == ["user", "system", "user", "system"]


def test_columns_name_the_keys_of_nested_messages(chats):
    said = [{"n": n, "by": {"side": role}, "said": text, "re": n - 1} for n, (role, text) in enumerate(SPOKEN, 1)]
    columns = {"id": "ref", "transcript": "data_.all", "role": "by.side", "text": "said"}
    item = {"ref": 5, "data_": {"all": said}}
    (session,) = chats([item], "a.json", columns=columns | {"message_id": "n", "reply_to": "re"})
    assert (session.id, session.roles, session.texts) == ("5", ["user", "agent"], ["a", "b"])
    assert session.turns[1].meta["reply_to"] == 0
    rows = [{"messages": [[0, text, role] for role, text in SPOKEN]}]
    assert chats(rows, "a.json", columns={"role": "3", "text": "2"}).spoken == [SPOKEN]


def test_an_unknown_key_is_named_with_the_option_that_reads_it(chats):
    chat = {"messages": [{"mine": True, "text": "a"}, {"mine": False, "text": "b"}]}
    with pytest.raises(
        DataError, match=r"no key of a message says who speaks; its keys are mine, text\. Give --column"
    ):
        chats(chat, "a.json")
    assert chats(chat, "a.json", columns={"role": "mine"})[0].roles == ["true", "false"]
    assert chats(chat, "a.json", columns={"role": ""})[0].roles == ["A", "B"]


def test_lines_with_no_speakers_alternate_with_a_warning(chats, caplog):
    assert chats({"train": [["在吗", "在", "好"]]}, "a.json").spoken == [[("A", "在吗"), ("B", "在"), ("A", "好")]]
    assert "read as A and B in turn" in caplog.text


def test_a_post_stays_a_post_and_its_comments_are_pointed_out(chats, caplog):
    post = [{"title": "t", "description": "d", "comments": MESSAGES}]
    assert chats(post, "a.json")[0].title == "t"
    assert "--column transcript=comments" in caplog.text
    assert chats(post, "a.json", columns={"transcript": "comments"}).spoken == [SPOKEN]


def test_a_faulty_first_record_does_not_turn_the_others_gold_into_meta(chats):
    record = {"id": "2", "turns": [{"role": "P", "text": "a"}], "gold": {"tags": ["Q"]}}
    lines = "\n".join(map(json.dumps, [{"id": "1", "turns": [{"text": "a"}]}, record]))
    assert [session.gold.tags for session in chats(lines, "a.jsonl", skip_invalid=True)] == [["Q"]]


def test_a_gap_cuts_by_a_usual_key_of_time(chats):
    timed = [message | {"timestamp": 1710378000000 + hour * 3_600_000} for message, hour in zip(MESSAGES, (0, 2))]
    assert [session.id for session in chats({"id": "c", "messages": timed}, "a.json", gap=1)] == ["c/1", "c/2"]
    assert chats({"id": "c", "messages": timed}, "a.json")[0].turns[0].meta == {"timestamp": 1710378000000}


def test_events_among_messages_are_left_out_and_counted(chats):
    history = [{"type": "join", "name": "Ann"}, *({"sender_type": role, "msg": text} for role, text in SPOKEN)]
    found = chats({"chats": [{"id": "1", "history": history}], "count": 1}, "a.json")
    assert (found.spoken, found.left_out) == ([SPOKEN], {"entries with no text": 1})


def test_an_object_for_a_speaker_or_a_text_is_named_with_its_keys(chats):
    chat = {"messages": [{"from": {"user": {"shown": "Ann"}}, "body": {"type": "text", "content": "a"}}]}
    with pytest.raises(DataError, match=r"`from` is an object, whose keys are user\. Give --column role=from\.KEY"):
        chats(chat, "a.json")
    columns = {"role": "from.user.shown"}
    with pytest.raises(DataError, match=r"keys are type, content\. Give --column text=body\.KEY"):
        chats(chat, "a.json", columns=columns)
    assert chats(chat, "a.json", columns=columns | {"text": "body.content"}).spoken == [[("Ann", "a")]]


def test_messages_under_data_are_no_label_studio_tasks(chats):
    def lines(data):
        return "\n".join(json.dumps({"id": id, "data": data}) for id in "12")

    assert chats(lines(MESSAGES), "a.jsonl").spoken == [SPOKEN] * 2
    assert chats(lines({"all": MESSAGES}), "a.jsonl", columns={"transcript": "data.all"}).spoken == [SPOKEN] * 2


def test_a_page_of_an_api_gives_its_items(chats):
    page = {"tickets": [{"id": 1, "subject": "t", "description": "d"}], "next_page": None, "count": 1}
    assert [(post.title, post.description) for post in chats(page, "a.json")] == [("t", "d")]
    assert chats(page | {"note": "n"}, "a.json", columns={"description": "note"})[0].description == "n"


@pytest.mark.parametrize("time", ["", "[09:00] "])
def test_a_listed_line_may_have_line_breaks(chats, time):
    lines = [f"{time}Ann: a", f"{time}Bo: b\nSize: large", f"{time}Ann: c"]
    assert chats([{"dialogue": lines}], "a.json").spoken == [[("Ann", "a"), ("Bo", "b\nSize: large"), ("Ann", "c")]]
