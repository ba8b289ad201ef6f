import random

import numpy as np

from qads.dataset.duplicates.minhash import fingerprints, overlap, shingles, whole_text
from qads.dataset.duplicates.search import find_copies
from tests.builders import session


def han(seed, length):
    draws = random.Random(seed)
    return "".join(chr(draws.randrange(0x4E00, 0x9000)) for _ in range(length))


def prints_of(records):
    return fingerprints([whole_text(record) for record in records])


def copies_in(records, **options):
    return list(find_copies(prints_of(records), records.__getitem__, range(len(records)), **options))


def test_a_fingerprint_does_not_depend_on_its_batch():
    records = [session("PD", texts=texts) for texts in ([han(0, 50), "ok"], ["", ""], ["a\0b", "İ" * 200])]
    assert prints_of(records).tobytes() == b"".join(prints_of([each]).tobytes() for each in records)


def test_signatures_estimate_the_true_overlap():
    errors = []
    for seed in range(60):
        text = han(seed, 400)
        pair = [session("P", texts=[text[:300]]), session("P", texts=[text[seed : 300 + seed]])]
        one, other = prints_of(pair)["signature"]
        errors.append((one == other).mean() - overlap(*map(shingles, pair)))
    assert abs(np.mean(errors)) < 0.015
    assert np.std(errors) < 0.05


def test_a_copy_of_a_dropped_copy_stays():
    text = han(0, 400)
    records = [session("P", texts=[text[start : start + 300]]) for start in (0, 35, 70)]
    assert copies_in(records) == [(1, 0, False)]


def test_shared_boilerplate_costs_few_comparisons_and_hides_no_copy():
    records = [session("PD", texts=[han(n, 30), han(-1000, 200)]) for n in range(300)]
    records.append(session("PD", texts=[records[5].texts[0] + "吗", records[5].texts[1]]))
    fetched = []
    found = find_copies(prints_of(records), lambda n: fetched.append(n) or records[n], range(301))
    assert list(found) == [(300, 5, False)]
    assert len(fetched) <= 5 * len(records)


def test_planted_copies_of_real_dialogues_are_found_and_no_others(train_700, dev_100):
    real, draws = train_700 + dev_100, random.Random(0)
    planted = [
        session(each.roles, texts=["".join(c if draws.random() > 0.02 else "错" for c in text) for text in each.texts])
        for each in real[:300]
    ]
    found = copies_in(real + planted)
    assert all(each.copy - len(real) == each.original for each in found)
    assert len(found) >= 0.95 * len(planted)
