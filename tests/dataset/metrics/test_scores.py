import pytest

from qads.dataset import read_records
from qads.dataset.labels.clauses import sentence_numbers
from qads.dataset.labels.segments import kept_clauses, segment_contexts
from qads.dataset.metrics.scores import link_ratios, post_ratios
from qads.schemas import Labelling, Post
from tests.builders import labelling


def test_a_link_from_a_turn_that_also_asks_counts_only_among_all_links():
    ratios = link_ratios(labelling("Q Q>0 A1 Q>1"), labelling("Q A0 O Q"))
    assert (ratios["f1"], ratios["f1_all"]) == ((0, 2), (2, 4))
    assert (ratios["precision_all"], ratios["recall_all"], ratios["changes"]) == ((1, 1), (1, 3), (3, 1))


def test_a_post_worked_by_hand():
    gold = Labelling(tags=list("QCCQQO"), links=[(1, 0), (2, 0), (2, 4)], duplicates=[(3, 0)])
    predicted = Labelling(tags=list("QCCQCQ"), links=[(1, 3), (4, 3), (2, 5)], duplicates=[(0, 3)])
    assert post_ratios(Post(id="p", clauses=list("abcdef"), gold=gold), predicted) == {
        "detection_f1": (4, 6),
        "duplicate_f1": (0, 2),
        "link_f1": (0, 6),
        "total_redundancy": (1, 2),  # Clause 5 asks nothing; clause 3 stands for clause 0.
        "total_completeness": (1, 2),  # Clause 4 is asked nowhere.
        "segment_redundancy": (1, 2),
        "segment_completeness": (1, 2),
    }


@pytest.mark.parametrize(
    ("choose", "known"),
    [
        (lambda context, questions, sentence: questions, 0.575),
        (lambda context, questions, sentence: [q for q in questions if q > context][:1] or questions[-1:], 0.548),
        (lambda context, questions, sentence: [q for q in questions if sentence[q] == sentence[context]], 0.403),
    ],
)
def test_known_link_baselines(shared, choose, known):
    ratios = []
    for post in read_records(shared / "data/posts/dev.jsonl"):
        questions, kept = list(segment_contexts(post.gold)), set(kept_clauses(post.gold))
        contexts = [i for i in kept if post.gold.tags[i] == "C"]
        links = [(i, q) for i in contexts for q in choose(i, questions, sentence_numbers(post))]
        ratios.append(post_ratios(post, post.gold.model_copy(update={"links": links}))["link_f1"])
    assert round(sum(top for top, _ in ratios) / sum(bottom for _, bottom in ratios), 3) == known
