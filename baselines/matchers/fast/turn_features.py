"""What the question detector sees of a turn.

Stored networks take these columns in this order. A new one goes at the end, and changes the model format.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.baselines.matchers.fast.lexicon import LENGTH_DAMPING, LONGEST_NGRAM, Encoding, Head
from qads.baselines.matchers.fast.network import Graph
from qads.baselines.matchers.fast.turns import Turns
from qads.baselines.ngrams import Codes
from qads.dataset.arrays import Bools, Floats32, Ints

# These bring logits and cosines to about unit variance.
LOGIT_SCALE = _COSINE_SCALE = 3
_LATER_HEADS = [head for head in Head if Head.IS_Q <= head < Head.NARROW_CONVENTION]
# A session of an unknown domain scores about zero, and should get our own convention.
_NARROW_MARGIN = 0.08


def narrow_convention(turns: Turns, encoding: Encoding) -> Bools:
    """Whether each turn's session reads like a corpus whose labellers count no problems as Q, and link less."""
    lengths = turns.symbols.lengths
    sums = np.bincount(turns.session, encoding.linear[:, Head.NARROW_CONVENTION] * lengths**LENGTH_DAMPING)
    return (sums > _NARROW_MARGIN * LONGEST_NGRAM * np.bincount(turns.session, lengths))[turns.session]


def turn_graph(turns: Turns, encoding: Encoding, narrow: Bools) -> Graph:
    symbols, linear, cues = turns.symbols, encoding.linear, encoding.cues
    codes, length = symbols.codes, symbols.lengths - 2
    numbers, _, following, own_previous, own_following = turns.adjacency.T
    side_sizes = np.bincount(turns.side)[turns.side]
    session_sizes = turns.position + turns.remaining + 1

    def count(found: Bools) -> Ints:
        return np.bincount(symbols.owners[found], minlength=turns.count)

    def mean_of_side(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(turns.side, values)[turns.side] / side_sizes

    has_question_mark = count(codes == ord("?")) > 0
    ends_clause = np.roll(codes <= ord("@"), -1)
    # Who opened a session says little in other chats, so a side is known by how it talks.
    side_responds = mean_of_side(sigmoid(linear[:, Head.RESPONDS]))
    side_asks = np.where(side_responds > 0.5, linear[:, Head.RESPONDER_ASKS], linear[:, Head.OPENER_ASKS])
    asks = sigmoid((linear[:, Head.ASKS] + side_asks + cues[:, Head.ASKS]) / 3)
    is_q = sigmoid((linear[:, Head.IS_Q] + cues[:, Head.IS_Q]) / 2)
    is_real_q = is_q * sigmoid(-linear[:, Head.RITUAL])
    asked_before, said_before = sums_before(turns.side, np.column_stack([is_real_q, length])).T
    new_side = turns.side == numbers
    columns = {
        **{f"linear_{head.name}": linear[:, head] / LOGIT_SCALE for head in Head if head < Head.OPENER_ASKS},
        "linear_side_asks": side_asks / LOGIT_SCALE,
        "cue_ASKS": cues[:, Head.ASKS] / LOGIT_SCALE,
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
        "next_fits_as_answer": similarity(encoding.asking, rows_of(encoding.answering, following)),
        "topic_of_own_previous": similarity(encoding.topic, rows_of(encoding.topic, own_previous)),
        "topic_of_own_next": similarity(encoding.topic, rows_of(encoding.topic, own_following)),
        # Format 1 ends here.
        **{f"linear_{head.name}": linear[:, head] / LOGIT_SCALE for head in _LATER_HEADS},
        **{f"cue_{head.name}": cues[:, head] / LOGIT_SCALE for head in Head if 0 < head < Head.NARROW_CONVENTION},
        "narrow_convention": narrow,
        "is_q": is_q,
        "side_has_asked": np.minimum(asked_before, 1),
        "side_questions_before": np.log1p(asked_before),
        "side_length_before": np.log1p(said_before) / 3,
        "length_for_side": np.log1p(length) - mean_of_side(np.log1p(length)),
        "is_first_of_side": new_side,
        "is_last_of_side": own_following == turns.count,
        "by_opener": turns.by_opener,
        "sides": np.log(np.maximum(np.bincount(turns.session, new_side), 2) / 2)[turns.session],
        "names_someone": turns.addressee >= 0,
        # Where a side's messages were merged, sides alternate and turns are long.
        "session_changes_side": 2 * np.bincount(turns.session, turns.changes_side)[turns.session] / session_sizes - 1,
        "side_length": mean_of_side(np.log1p(length)) - 2,
        "side_share": 2 * side_sizes / session_sizes - 1,
    }
    return Graph(table(columns), turns.adjacency, numbers)


def sums_before(keys: Ints, values: NDArray[Any]) -> NDArray[np.float64]:
    """For each row, the sum of `values` over the earlier rows with its key. A key is the number of its first row."""
    order = np.argsort(keys, kind="stable")
    sums = np.empty(values.shape)
    sums[order] = np.cumsum(values[order], 0, float) - values[order]
    return np.maximum(0, sums - sums[keys])


def rows_of(values: Floats32, neighbours: Ints) -> Floats32:
    """The row of each turn's neighbour, or zeros if it has none."""
    rows = values.take(neighbours, axis=0, mode="clip")
    rows[neighbours == len(values)] = 0
    return rows


def similarity(one: Floats32, other: Floats32) -> Floats32:
    return _COSINE_SCALE * np.einsum("ij,ij->i", one, other)


def sigmoid(logits: Floats32) -> Floats32:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def table(columns: dict[str, NDArray[Any]]) -> Floats32:
    return np.array(list(columns.values()), np.float32).T


def _among(codes: Codes, characters: str) -> Bools:
    return np.logical_or.reduce([codes == ord(character) for character in characters])
