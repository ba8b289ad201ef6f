import random
from itertools import combinations

import pytest

from qads.dataset.duplicates import clusters
from qads.dataset.duplicates.minhash import fingerprints, overlap, shingles, whole_text
from qads.schemas import Post
from tests.builders import session


def drifting_chats(seed):
    """Variants of a few chats, each made from an earlier one, so that many overlaps lie near the threshold."""
    draws = random.Random(seed)
    words = ["".join(draws.choices("abcdefghijklmnop", k=6)) for _ in range(60)]
    chats = [[draws.choices(words, k=size) for size in (6, 24, 3)] for _ in range(3)]
    while len(chats) < 70:
        chats.append([[w if draws.random() > 0.1 else draws.choice(words) for w in t] for t in draws.choice(chats)])
    texts = [[" ".join(turn) for turn in chat] for chat in chats]
    posts = [Post(id="p", description=" ".join(turns)) for turns in texts[:10]]
    return [*(session("PDP", texts=turns) for turns in texts), *posts]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("few_records", [0, 2_000])
def test_the_clusters_are_those_of_comparing_every_pair(monkeypatch, seed, few_records):
    monkeypatch.setattr(clusters, "_FEW_RECORDS", few_records)
    records = drifting_chats(seed)
    sets, expected = list(map(shingles, records)), clusters.Clusters(len(records))
    for one, other in combinations(range(len(records)), 2):
        if overlap(sets[one], sets[other]) >= 0.7:
            expected.union(one, other)
    prints = fingerprints(list(map(whole_text, records)))
    found = clusters.duplicate_clusters(prints, records.__getitem__, range(len(records)))
    assert sorted(found.joined()) == sorted(expected.joined())
    assert len(expected.joined()) > 3
