"""The features of each pair of a question and a candidate, which the encoder's head gets besides the two turns."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from qads.baselines.matchers.fast.network import successive
from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.ragged import starts_of
from qads.dataset.arrays import Bools, Floats, Ints

# Multiplies the features that lie between 0 and 1, which would learn slowly beside many inputs of unit variance.
FEATURE_SCALE = 4

# The counts of what lies between the two turns, in the order of their columns, and where each is capped.
_COUNT_CAPS = {
    "distance": 20,
    "asker_questions": 5,
    "responder_questions": 5,
    "asker_non_questions": 5,
    "responder_non_questions": 5,
    "role_changes": 7,
}
_OVERLAPS = 4
PAIR_FEATURES = sum(_COUNT_CAPS.values()) + _OVERLAPS
SIMILARITIES = 8
NEIGHBOURS = 4
COMPETITION_FEATURES = 3


def pair_features(dialogue: Dialogue, questions: Ints, candidates: Ints) -> Floats:
    return np.hstack([_counts(dialogue, questions, candidates), _overlaps(dialogue, questions, candidates)])


@torch.no_grad()
def similarities(states: Tensor, lengths: Ints, max_distance: int) -> Tensor:
    """The similarity of each turn to the turn 1, 2, ... before it: (turns, max_distance, SIMILARITIES).

    At each of the two layers, these are cosines of token states: of each token's best match in the other turn, as a
    mean over one turn, over the other and at its highest; and of the turns' means. Separators do not count.
    """
    starts, ends, sizes = starts_of(lengths), np.cumsum(lengths), states.new_tensor(lengths)
    owners = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=states.device)
    units = nn.functional.normalize(states - states.mean(1, keepdim=True), dim=2)
    units[:, ends - 1] = 0
    means = units.new_zeros(2, len(lengths), units.shape[2]).index_add(1, owners, units)
    means = nn.functional.normalize(means, dim=2)
    table = states.new_zeros(len(lengths), max_distance, SIMILARITIES)
    for turn in range(1, len(lengths)):
        first = max(turn - max_distance, 0)
        earlier = slice(starts[first], starts[turn])
        cosines, earlier_turn = units[:, earlier] @ units[:, starts[turn] : ends[turn]].mT, owners[earlier] - first
        later_best = cosines.new_zeros(2, turn - first, lengths[turn])
        later_best = later_best.scatter_reduce(1, earlier_turn[:, None].expand_as(cosines), cosines, "amax")
        earlier_best = cosines.new_zeros(2, turn - first).index_add(1, earlier_turn, cosines.amax(2))
        of_means = (means[:, first:turn] * means[:, turn, None]).sum(2)
        columns = [earlier_best / sizes[first:turn], later_best.mean(2), later_best.amax(2), of_means]
        table[turn, : turn - first] = torch.cat(columns).T.flip(0)
    return table


def neighbours(questions: Ints, candidates: Ints) -> Ints:
    """For each pair, the pairs before and after it with its question, and those with its candidate.

    Where there is none, the number is one past the last pair.
    """
    found = np.full((len(questions), NEIGHBOURS), len(questions))
    for column, turns in (0, questions), (2, candidates):
        earlier, later = successive(turns)
        found[later, column], found[earlier, column + 1] = earlier, later
    return found


def competition(probabilities: Tensor, questions: Ints, candidates: Ints) -> Tensor:
    """How likely the question is answered before the candidate, and after it, and the candidate answers nothing."""
    distances = candidates - questions
    answers = torch.zeros_like(probabilities)
    answers[questions, distances] = probabilities[candidates, distances]
    so_far = answers.cumsum(1)
    before, after = so_far[questions, distances - 1], so_far[questions, -1] - so_far[questions, distances]
    return torch.stack([before, after, probabilities[candidates, 0]], 1).clamp(max=1)


def _counts(dialogue: Dialogue, questions: Ints, candidates: Ints) -> Bools:
    """In thermometer code: a count of n sets n flags, so that rare large counts learn from small ones."""
    roles, is_question = dialogue.roles, dialogue.is_question

    def between(counted: Bools, role: Ints) -> Ints:
        so_far = np.cumsum((roles[:, None] == np.arange(roles.max() + 1)) & counted[:, None], 0)
        return so_far[candidates - 1, role] - so_far[questions, role]

    changes = np.cumsum(np.diff(roles, prepend=0) != 0)
    counts = {
        "distance": candidates - questions,
        "asker_questions": between(is_question, roles[questions]),
        "responder_questions": between(is_question, roles[candidates]),
        "asker_non_questions": between(~is_question, roles[questions]),
        "responder_non_questions": between(~is_question, roles[candidates]),
        "role_changes": changes[candidates] - changes[questions],
    }
    return np.hstack([counts[name][:, None] > np.arange(cap) for name, cap in _COUNT_CAPS.items()])


def _overlaps(dialogue: Dialogue, questions: Ints, candidates: Ints) -> Floats:
    """The share of each turn's unigrams, and of its bigrams, that the other has too."""
    unigrams = [set(turn[:-1]) for turn in dialogue.tokens]
    bigrams = [set(pairwise(turn[:-1])) for turn in dialogue.tokens]
    shares = []
    for ngrams in unigrams, bigrams:
        sizes = np.array([len(turn) + 1 for turn in ngrams])
        shared = np.array([len(ngrams[q] & ngrams[c]) for q, c in zip(questions.tolist(), candidates.tolist())])
        shares += [shared / sizes[questions], shared / sizes[candidates]]
    return FEATURE_SCALE * np.sqrt(np.column_stack(shares))
