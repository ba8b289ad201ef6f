"""Which split each group of records goes to, so that the sizes come as near to the ratio as the groups allow."""

import random
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

_ATTEMPTS = 20


class Group(NamedTuple):
    """Records that go to one split together. `rank` is a seeded hash, which orders groups that are otherwise alike."""

    size: int
    assisted: int
    rank: bytes


def apportion(total: int, ratio: Sequence[float]) -> list[int]:
    """Whole numbers in the ratio that add up to `total`, by largest remainder."""
    weights = [Fraction(str(part)) for part in ratio]
    shares = [total * weight / sum(weights) for weight in weights]
    sizes = [int(share) for share in shares]
    for split in sorted(range(len(sizes)), key=lambda i: sizes[i] - shares[i])[: total - sum(sizes)]:
        sizes[split] += 1
    return sizes


def place(groups: Sequence[Group], filled: Sequence[int], ratio: Sequence[float], seed: int) -> list[int]:
    """The split of each group, given how many records each split holds already."""
    room = _room(sum(group.size for group in groups), filled, ratio)
    # Large groups go first, while there is room for them; single records then make the sizes exact.
    order = sorted(range(len(groups)), key=lambda i: (-groups[i].size, -groups[i].assisted, groups[i].rank))
    ordered, draws = [groups[i] for i in order], random.Random(seed)
    miss, best = _attempt(ordered, room, draws)
    for _ in range(_ATTEMPTS):
        if miss:
            miss, best = min((miss, best), _attempt(ordered, room, draws), key=lambda attempt: attempt[0])
    return [split for _, split in sorted(zip(order, best))]


def _room(new: int, filled: Sequence[int], ratio: Sequence[float]) -> list[int]:
    """How many new records each split should get. One that is over its share gets none, and the rest share them."""
    held = [count if part else 0 for count, part in zip(filled, ratio)]
    room = [size - count for size, count in zip(apportion(new + sum(held), ratio), held)]
    if min(room) >= 0:
        return room
    return _room(new, filled, [part if free >= 0 else 0 for part, free in zip(ratio, room)])


def _attempt(groups: Sequence[Group], wanted: Sequence[int], draws: random.Random) -> tuple[int, list[int]]:
    """How many records one random placing puts over the wanted sizes, and that placing."""
    room, splits = list(wanted), []
    waiting = sum(group.size for group in groups if group.assisted)
    for group in groups:
        fitting = [split for split, free in enumerate(room) if free >= group.size]
        if not fitting:
            split = room.index(max(room))
        elif group.assisted:
            split = fitting[0]
        else:
            split = _draw(group.size, _unreserved(room, waiting), draws, otherwise=fitting[-1])
        waiting -= group.size if group.assisted else 0
        room[split] -= group.size
        splits.append(split)
    return -sum(free for free in room if free < 0), splits


def _unreserved(room: Sequence[int], waiting: int) -> list[int]:
    """The room left once the model-assisted records still to come have taken theirs: train first, and test last."""
    left = []
    for free in room:
        taken = min(max(free, 0), waiting)
        left.append(free - taken)
        waiting -= taken
    return left


def _draw(size: int, room: Sequence[int], draws: random.Random, otherwise: int) -> int:
    # Only `random()` is promised to give the same numbers in every Python.
    weights = [free if free >= size else 0 for free in room]
    point = draws.random() * sum(weights)
    for split, weight in enumerate(weights):
        if (point := point - weight) < 0:
            return split
    return otherwise
