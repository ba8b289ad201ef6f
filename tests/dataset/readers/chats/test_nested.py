import json

import pytest

from qads.schemas import meta
from qads.schemas.errors import DataError


def replies(session):
    return [meta.REPLY_TO.get(turn) for turn in session.turns]


def telegram(id, sender, text, minute=0, **more):
    date = f"2024-03-14T09:{minute:02}:00"
    return {"id": id, "type": "message", "date": date, "from": sender, "from_id": f"user{sender}", "text": text} | more


def test_a_whole_telegram_account(chats):
    link = ["See ", {"type": "text_link", "text": "this", "href": "https://example.org"}, {"type": "plain", "text": ""}]
    messages = [
        telegram(1, "Ann", link),
        telegram(2, None, "", photo="p.jpg", reply_to_message_id=1, edited="2024-03-14T10:00:00"),
        telegram(3, "Ann", "c", reply_to_message_id=2, reply_to_peer_id="channel9"),
    ]
    account = {
        "about": "...",
        "chats": {"list": [{"type": "saved_messages", "id": 1, "messages": []}, {"id": 2, "messages": messages}]},
        "left_chats": {"list": [{"id": 3, "messages": [telegram(1, "Cy", "d")]}]},
    }
    found = chats(account, "result.json")
    assert found.spoken == [
        [("Ann", "See this (https://example.org)"), ("userNone", "[photo]"), ("Ann", "c")],
        [("Cy", "d")],
    ]
    assert (replies(found[0]), found[0].turns[1].meta["edited"]) == ([None, 0, None], True)
    assert found.left_out == {"chats with no messages": 1}


def test_a_group_is_cut_by_its_replies_unless_they_are_ignored(chats):
    group = {
        "messages": [
            telegram(1, "Ann", "hello"),
            telegram(2, "Ann", "which glaze?", 1),
            telegram(3, "Bo", "kiln free?", 2),
            telegram(4, "Cy", "clear", 3, reply_to_message_id=2),
            telegram(5, "Cy", "or white", 4),
            telegram(6, "Di", "yes", 5),
            telegram(7, "Ann", "thanks", 30, reply_to_message_id=4),
        ]
    }
    found = chats(group, "result.json")
    assert found.texts == [["hello", "which glaze?", "clear", "or white", "thanks"], ["kiln free?", "yes"]]
    assert replies(found[0]) == [None, None, 1, None, 2]
    assert len(chats(group, "result.json", columns={"reply_to": ""})) == 1


def slack(second, user, text, thread=None, **more):
    message = {"type": "message", "ts": f"{1710378000 + second}.000100", "user": user, "text": text} | more
    return message | ({} if thread is None else {"thread_ts": f"{1710378000 + thread}.000100"})


SLACK = {
    "users.json": [{"id": "U1", "name": "ann", "profile": {"display_name": ""}}, {"id": "U2", "real_name": "Bo Li"}],
    "channels.json": [{"id": "C1", "name": "help"}],
    "integration_logs.json": [],
    "help/2024-03-14.json": [
        slack(0, "U1", "<@U1> has joined the channel", subtype="channel_join"),
        slack(1, "U1", "<!here> a &lt;b&gt; in <#C1|help>, <@U2>? <http://example.org|example.org>", 1),
        slack(2, None, "built", subtype="bot_message", bot_id="B1", username="ci"),
        slack(3, "U2", "", files=[{"name": "a.png"}]),
        {"type": "message", "subtype": "message_changed", "ts": "1710378004.000000"},
    ],
    "help/2024-03-15.json": [slack(90_000, "U2", "yes", 1, subtype="thread_broadcast"), slack(90_001, "U9", "hi")],
    "random/2024-03-14.json": [slack(5, "U2", "lunch")],
}


