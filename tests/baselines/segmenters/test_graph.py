import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.baselines.segmenters.cps.graph import authority, cut_off, propagate

# Two contexts and a question. The question needs context 1, which needs context 0; the direct edge is weak.
CHAIN = np.array([[0, 0.9, 0.2], [0, 0, 0.625], [0, 0, 0]])


def test_authority_worked_by_hand():
    # Own terms: 0.3 + 0.1 + 0.2 = 0.6;  0.3 exp(-1/3) + 0.1 + 0.4 = 0.71496;  0.3 exp(-1/3) = 0.21496.
    # After the pass: 0.6;  0.71496 + 0.6 exp(0.09) = 1.37146;  0.21496 + 0.71496 exp(0.0625) = 0.97603.
    assert authority(CHAIN, np.array([0.5, 1, 0])) == pytest.approx(
        np.array([0.6, 1.37146, 0.97603]) / 0.982497, abs=1e-4
    )


@pytest.mark.parametrize(("middle", "reached"), [(1, 0.6), (1.4, 0.84), (2, 1), (0.3, 0.2)])
def test_propagation_worked_by_hand(middle, reached):
    # 2 * 0.4 * Au * sqrt(0.9 * 0.625) = 0.6 Au, but never over 1 or under the first weight.
    expected = CHAIN.copy()
    expected[0, 2] = reached
    assert propagate(CHAIN, np.array([1, middle, 1]), 0.4) == pytest.approx(expected)


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_propagation_is_the_limit_of_the_printed_step(seed, size):
    random = np.random.default_rng(seed)
    first, authorities = np.triu(random.random((size, size)), 1), random.uniform(0.5, 1.5, size)
    w = first.copy()
    for _ in range(60):
        for u, a, v in np.ndindex(size, size, size):
            if min(w[u, a], w[a, v]) >= 0.5:
                w[u, v] = min(1, max(w[u, v], w[u, v] / 2 + 0.4 * authorities[a] * np.sqrt(w[u, a] * w[a, v])))
    assert propagate(first, authorities, 0.4) == pytest.approx(w)


@pytest.mark.parametrize(
    ("weights", "lowest"),
    [
        ([0.95, 0.9, 0.88, 0.6, 0.55], 0.88),  # 0.28 is over 1.5 * 0.35 / 3.
        ([0.9, 0.6], 0.5),  # The printed test would stop here.
        ([0.9, 0.89, 0.88, 0.8], 0.5),  # The last drop stands out, but is small.
        ([0.9, 0.9, 0.1], 0.5),
        ([], 0.5),
    ],
)
def test_cut_off_worked_by_hand(weights, lowest):
    assert cut_off(np.array(weights)) == lowest
