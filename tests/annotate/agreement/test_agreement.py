import json
import random
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from benchmarks.annotators import simulate
from qads.annotate.agreement import crosstabs
from qads.annotate.agreement.measure import measure_agreement
from qads.dataset import read_records, write_records
from qads.dataset.readers.tables.ratings import Rating
from qads.exports.release.demo import SAMPLE
from qads.schemas import DataError, Labelling, Post
from tests.builders import labelling, session, sessions


def figures(*records, **options):
    return measure_agreement(records, **options).to_json()


def fleiss_of(rows):
    """Fleiss' definition, written out."""
    rows = [list(row) for row in rows]
    observed = np.mean([a == b for row in rows for a, b in permutations(row, 2)])
    given = Counter(label for row in rows for label in row)
    chance = sum((count / given.total()) ** 2 for count in given.values())
    return (observed - chance) / (1 - chance)


def alpha_of(units):
    """Krippendorff's definition, written out."""
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]
    observed = sum(sum(a != b for a, b in permutations(unit, 2)) / (len(unit) - 1) for unit in units)
    return 1 - observed * (len(values) - 1) / sum(a != b for a, b in permutations(values, 2))


@pytest.fixture(scope="module")
def sample():
    return list(read_records(SAMPLE))


def tag_rows(records):
    return [tags for record in records for tags in zip(*(each.tags for each in record.annotations))]


def test_tags_match_the_definitions_and_scikit_learn(sample):
    found, rows = figures(*sample), np.array(tag_rows(sample))
    assert found["tags"]["fleiss"] == approx(fleiss_of(rows))
    assert found["by_tag"]["O"]["fleiss"] == approx(fleiss_of(rows == "O"))
    assert found["by_tag"]["O"]["alpha"] == approx(alpha_of((rows == "O").tolist()))
    cohens = [cohen_kappa_score(rows[:, a], rows[:, b]) for a, b in combinations(range(3), 2)]
    assert [pair["tags"]["cohen"] for pair in found["pairs"]] == approx(cohens)
    assert found["tags"]["cohen"] == approx(np.mean(cohens))
    assert np.mean([each["tags"]["fleiss"] for each in found["by_annotator"].values()]) == approx(fleiss_of(rows))
    assert [each["tags"]["fleiss"] for each in found["by_session"]] == approx(
        [fleiss_of(tag_rows([s])) for s in sample]
    )


def test_figures_are_read_by_attribute_or_as_their_json(sample):
    agreement = measure_agreement(sample, resamples=0)
    found = agreement.figures
    assert found["by_annotator"]["model-a"]["tags"]["fleiss"] == found.by_annotator["model-a"].tags.fleiss > 0.5
    assert {**found, "signature": agreement.to_json()["signature"]} == agreement.to_json()
    assert "links" in found and found.get("absent") is None


def test_a_worked_example_of_fleiss_kappa():
    # By hand: 8 of the 12 pairs agree, and chance is (6² + 4² + 2²) / 12² = 7/18, so kappa is 5/11.
    rows = ["aaa", "aab", "bbb", "acc"]
    found = figures(*(Rating(str(i), str(by), label) for i, row in enumerate(rows) for by, label in enumerate(row)))
    assert (found["tags"]["fleiss"], found["tags"]["observed"]) == approx((5 / 11, 2 / 3))


def test_a_crowd_gets_the_vectorised_cohen_and_it_matches_scikit_learn(monkeypatch):
    monkeypatch.setattr(crosstabs, "_PAIRS_AT_ONCE", 500)
    rows = np.random.default_rng(0).choice(list("xyz"), (24, 11))
    cells = np.ndenumerate(rows)
    found = figures(*(Rating(str(item), f"{by:02}", str(label), f"s{item // 8}") for (item, by), label in cells))

    def cohens(rows):
        return [cohen_kappa_score(rows[:, a], rows[:, b]) for a, b in combinations(range(11), 2)]

    assert [pair["tags"]["cohen"] for pair in found["pairs"]] == approx(cohens(rows))
    assert found["tags"]["fleiss"] == approx(fleiss_of(rows))
    assert found["by_session"][2]["tags"]["cohen"] == approx(np.mean(cohens(rows[16:])))


def test_a_crowds_figures_are_the_same_by_dense_and_by_sparse_products(monkeypatch):
    rows = np.random.default_rng(1).choice([*"xxyz", ""], (24, 12))
    rows[:8, :3] = "x"  # These pairs have no kappa in the first session.
    cells = [(place, str(label)) for place, label in np.ndenumerate(rows) if label]
    ratings = [Rating(str(item), f"{by:02}", label, f"s{item // 8}") for (item, by), label in cells]
    sparse = figures(*ratings)
    monkeypatch.setattr(crosstabs, "_PAIRS_AT_ONCE", 1)
    assert figures(*ratings) == sparse
    monkeypatch.setattr(crosstabs, "_DENSE_CELLS", 1)
    assert figures(*ratings) == sparse


