import hashlib
import json
import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset.duplicates.minhash import overlap, shingles
from qads.dataset.splits.placement import Group, apportion, place
from qads.dataset.splits.writer import model_assisted, write_splits
from qads.schemas import Post
from qads.schemas.errors import DataError, UsageError
from tests.builders import labelling, session


def corpus(numbers, **meta):
    return [session("PD", id=f"s{n}").model_copy(update={"meta": meta}) for n in numbers]


def sides(folder):
    lines = {name: (folder / f"{name}.jsonl").read_bytes().splitlines() for name in ("train", "dev", "test")}
    return {json.loads(line)["id"]: name for name in lines for line in lines[name]}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def with_copies(count, copies):
    """Posts p0-0, p0-1, ... where those with the same first number differ in one character."""
    texts = [hashlib.shake_128(str(n).encode()).hexdigest(150) for n in range(count)]
    return [Post(id=f"p{n}-{copy}", description=f"{texts[n]}{copy}") for n in range(count) for copy in copies]


def test_exact_sizes_whatever_the_order(tmp_path):
    records = corpus(range(940)) + with_copies(20, range(3))
    report = write_splits(records, tmp_path / "a")
    write_splits(random.Random(1).sample(records, 1000), tmp_path / "b")
    write_splits(records, tmp_path / "c", seed=1)
    assert (report.sizes, report.duplicates) == ({"train": 700, "dev": 100, "test": 200}, 40)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    found = sides(tmp_path / "a")
    assert found != sides(tmp_path / "c")
    assert all(found[f"p{n}-0"] == found[f"p{n}-1"] == found[f"p{n}-2"] for n in range(20))


def test_the_manifest_and_the_draw_stay_as_released(tmp_path):
    write_splits(corpus(range(10)), tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["format"], manifest["ratio"], manifest["seed"]) == (1, [7, 1, 2], 0)
    assert (manifest["ids"]["dev"], manifest["ids"]["test"]) == (["s7"], ["s2", "s5"])
    assert manifest["sha256"]["dev.jsonl"] == hashlib.sha256((tmp_path / "dev.jsonl").read_bytes()).hexdigest()


@pytest.mark.parametrize(("assisted", "expected"), [(30, [30, 0, 0]), (75, [70, 5, 0]), (90, [70, 10, 10])])
def test_model_assisted_records_go_to_train_first_and_test_last(tmp_path, assisted, expected):
    report = write_splits(corpus(range(assisted), selected_by="fast") + corpus(range(assisted, 100)), tmp_path)
    assert list(report.sizes.values()) == [70, 10, 20]
    assert list(report.assisted.values()) == expected
    assert report.to_json()["assisted_share"]["dev"] == expected[1] / 10


def test_duplicates_leave_room_in_train_for_assisted_records(tmp_path):
    report = write_splits(corpus(range(70), selected_by="fast") + with_copies(15, range(2)), tmp_path)
    assert report.assisted == {"train": 70, "dev": 0, "test": 0}


