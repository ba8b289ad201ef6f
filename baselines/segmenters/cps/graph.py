"""The last three steps of CPS, on a graph whose `weights[u, v]` say how much v needs u.

Vertices are numbered contexts first, and an edge runs from a lower number to a higher, so there is no cycle.
"""

import numpy as np

from qads.dataset.arrays import Floats

EDGE = 0.5


def authority(weights: Floats, salience: Floats, decay: float = 1.0, mu: float = 0.1) -> Floats:
    """Of each vertex, with a mean of 1. `salience` is the share of its words that are salient."""
    edges = weights >= EDGE
    own = 0.3 * np.exp(-decay * edges.mean(axis=0)) + 0.3 * edges.mean(axis=1) + 0.4 * salience
    # The printed sum leaves out the vertex's own term, which gives nothing to one that no edge enters.
    passed = own + own @ (edges * np.exp(mu * weights))
    return passed / passed.mean()


def propagate(weights: Floats, authorities: Floats, gain: float) -> Floats:
    """Where w(u,v) = w(u,v)/2 + gain Au(a) sqrt(w(u,a) w(a,v)) comes to rest, with no weight past 1.

    Repeating that step takes w to twice its second term. An edge depends only on shorter ones, so one pass from the
    shortest to the longest finds the limit exactly. Only a path of two edges that are themselves kept counts.
    """
    result, size = weights.copy(), len(weights)
    for span in range(2, size):
        u = np.arange(size - span)[:, None]
        a = u + np.arange(1, span)
        first, second = result[u, a], result[a, u + span]
        through = 2 * gain * authorities[a] * np.sqrt(first * second) * (np.minimum(first, second) >= EDGE)
        result[u, u + span] = np.maximum(result[u, u + span], through.max(axis=1, keepdims=True).clip(max=1))
    return result


def cut_off(weights: Floats, least_drop: float = 0.2) -> float:
    """The lowest weight to keep: down to 0.5, or to just above the first drop that stands out.

    As printed, the test fires at the second edge whenever it is lower than the first. Here a drop is compared with
    the mean of the i - 1 drops so far, and must also be more than `least_drop`.
    """
    falling = np.sort(weights[weights >= EDGE])[::-1]
    drops = -np.diff(falling)
    stands_out = (drops > 1.5 * np.cumsum(drops) / np.arange(1, len(falling))) & (drops > least_drop)
    return float(falling[stands_out.argmax()]) if stands_out.any() else EDGE
