from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.baselines.segmenters.clauses import read_clauses
from qads.baselines.segmenters.cps.compression import find_duplicates, similarity, vertices
from qads.baselines.segmenters.similarity import lcs_lengths
from qads.schemas import Labelling, Post


def read(*clauses):
    return read_clauses(Post(id="p", clauses=list(clauses)))


@cache
def plain_length(a, b):
    if not (a and b):
        return 0
    return 1 + plain_length(a[1:], b[1:]) if a[0] == b[0] else max(plain_length(a[1:], b), plain_length(a, b[1:]))


@given(st.lists(st.text("abc", max_size=9), min_size=1, max_size=5))
def test_lcs_lengths_agree_with_the_definition(texts):
    assert lcs_lengths(texts).tolist() == [[plain_length(a, b) for b in texts] for a in texts]


def test_similarity_worked_by_hand():
    # Two of the shorter's three words are in the longer, in order; the cosine is 2 / sqrt(3 * 4).
    found = similarity(read("red milk jug", "big red milk van"))[0, 1]
    assert found == pytest.approx(2 / 3 * (2 / 3 + 2 / 3 + 2 / 12**0.5), abs=1e-5)


def test_a_clause_that_repeats_a_whole_sentence_is_dropped():
    clauses = read("red van hit gate.", "a big red van came along,", "then hit the old iron gate.")
    assert similarity(clauses)[0, 1:].max() < 1.3
    assert [dropped for dropped, _ in find_duplicates(clauses, ["C", "C", "C"])] == [0]


def test_only_neighbouring_contexts_of_one_sentence_are_joined():
    clauses, labelling = read("一，", "二。", "三，", "吗，", "四。"), Labelling(tags=list("CCCQC"))
    assert vertices(clauses, labelling, join=True) == [[0, 1], [2], [4], [3]]
    assert vertices(clauses, labelling, join=False) == [[0], [1], [2], [4], [3]]
