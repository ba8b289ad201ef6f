import pytest

from qads.annotate.campaign.blind_rating import interval_alpha, rating_report
from qads.annotate.form.page_tasks import page_task
from qads.dataset.readers.label_studio.page_results import Rating, ratings_result
from qads.dataset.readers.label_studio.tasks import read_task
from qads.schemas import Post


def rated(name, *ratings):
    task = page_task(Post(id=name, clauses=["Why?"]), versions={"m": ["Why?"]})
    results = [ratings_result({0: Rating(*scores)}) for scores in ratings]
    done = [{"completed_by": rater, "result": result} for rater, result in enumerate(results)]
    return read_task(task | {"annotations": done}, name)


def test_alpha_is_one_minus_observed_over_expected_disagreement():
    # The squared differences average 2/6 within the items, and 58/30 over all pairs of their six scores.
    assert interval_alpha([[0, 0], [1, 2], [2, 2], [1]]) == pytest.approx(1 - (2 / 6) / (58 / 30), abs=1e-6)
    assert [interval_alpha(items) for items in ([[1], [2]], [[1, 1], [1, 1]])] == [None, None]


def test_a_post_counts_once_however_many_rated_it():
    report = rating_report("p", [rated("a", *[(1, 1, 2, 2)] * 3), rated("b", (0, 1, 1, 0)), rated("c")])
    [model] = report.models
    assert (report.posts, model.posts, model.means["total"], model.intervals["total"]) == (3, 2, 4, [2, 6])
    assert [(row.rater, row.means["total"]) for row in report.by_rater] == [("user-0", 4), ("user-1", 6), ("user-2", 6)]