def test_model_labelled_records_are_marked_and_leave_test_to_people(tmp_path):
    records = [session("PD", "Q A0", id=f"s{n}") for n in range(10)]
    records[0].gold.by = "llm:some-model"
    records[1].gold.meta["model_labelled"] = True
    records[2].gold, records[2].prediction = None, labelling("Q A0", "llm:some-model")
    records[3].annotations = [labelling("Q O", "llm:some-model"), labelling("Q A0", "ann")]
    report = write_splits(records, tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["model_labelled"] == {"train": ["s0", "s1", "s2"], "dev": [], "test": []}
    assert report.model_labelled == report.assisted == {"train": 3, "dev": 0, "test": 0}


def bot_chats(count):
    draws = random.Random(1)
    words = ["".join(draws.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(15)]
    hello = "Hello and welcome to Acme support. I am your virtual assistant, how can I help you today?"
    asks = "Hi, where is my order of the {} {}? It was due last week and has not come"
    return [
        session("DPDP", id=f"b{n}", texts=[hello, asks.format(a, b), "Your order reference?", f"It is {c}-{d}"])
        for n, (a, b, c, d) in enumerate(draws.choices(words, k=4) for _ in range(count))
    ]


def test_templated_chats_leak_nothing_and_a_long_chain_is_reported(tmp_path, caplog):
    records = bot_chats(120)
    report = write_splits(records, tmp_path)
    found, sets = sides(tmp_path), {record.id: shingles(record) for record in records}
    assert all(overlap(sets[a], sets[b]) < 0.7 for a, b in combinations(sets, 2) if found[a] != found[b])
    assert f"no clean split of 84:12:24 exists: {report.largest_cluster} of the 120 records" in caplog.text


def test_a_record_that_readers_would_refuse_leaves_the_earlier_split(tmp_path):
    write_splits(corpus(range(10)), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(DataError, match="the limit is 16 MB"):
        write_splits([*corpus(range(20)), *corpus([20], page="x" * 2**24)], tmp_path)
    assert contents(tmp_path) == before


def test_a_suggestion_seen_counts_as_assistance():
    record = session("PD", a1="Q O", a2="Q A0")
    assert not model_assisted(record)
    record.annotations[1].meta["suggestion"] = "fast"
    assert model_assisted(record)


def test_groups_and_cut_threads_stay_whole(tmp_path):
    records = [each for group in range(10) for each in corpus(range(group * 5, group * 5 + 5), doctor=group)]
    records += [
        each for group in range(10, 20) for each in corpus(range(group * 5, group * 5 + 5), cut_from=str(group))
    ]
    report = write_splits(records, tmp_path, group_by="doctor")
    found = sides(tmp_path)
    assert list(report.sizes.values()) == [70, 10, 20]
    assert all(found[f"s{n}"] == found[f"s{n - n % 5}"] for n in range(100))
    assert write_splits(records, tmp_path, keep=tmp_path).group_by == "doctor"


def test_a_grown_corpus_keeps_its_places_and_regains_the_ratio(tmp_path):
    write_splits(corpus(range(80)) + with_copies(20, [0]), tmp_path, ratio=(1, 1, 2))
    before = sides(tmp_path)
    report = write_splits(corpus(range(460)) + with_copies(20, [0, 1]), tmp_path, keep=tmp_path, seed=9)
    after = sides(tmp_path)
    assert before.items() <= after.items()
    assert all(after[f"p{n}-1"] == before[f"p{n}-0"] for n in range(20))
    assert list(report.kept.values()) == [25, 25, 50]
    assert list(report.sizes.values()) == [350, 50, 100]


def test_a_split_over_its_share_gets_no_more(tmp_path, caplog):
    write_splits(corpus(range(20)), tmp_path, ratio=(0, 0, 1))
    assert list(write_splits(corpus(range(28)), tmp_path, keep=tmp_path).sizes.values()) == [7, 1, 20]
    assert "the sizes are 7:1:20 rather than" in caplog.text


def test_a_record_that_was_away_returns_to_its_side(tmp_path):
    write_splits(corpus(range(50)), tmp_path)
    before = sides(tmp_path)
    write_splits(corpus(range(25)), tmp_path, keep=tmp_path)
    write_splits(corpus(range(50)), tmp_path, keep=tmp_path, seed=3)
    assert sides(tmp_path) == before


def test_a_split_made_elsewhere_is_kept_and_its_leak_named(tmp_path, caplog):
    one, other = with_copies(1, range(2))
    (tmp_path / "train.jsonl").write_text(one.model_dump_json())
    (tmp_path / "test.jsonl").write_text(other.model_dump_json())
    write_splits([one, other], tmp_path, keep=tmp_path)
    assert sides(tmp_path) == {one.id: "train", other.id: "test"}
    assert "p0-0 in train and p0-1 in test belong together" in caplog.text


def test_faults_are_named_and_leave_the_earlier_split(tmp_path):
    write_splits(corpus(range(10)), tmp_path)
    before = contents(tmp_path)
    for records, options, message in [
        ([], {}, "no records"),
        (corpus([1, 1]), {}, "s1 is repeated"),
        (corpus([1], clinic="a"), {"group_by": "doctor"}, "no record has meta.doctor.*clinic"),
        (corpus([1]), {"keep": tmp_path / "nowhere"}, "no earlier split"),
        (corpus([1]), {"ratio": (0, 0, 0)}, "three numbers"),
    ]:
        with pytest.raises((DataError, UsageError), match=message):
            write_splits(records, tmp_path, **options)
    assert contents(tmp_path) == before
    (tmp_path / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(DataError, match="upgrade qads"):
        write_splits(corpus([1]), tmp_path, keep=tmp_path)


@given(st.lists(st.booleans(), max_size=60), st.tuples(st.integers(1, 9), st.integers(0, 9), st.integers(0, 9)))
def test_single_records_always_meet_the_ratio(assisted, ratio):
    splits = place([Group(1, flag, bytes([n])) for n, flag in enumerate(assisted)], [0, 0, 0], ratio, 0)
    sizes = [splits.count(split) for split in range(3)]
    assert sizes == apportion(len(assisted), ratio)
    assert all(abs(size - len(assisted) * part / sum(ratio)) < 1 for size, part in zip(sizes, ratio))
    assert sum(flag for flag, split in zip(assisted, splits) if split == 0) == min(sum(assisted), sizes[0])
