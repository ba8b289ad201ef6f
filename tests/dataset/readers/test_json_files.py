import json
from collections import Counter

import pytest

from qads.dataset import read_records

TURNS = [{"role": "user", "text": "NA"}, {"role": "assistant", "text": "007"}]
MESSAGES = [{"role": turn["role"], "content": turn["text"]} for turn in TURNS]


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


@pytest.mark.parametrize(
    "item",
    [
        {"turns": TURNS},
        {"messages": MESSAGES},
        MESSAGES,
        {"conversations": [{"from": turn["role"], "value": turn["text"]} for turn in TURNS]},
        {"messages": [{"role": turn["role"], "content": [{"type": "text", "text": turn["text"]}]} for turn in TURNS]},
        {"dialogue": ["user: NA", "assistant: 007"]},
        {"transcript": "user: NA\nassistant: 007"},
        {"sent": ["NA", "007"], "role": ["user", "assistant"]},
        {"edus": [{"speaker": turn["role"], "text": turn["text"]} for turn in TURNS]},
    ],
)
def test_every_shape_in_every_wrapping_and_with_roles(read, item):
    (reference,) = read(lines({"turns": TURNS}), "a.jsonl")
    for content in lines(item, item), json.dumps([item, item], indent=1), json.dumps({"data": [item, item]}):
        for name in "a.jsonl", "a.json":
            first, second = read(content, name)
            assert first == reference
            assert second.id == f"{first.id}-2"
    first, _ = read(lines(item, item), "a.jsonl", roles={"Assistant": "agent"})
    assert [(turn.role, turn.speaker) for turn in first.turns] == [("user", None), ("agent", "assistant")]
    assert first.id == reference.id


def test_roles_apply_to_our_own_records_and_a_typo_is_noticed(read, caplog):
    turns = [{"role": role, "text": ""} for role in ("Li", "Agent 1", "Agent 2", "bot")]
    roles = {"*": "customer", "agent*": "agent", "bot": "agent", "bto": "agent"}
    (session,) = read(lines({"id": "1", "turns": turns}), "a.jsonl", roles=roles)
    assert session.roles == ["customer", "agent", "agent", "agent"]
    assert caplog.messages == ["--role bto=agent changed nothing: no turn has that speaker or role"]


def test_a_chat_keeps_all_that_it_has(read):
    messages = [{"role": "system", "content": "Be kind"}, {"role": "user", "content": "a", "name": "Li", "weight": 0}]
    (session,) = read(lines({"id": 7, "messages": messages, "topic": "x"}), "a.jsonl")
    assert (session.id, session.meta) == ("7", {"topic": "x", "system": "Be kind"})
    assert [turn.model_dump() for turn in session.turns] == [
        {"role": "user", "text": "a", "speaker": "Li", "meta": {"weight": 0}}
    ]


def test_flat_objects_are_rows(read):
    (session,) = read(lines(*({"session_id": "01", "turn": -i, **turn} for i, turn in enumerate(TURNS))), "a.jsonl")
    assert (session.id, session.texts) == ("01", ["007", "NA"])


def test_posts_without_ids(read):
    (plain,) = read(lines({"title": "t", "description": "d"}), "a.jsonl")
    (other,) = read(json.dumps([{"title": "t", "ask": "d", "answer": "a"}]), "a.json")
    assert (other.id, other.description, other.meta) == (plain.id, "d", {"answer": "a"})


@pytest.mark.parametrize(
    ("corpus", "turns", "questions", "distances"),
    [("train_700", 25523, 6812, [3437, 2065, 1028, 450, 554]), ("dev_100", 4127, 1026, [453, 330, 167, 76, 99])],
)
def test_the_papers_files_give_the_known_counts(request, corpus, turns, questions, distances):
    sessions = request.getfixturevalue(corpus)
    assert sum(len(session.turns) for session in sessions) == turns
    assert sum(session.gold.tags.count("Q") for session in sessions) == questions
    counts = Counter(min(a - q, 5) for session in sessions for a, q in session.gold.links)
    assert [counts[distance] for distance in range(1, 6)] == distances


@pytest.mark.parametrize(("name", "count"), [("train-700", 6), ("dev-100", 2)])
def test_answers_with_no_question_are_read_as_o_with_a_warning(shared, caplog, name, count):
    list(read_records(shared / f"data/consultations/{name}.json"))
    assert sum("read as O" in message for message in caplog.messages) == count


def test_an_answer_takes_the_nearest_question_of_that_number_and_another_role(read):
    item = {"sent": list("abcde"), "role": list("PPDDP"), "label": ["Q1", "Q1", "Q1", "A1", "A7"]}
    gold = read(lines(item), "a.jsonl")[0].gold
    assert (gold.tags, gold.links) == (["Q", "Q", "Q", "A", "O"], [(3, 1)])


def test_discourse_relations_become_links_where_a_session_can_hold_them(read, caplog):
    units = [{"speaker": speaker, "text": "x"} for speaker in "aba"]
    relations = [{"type": "QAP", "x": 0, "y": y} for y in (1, 2)] + [{"type": "Comment", "x": 1, "y": 2}]
    gold = read(lines({"edus": units, "relations": relations}), "a.jsonl")[0].gold
    assert (gold.tags, gold.links) == (["Q", "A", "O"], [(1, 0)])
    assert "1 within one speaker" in caplog.text


def test_a_unit_that_answers_and_asks_also_answers_its_nearest_question(read, caplog):
    units = [{"speaker": speaker, "text": "x"} for speaker in "aaba"]
    relations = [{"type": "QAP", "x": x, "y": y} for x, y in [(0, 2), (1, 2), (2, 3)]]
    (session,) = read(lines({"edus": units, "relations": relations}), "a.jsonl")
    assert (session.format, session.gold.tags) == (2, ["Q", "Q", "Q", "A"])
    assert (session.gold.links, session.gold.also_answers) == ([(3, 2)], [(2, 1)])
    assert "1 to a second, farther question" in caplog.text


def test_the_real_windows_and_english_corpora(shared):
    sessions = list(read_records(shared / "data/raw/chunyu-windows.json"))
    assert len(sessions) == 160
    assert Counter(role for session in sessions for role in session.roles) == {"患者": 1350, "医生": 1344}
    path = shared / "data/english/molweni-dev.json"
    assert [session.texts for session in read_records(path)] == [
        [unit["text"] for unit in item["edus"]] for item in json.loads(path.read_bytes())
    ]


def test_links_from_questions_beside_the_papers_labels(read):
    item = {"sent": ["a?", "b. c?"], "role": ["P", "D"], "label": ["Q1", "Q2"], "also_answers": [[1, 0]]}
    (session,) = read(json.dumps({"data": [item]}), "a.json")
    assert (session.gold.links, session.gold.also_answers, session.meta) == ([], [(1, 0)], {})
