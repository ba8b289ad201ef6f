from math import atanh, log, tanh

import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np
import torch

from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.jia2020.base import Turns
from qads.baselines.matchers.neural.jia2020.hdm_network import (
    VARIANTS,
    HdmNetwork,
    HistoryAttention,
    MatchLstm,
    pair_of,
)
from tests.builders import session

# Turn 2 is the question and turn 5 the candidate.
ROLES = "PDPDPDP"
TOKENS = [[1, 2], [3], [4, 5, 6], [7, 8], [9], [10, 11], [12]]


def network(kind):
    torch.manual_seed(0)
    made = HdmNetwork(VARIANTS[kind], torch.randn(20, 6), dropout=0.3).eval().requires_grad_(False)
    if made.distance is not None:
        made.distance.copy_(torch.arange(10.0))
    return made.double()


def logits(made, pairs=((2, 5),), tokens=TOKENS, roles=ROLES):
    dialogue = Dialogue.of(session(roles), tokens, np.zeros(len(roles), bool))
    return made(made.encoder([dialogue]), [pair_of(made.switches, roles, *pair) for pair in pairs])


def test_history_attention_on_a_case_worked_by_hand():
    # With W_Q = W_H = 1 and v = 2 ln 3, s = 2 ln 3 tanh(h + d). The history is d = 0 and d = atanh(1/2).
    # For h = 0:  s = (0, ln 3),              a = (1/4, 3/4),  c = 3/4 d.
    # For h = d:  s = (ln 3, 2 ln 3 * 4/5),   a = (1, 3^0.6) / (1 + 3^0.6), since tanh(2d) = 4/5.
    # A word with no history gets c = 0.
    attention, d = HistoryAttention(1), atanh(0.5)
    weights = {"word.weight": 1, "history.weight": 1, "v.weight": 2 * log(3)}
    attention.load_state_dict({name: torch.tensor([[value]]) for name, value in weights.items()})
    words = Turns(torch.tensor([[0], [d], [5]]), np.array([2, 1]))

    contexts = attention(words, torch.tensor([[0], [99], [d]]), [[0, 2], []])

    assert contexts[:, 0].tolist() == pytest.approx([0.75 * d, 3**0.6 / (1 + 3**0.6) * d, 0])


def test_match_lstm_on_a_case_worked_by_hand():
    # W_NQ = 1, W_Q = 1, W_p = -2, v = 2 ln 3. The gates stand at 1/2, and the LSTM's new value is tanh(f^p + c).
    # The question is f^q = (0, d) as above, and the candidate f^p = (0, 2 p_1), so that both steps' queries are 0.
    d = atanh(0.5)
    memory = tanh(0.75 * d) / 2
    first = tanh(memory) / 2
    second = tanh(memory / 2 + tanh(2 * first + 0.75 * d) / 2) / 2
    match = MatchLstm(1).requires_grad_(False)
    for weight in match.parameters():
        weight.zero_()
    for layer, value in (match.candidate, 1), (match.question, 1), (match.previous, -2), (match.v, 2 * log(3)):
        layer.weight.fill_(value)
    match.lstm.weight_ih[2] = 1

    last = match(Turns(torch.tensor([[0], [d]]), np.array([2])), Turns(torch.tensor([[0], [2 * first]]), np.array([2])))

    assert last.item() == pytest.approx(second)


def test_match_lstm_has_the_states_and_gradients_of_the_equations_taken_word_by_word():
    torch.manual_seed(0)
    match, asked, said = MatchLstm(4), [2, 5, 1], [1, 4, 3]
    questions, candidates = torch.randn(sum(asked), 4), torch.randn(sum(said), 4)
    plain = []
    for question, candidate in zip(questions.split(asked), candidates.split(said)):
        p = memory = torch.zeros(4)
        for word in candidate:
            s = match.v((match.candidate(word) + match.question(question) + match.previous(p)).tanh())
            p, memory = match.lstm(torch.cat([word, s[:, 0].softmax(0) @ question]), (p, memory))
        plain.append(p)

    ours = match(Turns(questions, np.array(asked)), Turns(candidates, np.array(said)))

    torch.testing.assert_close(ours, torch.stack(plain))
    gradients = [torch.autograd.grad(last.square().sum(), [*match.parameters()]) for last in (ours, torch.stack(plain))]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("kind", VARIANTS)
def test_a_pair_scores_the_same_alone_and_in_a_batch(kind):
    made, pairs = network(kind), [(0, 1), (2, 5), (0, 5), (1, 6), (2, 3)]
    torch.testing.assert_close(logits(made, pairs), torch.cat([logits(made, [pair]) for pair in pairs]))


@pytest.mark.parametrize(
    ("kind", "question_history", "candidate_history"),
    [
        ("hdm", [3], [4]),
        ("hty", [3], [4]),
        ("dis", [], []),
        ("mlstm", [], []),
        ("qh", [1], [0]),
        ("ah", [1, 3], [0, 2, 4]),
        ("nm", [4], [3]),
        ("id", [4, 3], [4, 3]),
    ],
)
def test_each_variant_reads_its_own_history_and_no_other_turn(kind, question_history, candidate_history):
    made = network(kind)
    assert pair_of(made.switches, ROLES, 2, 5) == (2, 5, question_history, candidate_history)
    reworded = ([*TOKENS[:turn], [19], *TOKENS[turn + 1 :]] for turn in range(len(TOKENS)))
    matter = {turn for turn, tokens in enumerate(reworded) if abs(logits(made, tokens=tokens) - logits(made)) > 1e-12}
    assert matter == {2, 5, *question_history, *candidate_history}


def test_the_same_weights_score_differently_under_each_way_of_attending():
    assert len({round(logits(network(kind)).item(), 10) for kind in ("hdm", "qh", "ah", "nm", "id")}) == 5


@pytest.mark.parametrize(("kind", "expected"), [("dis", [0, 1, 9, 9]), ("mlstm", [0, 0, 0, 0])])
def test_distance_has_ten_slots_and_the_last_is_for_ten_or_more(kind, expected):
    scores = logits(network(kind), [(0, 1), (0, 2), (0, 10), (0, 12)], [[1]] + [[2]] * 12, "P" + "D" * 12)
    assert (scores - scores[0]).tolist() == pytest.approx(expected)


def test_hty_is_hdm_without_the_distance():
    assert (logits(network("hdm")) - logits(network("hty"))).item() == pytest.approx(2)


def test_history_is_the_last_ten_turns_of_each_side_and_a_third_role_joins_the_responder():
    pair = pair_of(VARIANTS["hdm"], "P" + "DNP" * 12 + "D", 0, 37)
    assert pair.candidate_history == list(range(9, 37, 3))
    assert pair.question_history == [22, 23, 25, 26, 28, 29, 31, 32, 34, 35]
