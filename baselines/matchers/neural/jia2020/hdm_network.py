"""The history and distance model (HDM) of Jia, Zhang, Zhang and Zhu (2020), with a switch for each of its variants."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.neural.jia2020.base import TURN_SIZE, TurnEncoder, Turns
from qads.baselines.matchers.neural.ragged import attend, packed_order, rows, run_lstm, spans, starts_of
from qads.dataset.arrays import Ints

DISTANCES = 10

_MATCH_SIZE = 256
_HISTORY_TURNS = 10


class Switches(NamedTuple):
    distance: bool = True
    history: Literal["between", "before question", "before candidate"] | None = "between"
    attends_to: Literal["other role", "own role", "all"] = "other role"


VARIANTS = {
    "hdm": Switches(),
    "hty": Switches(distance=False),
    "dis": Switches(history=None),
    "mlstm": Switches(distance=False, history=None),
    "qh": Switches(history="before question"),
    "ah": Switches(history="before candidate"),
    "nm": Switches(attends_to="own role"),
    "id": Switches(attends_to="all"),
}


class Pair(NamedTuple):
    """Two turns, and the history turns that the words of each attend to."""

    question: int
    candidate: int
    question_history: list[int]
    candidate_history: list[int]


def pair_of(switches: Switches, roles: Sequence[int], question: int, candidate: int, first: int = 0) -> Pair:
    """`roles` are those of the session, whose turn 0 is turn `first` of the batch."""
    history = {
        "between": range(question + 1, candidate),
        "before question": range(question),
        "before candidate": range(candidate),
        None: range(0),
    }[switches.history]
    asker = [first + turn for turn in history if roles[turn] == roles[question]][-_HISTORY_TURNS:]
    others = [first + turn for turn in history if roles[turn] != roles[question]][-_HISTORY_TURNS:]
    attended = {"other role": (others, asker), "own role": (asker, others), "all": (asker + others, asker + others)}
    return Pair(first + question, first + candidate, *attended[switches.attends_to])


class HistoryAttention(nn.Module):
    """c_i = sum_j a_ij d_j, where a_i is the softmax over j of v . tanh(W_Q h_i + W_H d_j)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.word = nn.Linear(size, size, bias=False)
        self.history = nn.Linear(size, size, bias=False)
        self.v = nn.Linear(size, 1, bias=False)

    def forward(self, words: Turns, turns: Tensor, histories: Sequence[list[int]]) -> Tensor:
        """c for each word, where the words of sequence n attend to the rows `histories[n]` of `turns`."""
        counts = np.array([len(history) for history in histories])
        listed = np.array([turn for history in histories for turn in history], np.int64)
        for_word = np.repeat(counts, words.lengths)
        i = np.repeat(np.arange(len(for_word)), for_word)
        j = listed[spans(np.repeat(starts_of(counts), words.lengths), for_word)]
        scores = self.v((rows(self.word(words.states), i) + rows(self.history(turns), j)).tanh())[:, 0]
        return attend(scores, rows(turns, j), torch.as_tensor(i, device=turns.device), len(for_word))


class MatchLstm(nn.Module):
    """p_i = LSTM(p_(i-1), [f^p_i; c_i]), where c_i weighs f^q by v . tanh(W_NQ f^p_i + W_Q f^q_j + W_p p_(i-1))."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.candidate = nn.Linear(size, size, bias=False)
        self.question = nn.Linear(size, size, bias=False)
        self.previous = nn.Linear(size, size, bias=False)
        self.v = nn.Linear(size, 1, bias=False)
        self.lstm = nn.LSTMCell(2 * size, size)

    def forward(self, questions: Turns, candidates: Turns) -> Tensor:
        """The last p of each pair."""
        # With the longest candidate first, the pairs that are still running at any step are the first so many.
        order = np.argsort(-candidates.lengths, kind="stable")
        questions, candidates = questions.take(order), candidates.take(order)
        packed, batch_sizes = packed_order(candidates.lengths)
        words = rows(candidates.states, packed)
        values, keys, ends = questions.states, self.question(questions.states), np.cumsum(questions.lengths)
        owners = torch.as_tensor(np.repeat(np.arange(len(order)), questions.lengths), device=keys.device)
        hidden = cell = words.new_zeros(len(order), self.lstm.hidden_size)
        states = []
        # Each input depends on the last state, so this steps a cell and cannot be an nn.LSTM.
        for word, query in zip(words.split(batch_sizes), self.candidate(words).split(batch_sizes)):
            if (running := len(word)) < len(hidden):
                hidden, cell, end = hidden[:running], cell[:running], ends[running - 1]
                keys, values, owners = keys[:end], values[:end], owners[:end]
            queries = (query + self.previous(hidden)).index_select(0, owners)
            context = attend((keys + queries).tanh() @ self.v.weight[0], values, owners, running)
            hidden, cell = self.lstm(torch.cat([word, context], 1), (hidden, cell))
            states.append(hidden)
        last_words = np.argsort(packed)[np.cumsum(candidates.lengths) - 1]
        return rows(torch.cat(states), last_words[np.argsort(order)])


class HdmNetwork(nn.Module):
    def __init__(self, switches: Switches, vectors: Tensor, dropout: float) -> None:
        super().__init__()
        self.switches = switches
        self.encoder = TurnEncoder(vectors, dropout)
        self.attention = HistoryAttention(TURN_SIZE) if switches.history else None
        self.lstm = nn.LSTM(2 * TURN_SIZE if switches.history else TURN_SIZE, _MATCH_SIZE)
        self.match = MatchLstm(_MATCH_SIZE)
        self.dropout = nn.Dropout(dropout)
        # A softmax over two classes is the sigmoid of one score, and W [p; one-hot distance] is a sum of two terms.
        self.output = nn.Linear(_MATCH_SIZE, 1)
        self.distance = nn.Parameter(torch.zeros(DISTANCES)) if switches.distance else None

    def forward(self, turns: Turns, pairs: Sequence[Pair]) -> Tensor:
        """The log odds of each pair, from the turns as `encoder` read them."""
        questions, candidates = np.array([pair[:2] for pair in pairs]).T
        both, first, second = np.concatenate([questions, candidates]), *np.arange(2 * len(pairs)).reshape(2, -1)
        if self.attention is None:  # A turn then reads the same in every pair, so once is enough.
            both, places = np.unique(both, return_inverse=True)
            first, second = places[first], places[second]
        words = turns.take(both)
        inputs = words.states
        if self.attention is not None:
            histories = [pair.question_history for pair in pairs] + [pair.candidate_history for pair in pairs]
            inputs = torch.cat([inputs, self.attention(words, turns.last, histories)], 1)
        fused = Turns(run_lstm(self.lstm, inputs, words.lengths), words.lengths)
        logits = self.output(self.dropout(self.match(fused.take(first), fused.take(second))))[:, 0]
        return (
            logits if self.distance is None else logits + rows(self.distance, distance_bucket(candidates - questions))
        )


def distance_bucket(distances: Ints) -> Ints:
    return np.minimum(distances, DISTANCES) - 1
