"""What the encoder's head is told of each pair of a question and a candidate, besides the two turns themselves."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qads.baselines.matchers.fast.network import successive
from qads.baselines.matchers.neural.inputs import Dialogue
from qads.baselines.matchers.neural.ragged import Ints, starts_of

_MOST = np.array([20, 5, 5, 5, 5, 7])  # Where each of the counts stops.
FACTS = int(_MOST.sum()) + 4
LIKENESSES = 8
NEIGHBOURS = 4
RIVALS = 3


def facts(dialogue: Dialogue, questions: Ints, candidates: Ints) -> NDArray[np.float64]:
    return np.hstack([_counts(dialogue, questions, candidates), _overlaps(dialogue, questions, candidates)])


@torch.no_grad()
def likeness(states: Tensor, lengths: Ints, max_distance: int) -> Tensor:
    """How alike each turn and the turn 1, 2, ... before it are in meaning: (turns, max_distance, LIKENESSES).

    At each of the two layers, these are cosines of token states: of each token's best match in the other turn, as a
    mean over one turn, over the other and at its highest; and of the turns' means. Separators do not count.
    """
    starts, ends, sizes = starts_of(lengths), np.cumsum(lengths), states.new_tensor(lengths)
    owners = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=states.device)
    units = nn.functional.normalize(states - states.mean(1, keepdim=True), dim=2)
    units[:, ends - 1] = 0
    means = units.new_zeros(2, len(lengths), units.shape[2]).index_add(1, owners, units)
    means = nn.functional.normalize(means, dim=2)
    table = states.new_zeros(len(lengths), max_distance, LIKENESSES)
    for turn in range(1, len(lengths)):
        first = max(turn - max_distance, 0)
        earlier = slice(starts[first], starts[turn])
        cosines, whose = units[:, earlier] @ units[:, starts[turn] : ends[turn]].mT, owners[earlier] - first
        ours = cosines.new_zeros(2, turn - first, lengths[turn])
        ours = ours.scatter_reduce(1, whose[:, None].expand_as(cosines), cosines, "amax")
        theirs = cosines.new_zeros(2, turn - first).index_add(1, whose, cosines.amax(2)) / sizes[first:turn]
        whole = (means[:, first:turn] * means[:, turn, None]).sum(2)
        table[turn, : turn - first] = torch.cat([theirs, ours.mean(2), ours.amax(2), whole]).T.flip(0)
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


def rivals(chances: Tensor, questions: Ints, candidates: Ints) -> Tensor:
    """How likely the question is answered before the candidate, and after it, and the candidate answers nothing."""
    distances = candidates - questions
    answers = torch.zeros_like(chances)
    answers[questions, distances] = chances[candidates, distances]
    so_far = answers.cumsum(1)
    before, after = so_far[questions, distances - 1], so_far[questions, -1] - so_far[questions, distances]
    return torch.stack([before, after, chances[candidates, 0]], 1).clamp(max=1)


def _counts(dialogue: Dialogue, questions: Ints, candidates: Ints) -> NDArray[np.bool_]:
    """What lies between the two turns. A count of n sets n flags, so that rare large counts learn from small ones."""
    roles, asks = dialogue.roles, dialogue.asks
    by_role = roles[:, None] == np.arange(roles.max() + 1)
    numbers = [candidates - questions]
    for kind in asks, ~asks:
        so_far = np.cumsum(by_role & kind[:, None], 0)
        numbers += [so_far[candidates - 1, who] - so_far[questions, who] for who in roles[[questions, candidates]]]
    changes = np.cumsum(np.diff(roles, prepend=0) != 0)
    numbers.append(changes[candidates] - changes[questions])
    return np.hstack([count[:, None] > np.arange(most) for count, most in zip(numbers, _MOST)])


def _overlaps(dialogue: Dialogue, questions: Ints, candidates: Ints) -> NDArray[np.float64]:
    """The share of each turn's tokens, and pairs of tokens, that the other has too."""
    shares = []
    for sets in [set(turn[:-1]) for turn in dialogue.tokens], [set(pairwise(turn[:-1])) for turn in dialogue.tokens]:
        sizes = np.array([len(each) + 1 for each in sets])
        shared = np.array([len(sets[q] & sets[c]) for q, c in zip(questions.tolist(), candidates.tolist())])
        shares += [shared / sizes[questions], shared / sizes[candidates]]
    return 4 * np.sqrt(np.column_stack(shares))