def test_links_are_rated_by_distance_among_those_who_tagged_an_answer():
    found = figures(session("PPDDD", a="Q Q A0 A1 A1", b="Q Q A1 A1 O", c="Q Q A0 O O"))
    assert found["links"]["items"] == 2
    assert found["links"]["alpha"] == approx(alpha_of([[2, 1, 2], [2, 2]]))
    # Items agree 1/3 and 1; distance 2 has the shares 2/3 and 1.
    chance = (5 / 6) ** 2 + (1 / 6) ** 2
    assert found["links"]["fleiss"] == approx((2 / 3 - chance) / (1 - chance))
    assert found["link_f1"] == approx(np.mean([2 / 5, 2 / 4, 0]))
    assert found["confusion"] == {"labels": ["Q", "A", "O"], "counts": [[6, 0, 0], [0, 4, 4], [0, 4, 1]]}


def test_a_question_that_also_answers_is_a_link_like_any_other():
    found = figures(session("PPDD", a="Q Q Q>0 A1", b="Q Q Q>1 A1", c="Q Q Q A1"))
    assert found["tags"]["observed"] == 1 and found["links"]["items"] == 2
    assert found["link_f1"] == approx(np.mean([2 / 4, 2 / 3, 2 / 3]))
    assert found["also_answers"]["fleiss"] == approx(fleiss_of([[0, 0, 0], [0, 0, 0], [1, 1, 0]]))
    assert found["by_session"][0]["dissent"] == {"a": [2], "b": [2], "c": [2]}
    assert figures(session("PD", a="Q A0", b="Q Q"))["also_answers"] is None


def test_dissent_is_against_the_majority():
    (found,) = figures(session("PDPD", a="Q A0 O O", b="Q O O O", c="Q A0 Q -"))["by_session"]
    assert (found["disputed"], found["dissent"]) == (2, {"b": [1], "c": [2]})


def test_random_links_do_not_hide_behind_the_tags(dev_100):
    choose = random.Random(0).choice

    def relinked(record, by):
        roles, tags = record.roles, record.gold.tags
        links = [
            (a, choose([q for q in range(a) if tags[q] == "Q" and roles[q] != roles[a]])) for a, _ in record.gold.links
        ]
        return Labelling(by=by, tags=tags, links=links)

    found = figures(*(each.model_copy(update={"annotations": [relinked(each, by) for by in "ab"]}) for each in dev_100))
    assert found["tags"]["fleiss"] == 1
    assert found["links"]["fleiss"] < 0.4


def test_null_tags_are_missing_ratings_and_their_links_are_not_misses():
    found = figures(session("PDPD", a="Q A0 Q A2", b="Q A0 - -", c="- - Q A2"))
    assert (found["tags"]["fleiss"], found["tags"]["items"], found["link_f1"]) == (1, 4, 1)
    assert [pair["annotators"] for pair in found["pairs"]] == [["a", "b"], ["a", "c"]]


def test_reviews_gold_and_lone_labellings_do_not_count(sample):
    reviewed = sample[0].model_copy(deep=True)
    reviewed.annotations.append(Labelling(by="lead", tags=["O"] * len(reviewed.turns), meta={"review": True}))
    found, plain = figures(reviewed, *sample[1:], session("PD", "Q A0", x="O O")), figures(*sample)
    assert (found["tags"], found["links"]) == (plain["tags"], plain["links"])
    assert (found["records"], found["compared"]) == (31, 30)
    assert "lead" not in found["by_annotator"]


def test_suggested_labellings_are_reported_apart():
    helped = session("PDPD", id="s2", a="Q A0 Q A2", b="Q A0 Q A2")
    for each in helped.annotations:
        each.meta["suggestion"] = "fast"
    unaided = session("PDPD", a="Q A0 Q A2", b="Q O O A0")
    agreement = measure_agreement([unaided, helped])
    groups = agreement.to_json()["by_suggestion"]
    assert (groups["suggested"]["tags"]["fleiss"], groups["suggested"]["link_f1"]) == (1, 1)
    assert groups["unaided"]["tags"]["fleiss"] == figures(unaided)["tags"]["fleiss"] < 0.5
    assert {"Labelled with suggestions", "Labelled without suggestions"} < {table.title for table in agreement.tables()}


