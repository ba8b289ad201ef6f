import gzip
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset import ReadOptions
from qads.dataset.io.input import Input
from qads.dataset.readers.cutting import Message, cut_chat
from qads.schemas.errors import DataError, UsageError


def log(minutes):
    times = (datetime(2024, 3, 14) + timedelta(minutes=minute) for minute in minutes)
    return "".join(f"{time:%d/%m/%Y, %H:%M} - {'AB'[n % 2]}: {n}\n" for n, time in enumerate(times))


def sizes(sessions):
    return [len(session.turns) for session in sessions]


def test_a_chat_is_cut_at_six_hours_only_once_it_passes_the_limit(chats):
    minutes = [*range(10), *range(368, 378), *range(737, 2718)]
    assert sizes(chats(log(minutes[:2000]))) == [2000]
    assert sizes(chats(log(minutes))) == [20, 1981]
    assert sizes(chats(log(minutes), gap=1)) == [10, 10, 1981]


def test_a_chat_with_no_such_gap_is_cut_at_its_longest_pause(chats):
    assert sizes(chats(log([*range(1500), *range(1600, 2600)]))) == [1500, 1000]


def test_more_messages_leave_the_earlier_sessions_ids_alone(chats):
    before, after = (chats(log(range(0, days * 1440, 1440)), gap=6) for days in (3, 5))
    assert after[:3] == before


def test_a_transcript_with_no_times_is_refused_at_the_limit_and_not_read_on(chats):
    endless = "Patient: a\nDoctor: b\n" * 1001
    cut_short = gzip.compress((endless * 50).encode())[:-20]
    with pytest.raises(DataError, match="line 1: over the limit of 2,000 turns, with no times"):
        chats(cut_short, "a.txt.gz")
    assert chats(f"{endless}\nAnn: c\nBo: d\n", skip_invalid=True).texts == [["c", "d"]]
    assert sizes(chats("Patient: a\nDose: b\nDoctor: c\n" * 1000)) == [2000]


@pytest.mark.parametrize("gap", [0, -1, float("nan"), "6"])
def test_a_gap_is_a_positive_number(gap):
    with pytest.raises(UsageError, match="--gap"):
        ReadOptions(gap=gap)


IDS = st.none() | st.sampled_from("abcdef")


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 40_000), IDS, IDS, IDS), max_size=12), st.booleans())
def test_cutting_keeps_every_message_once_and_replies_point_back_to_their_parents(rows, by_thread):
    messages = [
        Message("", {"role": role, "text": n, "meta": {"time": str(10**9 + second)}}, *ids)
        for n, (role, second, *ids) in enumerate(rows)
    ]
    entries = cut_chat({}, messages, Input(None, ReadOptions(gap=2)), by_thread=by_thread)
    sessions = [entry.data["turns"] for entry in entries]
    assert sorted(turn["text"] for turns in sessions for turn in turns) == list(range(len(rows)))
    for turns in sessions:
        for index, turn in enumerate(turns):
            if (parent := turn["meta"].get("reply_to")) is not None:
                message = messages[turn["text"]]
                assert parent < index and messages[turns[parent]["text"]].id == (message.reply_to or message.thread)
