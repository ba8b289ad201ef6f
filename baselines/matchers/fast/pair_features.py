"""What the linker sees of a turn and an earlier question.

Stored networks take these columns in this order. A new one goes at the end of its table, and changes the model format.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.baselines.matchers.fast.cues import Rows
from qads.baselines.matchers.fast.lexicon import Encoding, Head
from qads.baselines.matchers.fast.network import Graph, adjacency
from qads.baselines.matchers.fast.turn_features import LOGIT_SCALE, rows_of, sigmoid, similarity, table
from qads.baselines.matchers.fast.turns import Turns
from qads.dataset.arrays import Bools, Floats32, Ints

MAX_DISTANCE = 50
_QUESTIONS_SEARCHED = 18
# A turn that the detector is unsure of takes part both as a question and as a plain answer.
_MAY_ASK, _SURELY_ASKS = 0.2, 0.8


class Candidates(NamedTuple):
    """How many earlier questions are weighed for a turn, and for one that is surely a question itself."""

    of_turn: int = 4
    of_question: int = 2


def candidates(turns: Turns, asks: Floats32, limits: Candidates) -> tuple[Ints, Ints, Ints]:
    """The pair rule, vectorised: each turn with its last few candidate questions, nearest first, and their ranks."""
    asking, answers = np.flatnonzero(asks > _MAY_ASK), np.arange(turns.count)[:, None]
    back = np.searchsorted(asking, answers) - np.arange(1, _QUESTIONS_SEARCHED + 1)
    questions = np.append(asking, 0).take(back, mode="clip")
    possible = (back >= 0) & (answers - questions <= np.minimum(turns.position[answers], MAX_DISTANCE))
    possible &= turns.side[questions] != turns.side[answers]
    rank = np.cumsum(possible, axis=1, dtype=np.int8) - 1
    row, column = np.nonzero(possible & (rank < np.where(asks < _SURELY_ASKS, *limits)[:, None]))
    return row, questions[row, column], rank[row, column].astype(int)


def pair_graph(turns: Turns, encoding: Encoding, turn_nodes: Graph, asks: Floats32, limits: Candidates) -> Graph:
    """`asks` is each turn's probability of being a question: the detector's, or 0 and 1 from the gold.

    The graph's `ends` are each pair's answer and question.
    """
    a, q, rank = candidates(turns, asks, limits)
    distance, length, linear = a - q, turns.symbols.lengths - 2, encoding.linear
    _, previous, following, own_previous, own_following = turns.adjacency.T

    answering = sigmoid(linear[:, Head.ANSWERS]) * (1 - asks)
    real_question = asks * sigmoid(-linear[:, Head.RITUAL])
    between = _between(turns, a, q, np.array([asks, 1 - asks, answering, length, real_question]))
    changes = np.cumsum(turns.changes_side)
    counts = {
        f"{what}_by_{who}": sums[column]
        for who, sums in between.items()
        for column, what in enumerate(["questions", "statements", "answers"])
    }
    counts["changes_of_side"] = (changes[a] - changes[q]).astype(np.float32)
    answer_topic, question_topic = encoding.topic.take(a, 0), encoding.topic.take(q, 0)
    similarities = {
        **_overlap("unigrams", encoding.unigrams, a, q),
        **_overlap("bigrams", encoding.bigrams, a, q),
        "same_topic": similarity(answer_topic, question_topic),
        "fits_as_answer": similarity(encoding.answering.take(a, 0), encoding.asking.take(q, 0)),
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
        "length_by_asker": np.log1p(between["asker"][3]) / 3,
        "length_by_responder": np.log1p(between["responder"][3]) / 3,
        **similarities,
        **{
            f"{name}_behind_best": similarities[name] - np.maximum.reduceat(similarities[name], nearest)[group]
            for name in ("shared_unigrams", "shared_bigrams", "same_topic", "fits_as_answer")
        },
        # Format 1 ends here.
        "any_real_question_by_asker": np.minimum(between["asker"][4], 1),
        "any_real_question_by_responder": np.minimum(between["responder"][4], 1),
        "is_first_reply_of_side": (own_previous[a] < q) | (own_previous[a] == turns.count),
        "follows_asker": turns.side[a - 1] == turns.side[q],
        "answer_names_asker": turns.addressee[a] == turns.side[q],
        "question_names_responder": turns.addressee[q] == turns.side[a],
        "topic_before_question": similarity(answer_topic, rows_of(encoding.topic, own_previous[q])),
        "topic_after_question": similarity(answer_topic, rows_of(encoding.topic, own_following[q]))
        * (own_following[q] < a),
        "topic_of_nearer_question": similarity(question_topic, np.roll(question_topic, 1, axis=0)) * (rank > 0),
        "candidates": np.bincount(group)[group] / 2,
        "is_farthest": np.roll(rank == 0, -1),
        # As in 能退吗, 能.
        "echoes_first_symbol": _has(encoding.unigrams, q, encoding.opening[a, 0]),
        "echoes_second_symbol": _has(encoding.unigrams, q, encoding.opening[a, 1]),
    }
    summary = table(
        {
            "is_question": asks,
            "linear_ANSWERS": linear[:, Head.ANSWERS] / LOGIT_SCALE,
            "linear_FIRST_OF_ANSWER": linear[:, Head.FIRST_OF_ANSWER] / LOGIT_SCALE,
            "length": np.log1p(length) - 2,
        }
    )
    turn = np.hstack([summary[:, :1], rows_of(summary, previous), rows_of(summary, following), turn_nodes.features])
    return Graph(table(pair), adjacency(q, a), a, turn, (a, q))


def _between(turns: Turns, a: Ints, q: Ints, values: NDArray[Any]) -> dict[str, Floats32]:
    """Sums of each row of `values` over the turns strictly between each pair, by who spoke."""
    order = np.argsort(turns.side, kind="stable")
    keys = turns.side[order] * turns.count + order
    place = np.argsort(order)
    by_side, by_all = (np.pad(np.cumsum(rows, 1, float), ((0, 0), (1, 0))) for rows in (values[:, order], values))

    def total(sums: NDArray[np.float64], start: Ints, end: Ints) -> NDArray[np.float64]:
        return sums.take(end, axis=1) - sums.take(start, axis=1)

    asker = total(by_side, place[q] + 1, np.searchsorted(keys, turns.side[q] * turns.count + a))
    responder = total(by_side, np.searchsorted(keys, turns.side[a] * turns.count + q), place[a])
    found = {"asker": asker, "responder": responder, "others": total(by_all, q + 1, a) - asker - responder}
    return {who: np.maximum(0, sums, dtype=np.float32) for who, sums in found.items()}


def _has(ngrams: csr_array, rows: Ints, buckets: Rows) -> Bools:
    return np.asarray(ngrams[rows, buckets] > 0) if len(rows) else np.zeros(0, bool)


def _overlap(name: str, ngrams: csr_array, a: Ints, q: Ints) -> dict[str, Floats32]:
    """The summed IDF of the n-grams that the two turns share: in all, and as a share of each turn's."""
    both = ngrams[a].multiply(ngrams[q])
    shared, whole = _row_sums(both.data, both.indptr), _row_sums(ngrams.data**2, ngrams.indptr) + 3
    return {
        f"shared_{name}": np.log1p(shared / 4),
        f"shared_{name}_of_answer": shared / whole[a],
        f"shared_{name}_of_question": shared / whole[q],
    }


def _row_sums(values: Floats32, bounds: Rows) -> Floats32:
    sums = np.add.reduceat(np.append(values, np.float32(0)), bounds[:-1])
    return np.where(np.diff(bounds) > 0, sums, np.float32(0))