@pytest.mark.parametrize(("name", "inside"), [("export/", ""), ("export.zip", ""), ("export.zip", "Team export/")])
def test_a_slack_export_has_threads_across_days_and_names_from_its_users(chats, caplog, name, inside):
    found = chats({inside + path: content for path, content in SLACK.items()}, name)
    assert found.spoken == [
        [("ann", "@here a <b> in #help, @Bo Li? http://example.org"), ("Bo Li", "yes")],
        [("ci", "built"), ("Bo Li", "[file]")],
        [("U9", "hi")],
        [("Bo Li", "lunch")],
    ]
    assert replies(found[0]) == [None, 0]
    assert (found.left_out, caplog.messages) == ({"system lines": 1, "edit records": 1}, [])
    if name == "export/":
        assert chats({}, "export/help/") == found[:3]


def test_a_slack_export_of_several_workspaces(chats):
    files = {
        "org_users.json": SLACK["users.json"],
        "D1/2024-03-14.json": [slack(0, "U1", "a")],
        "teams/shop/help/2024-03-14.json": [slack(1, "U2", "b")],
    }
    assert chats(files, "export.zip").spoken == [[("ann", "a")], [("Bo Li", "b")]]


def test_discords_api_and_messenger_give_the_newest_first(chats):
    def posted(id, name, text, **more):
        author = {"id": f"1{id}", "username": name}
        return {"id": id, "channel_id": "9", "author": author, "content": text, "timestamp": f"2024-03-1{id}"} | more

    reply = posted("2", "bo", "<@11> b <:ok:77>", type=19, message_reference={"message_id": "1"})
    found = chats([posted("3", "cy", "", type=7), reply, posted("1", "ann", "a", type=0)], "a.json")
    assert (found.spoken, replies(found[0])) == ([[("ann", "a"), ("bo", "@ann b :ok:")]], [None, 0])
    sent = [
        {"sender_name": name.encode().decode("latin-1"), "timestamp_ms": 2, "content": text.encode().decode("latin-1")}
        for name, text in [("Zoë", "在"), ("Ann", "在吗")]
    ]
    assert chats({"participants": [{}], "messages": sent}, "a.json").spoken == [[("Ann", "在吗"), ("Zoë", "在")]]


def test_slacks_api_gives_the_newest_first(chats):
    found = chats({"ok": True, "messages": [slack(2, "U2", "b"), slack(1, "U1", "a")]}, "history.json")
    assert found.spoken == [[("U1", "a"), ("U2", "b")]]


def test_discord_keeps_replies_but_not_forwards_or_pins(chats):
    def message(id, author, type="Default", **reference):
        return {"id": id, "type": type, "content": id, "author": {"id": author, "name": "sam"}, "reference": reference}

    messages = [
        message("1", "17"),
        message("2", "29", "Reply", messageId="1", channelId="2"),
        message("3", "17", "ChannelPinnedMessage", messageId="1"),
        message("4", "17", messageId="1", type="Default") | {"reference": {"type": "Forward", "messageId": "1"}},
        message("5", "17", "Reply", messageId="1", channelId="8"),
    ]
    (session,) = chats({"guild": {"id": "0"}, "channel": {"id": "2", "name": "sam"}, "messages": messages}, "dm.json")
    assert (session.roles, replies(session)) == (["sam", "sam (2)", "sam", "sam"], [None, 0, None, None])
    assert session.meta == {}


def comment(author, body, public=True):
    return {"author_id": author, "body": body, "public": public}


def test_zendesk_leaves_out_notes_and_knows_the_sides(chats):
    comments = [comment(2, "Your order"), comment(2, "refund?", False), comment(1, "Thanks"), comment(3, "Me too")]
    ticket = {"id": 7, "subject": "Order", "description": "Your order", "requester_id": 1, "comments": comments}
    oversized = {"id": 8, "error": "MaximumCommentsSizeExceeded"}
    found = chats("\n".join(map(json.dumps, [oversized, ticket])), "export.json")
    assert found.spoken == [[("agent", "Your order"), ("customer", "Thanks"), ("agent", "Me too")]]
    assert found.left_out == {"internal notes": 1, "chats with no messages": 1}
    users = {"users": [{"id": 3, "name": "Cy", "role": "end-user"}]}
    (session,) = chats({"tickets.json": {"tickets": [ticket]}, "users.json": users}, "api/")
    assert (session.id, session.turns[2].role, session.turns[2].speaker) == ("7", "customer", "Cy")
    assert chats({"comments": comments[2:], "count": 2}, "comments.json")[0].roles == ["customer", "agent"]


