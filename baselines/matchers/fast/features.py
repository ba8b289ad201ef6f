"""What the question detector sees of a turn, and what the linker sees of a turn and an earlier question.

Stored networks take these columns in this order: a change here is a change of the model format.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.baselines.matchers.fast.lexicon import (
    ANSWERS,
    ASKS,
    FIRST_OF_ANSWER,
    OPENER_ASKS,
    RESPONDER_ASKS,
    RESPONDS,
    Reading,
)
from qads.baselines.matchers.fast.network import Floats, Rows, chain, hearing
from qads.baselines.matchers.fast.turns import Turns
from qads.baselines.ngrams import Codes, Indices

CANDIDATES = 6
FARTHEST = 50
# Turns that the detector is unsure of take part both as questions and as answers.
_MAY_ASK, _MAY_ANSWER = 0.2, 0.8


class Pairs(NamedTuple):
    answers: Indices
    questions: Indices
    rows: Rows


def turn_rows(turns: Turns, reading: Reading) -> Rows:
    symbols, kinds = turns.symbols, reading.kinds
    codes, length = symbols.codes, symbols.lengths - 2

    def count(found: NDArray[np.bool_]) -> Indices:
        return np.bincount(symbols.owners[found], minlength=turns.count)

    def mean_of_side(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(turns.side, values)[turns.side] / np.bincount(turns.side)[turns.side]

    marked = count(codes == ord("?")) > 0
    either_or = count(np.roll(_among(codes, "不没"), 1) & (codes == np.roll(codes, 2))) > 0  # 疼不疼, 有没有
    stops = count(_among(codes, ",.!"))
    # Rare question words, which the training data alone would not teach, and clauses that end as questions do.
    interrogative = count(_among(codes, "啥咋几哪谁否何")) > 0
    closing = np.roll(codes <= ord("@"), -1)
    endings = [count(closing & _among(codes, particles)) > 0 for particles in ("吗么嘛", "不没", "吧呢")]
    # Who opened a session says little in other chats, so a side is known by how it talks.
    responds = mean_of_side(_logistic(kinds[:, RESPONDS]))
    by_side = np.where(responds > 0.5, kinds[:, RESPONDER_ASKS], kinds[:, OPENER_ASKS])
    asks = _logistic((kinds[:, ASKS] + by_side + reading.cue) / 3)
    columns = [
        *(kinds[:, :OPENER_ASKS] / 3).T,
        *(by_side / 3, reading.cue / 3, interrogative, *endings),
        *(asks, marked, codes[symbols.bounds[1:] - 2] == ord("?"), either_or),
        *(np.log1p(length) - 2, length < 3, np.log1p(stops)),
        *(turns.takes_over, np.roll(turns.takes_over, -1), turns.opens, turns.left == 0),
        *(np.log1p(turns.place) / 2 - 1, np.log1p(turns.left) / 2 - 1),
        *(mean_of_side(asks), mean_of_side(marked), responds),
        3 * _dot(reading.asking, turns.neighbours[1] @ reading.answering),
        *(3 * _dot(reading.topic, neighbour @ reading.topic) for neighbour in turns.neighbours[2:]),
    ]
    return Rows(np.ascontiguousarray(_table(columns)), hearing(turns.neighbours), np.arange(turns.count))


def pair_rows(turns: Turns, reading: Reading, described: Rows, asks: Floats) -> Pairs:
    """`asks` is each turn's probability of being a question: the detector's, or 0 and 1 from the gold."""
    a, q, rank = _candidates(turns, asks)
    distance, length = a - q, turns.symbols.lengths - 2
    neighbours = hearing(chain(q) + chain(a))

    answering = _logistic(reading.kinds[:, ANSWERS]) * (1 - asks)
    between = _between(turns, a, q, np.column_stack([asks, 1 - asks, answering, length]))
    changes = np.cumsum(turns.takes_over)
    counts = np.vstack([between[:, :3].reshape(9, -1), changes[a] - changes[q]]).astype(np.float32)

    shared = [*_overlap(reading.singles, a, q), *_overlap(reading.doubles, a, q)]
    alike = [3 * _dot(reading.topic[a], reading.topic[q]), 3 * _dot(reading.answering[a], reading.asking[q])]
    nearest = np.flatnonzero(rank == 0)
    group = np.cumsum(rank == 0) - 1
    behind_best = [each - np.maximum.reduceat(each, nearest)[group] for each in (shared[0], shared[3], *alike)]

    pair = _table(
        [
            *(distance == near for near in range(1, 6)),
            *(np.log(distance) - 1, rank == 0, rank == 1, np.log1p(rank)),
            *np.minimum(counts, 1),
            *np.log1p(counts),
            *np.log1p(between[:2, 3]) / 3,
            *shared,
            *alike,
            *behind_best,
        ]
    )
    brief = _table([asks, *reading.kinds[:, [ANSWERS, FIRST_OF_ANSWER]].T / 3, np.log1p(length) - 2])
    turn = np.hstack([described.features, brief[:, :1], *(near @ brief for near in turns.neighbours[:2])])
    return Pairs(a, q, Rows(np.hstack([pair, turn[a], turn[q]]), neighbours, a))


def _candidates(turns: Turns, asks: Floats) -> tuple[Indices, Indices, Indices]:
    """Each turn with the last few questions of other sides, nearest first, and each one's rank."""
    asking, answers = np.flatnonzero(asks > _MAY_ASK), np.flatnonzero(asks < _MAY_ANSWER)[:, None]
    back = np.searchsorted(asking, answers) - np.arange(1, 3 * CANDIDATES + 1)
    questions = np.append(asking, 0)[back.clip(0)]
    possible = (back >= 0) & (answers - questions <= np.minimum(turns.place[answers], FARTHEST))
    possible &= turns.side[questions] != turns.side[answers]
    rank = np.cumsum(possible, axis=1) - 1
    row, column = np.nonzero(possible & (rank < CANDIDATES))
    return answers[row, 0], questions[row, column], rank[row, column]


def _between(turns: Turns, a: Indices, q: Indices, values: NDArray[Any]) -> NDArray[np.float64]:
    """Sums of `values` strictly between each pair: shape (asker, responder or others; column; pair)."""
    order = np.argsort(turns.side, kind="stable")
    keys = turns.side[order] * turns.count + order
    place = np.argsort(order)
    by_side, by_all = (np.pad(np.cumsum(each, 0, float), ((1, 0), (0, 0))) for each in (values[order], values))
    asker = by_side[np.searchsorted(keys, turns.side[q] * turns.count + a)] - by_side[place[q] + 1]
    responder = by_side[place[a]] - by_side[np.searchsorted(keys, turns.side[a] * turns.count + q)]
    others = by_all[a] - by_all[q + 1] - asker - responder
    return np.maximum(0, [asker.T, responder.T, others.T])


def _overlap(grams: csr_array, a: Indices, q: Indices) -> list[Floats]:
    """The rarity of the n-grams that the two turns share: in all, and as a part of each turn's."""
    ones = np.ones(grams.shape[1], np.float32)
    shared, whole = grams[a].multiply(grams[q]) @ ones, grams.power(2) @ ones + 3
    return [np.log1p(shared / 4), shared / whole[a], shared / whole[q]]


def _among(codes: Codes, characters: str) -> NDArray[np.bool_]:
    return np.logical_or.reduce([codes == ord(each) for each in characters])


def _dot(one: Floats, other: Floats) -> Floats:
    return np.einsum("ij,ij->i", one, other)


def _logistic(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def _table(columns: Iterable[NDArray[Any]]) -> Floats:
    return np.array(list(columns), np.float32).T
