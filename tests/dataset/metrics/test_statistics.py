import pytest

from qads.dataset import corpus_stats, write_records
from qads.dataset.metrics.scores import link_ratios
from tests.builders import labelling, session


@pytest.mark.parametrize(
    ("corpus", "counts", "distances"),
    [
        ("train_700", [700, 25_523, 6_812, 7_534, 88_171], [3437, 2065, 1028, 450, 554]),
        ("dev_100", [100, 4_127, 1_026, 1_125, 16_015], [453, 330, 167, 76, 99]),
    ],
)
def test_known_counts(request, corpus, counts, distances):
    stats = corpus_stats(request.getfixturevalue(corpus)).to_json()
    assert [stats[key] for key in ("sessions", "turns", "questions", "links", "pairs")] == counts
    assert list(stats["distances"].values()) == distances


def test_only_complete_gold_is_counted(qads, tmp_path):
    write_records([session("PDD", "Q A0 A0"), session("PD", "Q -", id="s2")], tmp_path / "in.jsonl")
    stats = qads("stats", tmp_path / "in.jsonl", "--json").json
    assert (stats["sessions"], stats["labelled"], stats["questions"], stats["split_answers"]) == (2, 1, 1, 1)
    assert "Links by distance" in qads("stats", tmp_path / "in.jsonl").stdout


def test_an_empty_corpus_says_so(qads):
    assert "no records" in qads("stats", "-", input="").stdout


def test_scores_worked_by_hand():
    ratios = link_ratios(labelling("Q Q A1 A0 A0 O"), labelling("Q Q A1 A1 O Q"))
    assert (ratios["precision"], ratios["recall"], ratios["f1"]) == ((1, 2), (1, 3), (2, 5))
    assert (ratios["recall_at_1"], ratios["recall_at_3"]) == ((1, 1), (0, 1))
    assert (ratios["question_accuracy"], ratios["changes"]) == ((5, 6), (3, 1))
