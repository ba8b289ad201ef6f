from qads.dataset.labels.segments import kept_clauses, segment_contexts
from qads.schemas import Labelling


def test_chains_and_rings_of_duplicates_keep_one_clause():
    labelling = Labelling(tags=list("QQQQQQ"), duplicates=[(0, 1), (1, 2), (3, 5), (4, 5), (5, 4)])
    assert kept_clauses(labelling) == [2, 2, 2, 4, 4, 4]


def test_links_follow_duplicates_and_no_question_is_lost_to_a_statement():
    labelling = Labelling(tags=list("CCQQQ"), links=[(0, 3)], duplicates=[(0, 1), (3, 2), (4, 1)])
    assert segment_contexts(labelling) == {2: [1], 4: []}