@pytest.mark.parametrize(
    ("records", "on", "why"),
    [
        ([], "tags", "nothing was labelled by two"),
        ([session("PD", a="Q A0")], "links", "nothing was labelled by two"),
        ([session("PD", a="O O", b="O O")], "tags", "every rating is O"),
        ([session("PD", a="Q A0", b="Q O")], "links", "no turn was tagged A by two"),
        ([session("PD", a="Q A0", b="Q A0")], "links", "every answer is at distance 1"),
    ],
)
def test_undefined_is_null_and_says_why(qads, tmp_path, records, on, why):
    write_records(records, path := tmp_path / "in.jsonl")
    scores = qads("kappa", path, "--json", "--html", tmp_path / "page.html").json[on]
    assert scores["fleiss"] is scores["alpha"] is scores["interval"] is None
    assert why in scores["undefined"]
    assert why in qads("kappa", path).stdout


def test_the_interval_resamples_sessions_and_not_turns():
    def corpus(repeats):
        agreeing = [session("PD" * repeats, id=f"a{n}", a="Q O " * repeats, b="Q O " * repeats) for n in range(30)]
        differing = [session("PD" * repeats, id=f"d{n}", a="Q O " * repeats, b="O Q " * repeats) for n in range(10)]
        return agreeing + differing

    low, high = figures(*corpus(20))["tags"]["interval"]
    assert figures(*corpus(1))["tags"]["interval"] == approx([low, high])
    # Kappa is 1 - 2p, where p is the binomial share of sessions that differ.
    assert (low, high) == approx(0.5 + np.array([-2, 2]) * 2 * np.sqrt(0.25 * 0.75 / 40), abs=0.06)
    assert figures(corpus(20)[0])["tags"]["interval"] is None


def test_the_order_of_records_changes_nothing_and_the_seed_only_intervals(sample):
    found, turned, reseeded = figures(*sample), figures(*sample[::-1]), figures(*sample, seed=1)
    assert turned | {"by_session": turned["by_session"][::-1]} == found
    assert reseeded["tags"]["fleiss"] == found["tags"]["fleiss"]
    assert reseeded["tags"]["interval"] != found["tags"]["interval"]


def test_the_careless_annotator_is_named(dev_100):
    assert figures(*simulate(dev_100), resamples=0)["worst_annotator"] == "careless"
    assert figures(*simulate(dev_100, {"a": 0.1, "b": 0.4}), resamples=0)["worst_annotator"] is None


def test_posts_are_rated_on_each_link_that_the_tags_allow():
    tags = ["C", "C", "Q", "Q"]
    links = {"a": [(0, 2), (0, 3), (1, 3)], "b": [(0, 2), (1, 3), (2, 3)]}
    post = Post(
        id="p", clauses=list("wxyz"), annotations=[Labelling(by=by, tags=tags, links=links[by]) for by in links]
    )
    found = figures(post)
    assert (found["of"], found["tags"]["fleiss"], found["link_f1"]) == ("posts", 1, approx(2 / 3))
    assert found["links"]["fleiss"] == approx(fleiss_of([[1, 1], [1, 0], [0, 0], [1, 1], [0, 1]]))
    with pytest.raises(DataError, match="mixed"):
        figures(post, session("PD"))


@given(st.lists(st.lists(st.sampled_from(["x", "y", "z", None]), min_size=4, max_size=4), min_size=1, max_size=8))
def test_alpha_with_gaps_follows_its_definition(rows):
    ratings = [Rating(str(i), str(by), label) for i, row in enumerate(rows) for by, label in enumerate(row) if label]
    units = [[label for label in row if label] for row in rows]
    defined = len({label for unit in units if len(unit) > 1 for label in unit}) > 1
    assert figures(*ratings, resamples=5)["tags"]["alpha"] == (approx(alpha_of(units), abs=1e-9) if defined else None)


@given(sessions(annotators=3, also_answers=True), sessions(annotators=2, id="s2"))
def test_any_sessions_give_strict_json_and_whole_tables(one, other):
    agreement = measure_agreement([one, other], resamples=5)
    json.dumps(agreement.to_json(), allow_nan=False)
    assert all(len(row) == len(table.columns) for table in agreement.tables() for row in table.rows)
    assert -1 <= (agreement.figures.tags.fleiss or 0) <= 1


def test_min_fails_on_either_kappa_and_still_reports(qads, tmp_path):
    qads("kappa", SAMPLE, "--min", "0.7")
    write_records([session("PPDD", a="Q Q A0 A1", b="Q Q A1 A0")], path := tmp_path / "links.jsonl")
    failed = qads("kappa", path, "--min", "0.7", "--json", status=1)
    assert failed.json["tags"]["fleiss"] == 1
    assert "kappa on links is -0.6000, under the minimum of 0.7" in failed.stderr


def test_min_needs_evidence():
    alone = session("PD", a="Q A0")
    assert len(measure_agreement([alone]).shortfalls(0)) == 2
    alone.annotations.append(labelling("Q A0", "b"))
    assert measure_agreement([alone]).shortfalls(0.9) == []