def test_a_zendesk_comment_that_holds_a_live_chat(chats):
    log = comment(-1, "(09:00:00) Ann: a\n(09:01:00) Bo: b") | {"via": {"channel": "chat_transcript"}}
    ticket = {"id": 7, "requester": {"id": 1, "name": "Ann", "role": "end-user"}, "comments": [log, comment(1, "c")]}
    assert chats(ticket, "a.json").spoken == [[("customer", "a"), ("Bo", "b"), ("customer", "c")]]


def test_intercom_leaves_out_notes_and_events_and_reads_html(chats):
    def part(kind, body, author="admin"):
        return {"part_type": kind, "body": body, "author": {"type": author, "id": author}, "attachments": []}

    parts = [
        part("note", "<p>VIP</p>"),
        part("assignment", None, "bot"),
        part("assignment", '<p>See <a href="https://example.org">this</a></p><p>1 &lt; 2<br><img src="a.png"></p>'),
        part("close", "<p></p>"),
    ]
    chat = {"type": "conversation", "id": "1", "source": part(None, "<p>Hi</p>", "lead")}
    whole = chat | {"id": "2", "conversation_parts": {"conversation_parts": parts}}
    found = chats({"type": "conversation.list", "conversations": [chat, whole]}, "intercom.json")
    assert found.spoken[1] == [("customer", "Hi"), ("agent", "See this (https://example.org)\n1 < 2\n[image]")]
    assert [session.meta.get("partial") for session in found] == [True, None]
    assert found.left_out == {"internal notes": 1, "system lines": 1, "empty messages": 1}


def test_a_convokit_folder_of_the_older_kind_with_replies_above_their_parents(chats, caplog):
    def utterance(id, root, parent):
        return {
            "id": id,
            "root": root,
            "user": id.upper(),
            "text": id,
            "reply-to": parent,
            "timestamp": None,
            "meta": {},
        }

    utterances = [
        utterance("c", "a", "b"),
        utterance("x", "x", None),
        utterance("b", "a", "a"),
        utterance("a", "a", None),
    ]
    found = chats({"utterances.json": utterances, "users.json": {"A": {}}, "corpus.json": {}}, "movies/")
    assert (found.texts, [session.id for session in found]) == ([["a", "b", "c"], ["x"]], ["a", "x"])
    assert (replies(found[0]), caplog.messages) == ([None, 0, 1], [])


def test_a_faulty_message_costs_only_itself(chats):
    chat = {"messages": [telegram(1, "Ann", "a"), 7, telegram(2, "Bo", "b")]}
    with pytest.raises(DataError, match="item 1, message 2: this does not have the shape of the format Telegram"):
        chats(chat, "result.json")
    assert chats(chat, "result.json", skip_invalid=True).texts == [["a", "b"]]


def test_a_column_takes_the_place_of_a_recipes_expression(chats, caplog):
    ticket = {"id": 1, "comments": [comment(1, "a") | {"via": {"channel": "web"}, "html_body": "<p>a</p>"}]}
    columns = {"transcript": "comments", "text": "html_body", "role": "via.channel", "time": "when"}
    assert chats(ticket, "a.json", columns=columns).spoken == [[("web", "<p>a</p>")]]
    assert ["--column time=when changed nothing" in message for message in caplog.messages] == [True]


def test_a_corpus_folder_gives_its_dialogues_and_not_its_schema(chats, caplog):
    dialogue = {"dialogue_id": "1_0", "turns": [{"speaker": "USER", "utterance": "a", "frames": []}]}
    files = {"train/dialogues_001.json": [dialogue], "train/schema.json": [{"description": "Books tables"}]}
    assert (chats(files, "sgd/").spoken, caplog.messages) == ([[("USER", "a")]], [])


def test_a_channel_of_system_lines_is_counted_and_not_warned_of(chats, caplog):
    found = chats(SLACK | {"new/2024-03-14.json": SLACK["help/2024-03-14.json"][:1]}, "export/")
    assert (found.left_out["chats with no messages"], caplog.messages) == (1, [])
