import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np
import torch

from qads.baselines.matchers.neural.base import Settings
from qads.baselines.matchers.neural.jia2020.hdm import HdmMatcher
from tests.builders import session


def matcher(**settings):
    return HdmMatcher("hdm", [], torch.zeros(1, 2), Settings(**settings), detector=None)


def test_the_weighted_draw_of_far_pairs_stands_for_all_pairs_and_loses_no_link():
    model, random = matcher(), np.random.default_rng(0)
    dialogue = model._dialogue(session("P" + "D" * 40, "Q " + "O " * 39 + "A0"))
    samples = [model._samples(dialogue, random)[0] for _ in range(1000)]
    assert all({1, 2, 3, 4, 40} <= set(sample.candidates) for sample in samples)
    assert np.mean([len(sample.weights) for sample in samples]) < 10
    assert np.mean([sum(sample.weights) for sample in samples]) == pytest.approx(40, rel=0.05)


def test_pairs_are_of_another_roles_earlier_question_within_reach():
    record = session("PDDPNPD", "Q Q A0 A1 O O O")
    found = matcher(max_distance=3)._probabilities([session("P", "Q"), record], True)
    assert set(zip(found.questions - 1, found.answers - 1)) == {(0, 2), (1, 3), (1, 4)}


def test_a_turn_is_its_last_hundred_words():
    model = HdmMatcher("hdm", ["last"], torch.zeros(2, 2), Settings(), detector=None)
    long, empty = model._dialogue(session("PD", "O O", texts=["word " * 200 + "last", ""])).tokens
    assert (long, empty) == ([0] * 99 + [1], [0])
