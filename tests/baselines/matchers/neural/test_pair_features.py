import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np
import torch

from qads.baselines.matchers.neural.encoder.pair_features import competition, neighbours, similarities

QUESTIONS, CANDIDATES = np.array([1, 0, 1, 0]), np.array([2, 2, 3, 3])


@pytest.mark.parametrize("seed", range(3))
def test_similarities_are_those_of_each_two_turns_taken_alone(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 6, 7)
    states = torch.tensor(random.normal(size=(2, lengths.sum(), 5)))
    table = similarities(states, lengths, max_distance=3)

    units = torch.nn.functional.normalize(states - states.mean(1, keepdim=True), dim=2)
    turns = [torch.nn.functional.pad(turn[:, :-1], (0, 0, 0, 1)) for turn in units.split(lengths.tolist(), 1)]
    for turn, slot in np.ndindex(7, 3):
        if slot >= turn:
            assert not table[turn, slot].any()
            continue
        earlier, later = turns[turn - slot - 1], turns[turn]
        cosines, whole = earlier @ later.mT, torch.cosine_similarity(earlier.sum(1), later.sum(1))
        expected = [cosines.amax(2).mean(1), cosines.amax(1).mean(1), cosines.amax((1, 2)), whole]
        torch.testing.assert_close(table[turn, slot], torch.cat(expected))


def test_a_pairs_neighbours_share_its_question_or_its_candidate():
    assert neighbours(QUESTIONS, CANDIDATES).tolist() == [[4, 2, 4, 1], [4, 3, 0, 4], [0, 4, 4, 3], [1, 4, 2, 4]]


def test_the_competitors_are_the_other_answers_to_the_question():
    probabilities = torch.tensor([[1, 0, 0, 0], [1, 0, 0, 0], [0.1, 0.2, 0.7, 0], [0.5, 0, 0.4, 0.1]])
    expected = [[0, 0.4, 0.1], [0, 0.1, 0.1], [0.2, 0, 0.5], [0.7, 0, 0.5]]
    torch.testing.assert_close(competition(probabilities, QUESTIONS, CANDIDATES), torch.tensor(expected))
