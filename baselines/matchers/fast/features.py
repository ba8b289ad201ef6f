"""What the question detector sees of a turn, and what the linker sees of a turn and an earlier question.

Stored networks take these columns in this order: a change here is a change of the model format.
"""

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
    Encoding,
)
from qads.baselines.matchers.fast.network import Graph, adjacency, chain
from qads.baselines.matchers.fast.turns import Turns
from qads.baselines.ngrams import Codes
from qads.dataset.arrays import Bools, Floats32, Ints

MAX_CANDIDATES = 6
MAX_DISTANCE = 50
# Turns that the detector is unsure of take part both as questions and as answers.
_MAY_ASK, _MAY_ANSWER = 0.2, 0.8
# These bring logits and cosines to about unit variance.
_LOGIT_SCALE = _COSINE_SCALE = 3


class Pairs(NamedTuple):
    answers: Ints
    questions: Ints
    graph: Graph


def turn_graph(turns: Turns, encoding: Encoding) -> Graph:
    symbols, heads = turns.symbols, encoding.heads
    codes, length = symbols.codes, symbols.lengths - 2
    _, following, own_previous, own_following = turns.neighbours

    def count(found: Bools) -> Ints:
        return np.bincount(symbols.owners[found], minlength=turns.count)

    def mean_of_side(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(turns.side, values)[turns.side] / np.bincount(turns.side)[turns.side]

    has_question_mark = count(codes == ord("?")) > 0
    ends_clause = np.roll(codes <= ord("@"), -1)
    # Who opened a session says little in other chats, so a side is known by how it talks.
    side_responds = mean_of_side(_sigmoid(heads[:, RESPONDS]))
    side_asks = np.where(side_responds > 0.5, heads[:, RESPONDER_ASKS], heads[:, OPENER_ASKS])
    asks = _sigmoid((heads[:, ASKS] + side_asks + encoding.cue) / 3)
    columns = {
        **{f"logit_{head}": heads[:, head] / _LOGIT_SCALE for head in range(OPENER_ASKS)},
        "logit_side_asks": side_asks / _LOGIT_SCALE,
        "logit_cue": encoding.cue / _LOGIT_SCALE,
        # Rare question words, which the training data alone would not teach, and clauses that end as questions do.
        "has_interrogative": count(_among(codes, "啥咋几哪谁否何")) > 0,
        "ends_in_ma": count(ends_clause & _among(codes, "吗么嘛")) > 0,
        "ends_in_negation": count(ends_clause & _among(codes, "不没")) > 0,
        "ends_in_ba_ne": count(ends_clause & _among(codes, "吧呢")) > 0,
        "asks": asks,
        "has_question_mark": has_question_mark,
        "ends_in_question_mark": codes[symbols.bounds[1:] - 2] == ord("?"),
        "has_a_not_a": count(np.roll(_among(codes, "不没"), 1) & (codes == np.roll(codes, 2))) > 0,  # 疼不疼
        "length": np.log1p(length) - 2,
        "is_short": length < 3,
        "clauses": np.log1p(count(_among(codes, ",.!"))),
        "changes_side": turns.changes_side,
        "next_changes_side": np.roll(turns.changes_side, -1),
        "is_first": turns.opens,
        "is_last": turns.remaining == 0,
        "position": np.log1p(turns.position) / 2 - 1,
        "remaining": np.log1p(turns.remaining) / 2 - 1,
        "side_asks": mean_of_side(asks),
        "side_question_marks": mean_of_side(has_question_mark),
        "side_responds": side_responds,
        "next_fits_as_answer": _similarity(encoding.asking, following @ encoding.answering),
        "topic_of_own_previous": _similarity(encoding.topic, own_previous @ encoding.topic),
        "topic_of_own_next": _similarity(encoding.topic, own_following @ encoding.topic),
    }
    return Graph(np.ascontiguousarray(_table(columns)), adjacency(turns.neighbours), np.arange(turns.count))


def pair_graph(turns: Turns, encoding: Encoding, turn_nodes: Graph, asks: Floats32) -> Pairs:
    """`asks` is each turn's probability of being a question: the detector's, or 0 and 1 from the gold."""
    a, q, rank = candidates(turns, asks)
    distance, length = a - q, turns.symbols.lengths - 2

    answering = _sigmoid(encoding.heads[:, ANSWERS]) * (1 - asks)
    between = _between(turns, a, q, np.column_stack([asks, 1 - asks, answering, length]))
    changes = np.cumsum(turns.changes_side)
    counts = {
        f"{what}_by_{who}": between[side, column].astype(np.float32)
        for side, who in enumerate(["asker", "responder", "others"])
        for column, what in enumerate(["questions", "statements", "answers"])
    }
    counts["changes_of_side"] = (changes[a] - changes[q]).astype(np.float32)
    similarities = {
        **_overlap("unigrams", encoding.unigrams, a, q),
        **_overlap("bigrams", encoding.bigrams, a, q),
        "same_topic": _similarity(encoding.topic[a], encoding.topic[q]),
        "fits_as_answer": _similarity(encoding.answering[a], encoding.asking[q]),
    }
    nearest, group = np.flatnonzero(rank == 0), np.cumsum(rank == 0) - 1
    pair = {
        **{f"distance_{near}": distance == near for near in range(1, 6)},
        "distance": np.log(distance) - 1,
        "is_nearest": rank == 0,
        "is_second_nearest": rank == 1,
        "rank": np.log1p(rank),
        **{f"any_{name}": np.minimum(values, 1) for name, values in counts.items()},
        **{name: np.log1p(values) for name, values in counts.items()},
        "length_by_asker": np.log1p(between[0, 3]) / 3,
        "length_by_responder": np.log1p(between[1, 3]) / 3,
        **similarities,
        **{
            f"{name}_behind_best": similarities[name] - np.maximum.reduceat(similarities[name], nearest)[group]
            for name in ("shared_unigrams", "shared_bigrams", "same_topic", "fits_as_answer")
        },
    }
    summary = _table(
        {
            "is_question": asks,
            "logit_answers": encoding.heads[:, ANSWERS] / _LOGIT_SCALE,
            "logit_first_of_answer": encoding.heads[:, FIRST_OF_ANSWER] / _LOGIT_SCALE,
            "length": np.log1p(length) - 2,
        }
    )
    previous, following = turns.neighbours[:2]
    turn = np.hstack([turn_nodes.features, summary[:, :1], previous @ summary, following @ summary])
    return Pairs(a, q, Graph(np.hstack([_table(pair), turn[a], turn[q]]), adjacency(chain(q) + chain(a)), a))


def candidates(turns: Turns, asks: Floats32) -> tuple[Ints, Ints, Ints]:
    """The pair rule, vectorised: each turn with its last few candidate questions, nearest first, and their ranks."""
    asking, answers = np.flatnonzero(asks > _MAY_ASK), np.flatnonzero(asks < _MAY_ANSWER)[:, None]
    back = np.searchsorted(asking, answers) - np.arange(1, 3 * MAX_CANDIDATES + 1)
    questions = np.append(asking, 0)[back.clip(0)]
    possible = (back >= 0) & (answers - questions <= np.minimum(turns.position[answers], MAX_DISTANCE))
    possible &= turns.side[questions] != turns.side[answers]
    rank = np.cumsum(possible, axis=1) - 1
    row, column = np.nonzero(possible & (rank < MAX_CANDIDATES))
    return answers[row, 0], questions[row, column], rank[row, column]


def _between(turns: Turns, a: Ints, q: Ints, values: NDArray[Any]) -> NDArray[np.float64]:
    """Sums of `values` strictly between each pair: shape (asker, responder or others; column; pair)."""
    order = np.argsort(turns.side, kind="stable")
    keys = turns.side[order] * turns.count + order
    place = np.argsort(order)
    by_side, by_all = (np.pad(np.cumsum(rows, 0, float), ((1, 0), (0, 0))) for rows in (values[order], values))
    asker = by_side[np.searchsorted(keys, turns.side[q] * turns.count + a)] - by_side[place[q] + 1]
    responder = by_side[place[a]] - by_side[np.searchsorted(keys, turns.side[a] * turns.count + q)]
    others = by_all[a] - by_all[q + 1] - asker - responder
    return np.maximum(0, [asker.T, responder.T, others.T])


def _overlap(name: str, ngrams: csr_array, a: Ints, q: Ints) -> dict[str, Floats32]:
    """The summed IDF of the n-grams that the two turns share: in all, and as a share of each turn's."""
    ones = np.ones(ngrams.shape[1], np.float32)
    shared, whole = ngrams[a].multiply(ngrams[q]) @ ones, ngrams.power(2) @ ones + 3
    return {
        f"shared_{name}": np.log1p(shared / 4),
        f"shared_{name}_of_answer": shared / whole[a],
        f"shared_{name}_of_question": shared / whole[q],
    }


def _among(codes: Codes, characters: str) -> Bools:
    return np.logical_or.reduce([codes == ord(character) for character in characters])


def _similarity(one: Floats32, other: Floats32) -> Floats32:
    return _COSINE_SCALE * np.einsum("ij,ij->i", one, other)


def _sigmoid(logits: Floats32) -> Floats32:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def _table(columns: dict[str, NDArray[Any]]) -> Floats32:
    return np.array(list(columns.values()), np.float32).T
