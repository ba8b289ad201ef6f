"""How a labelling of a session compares with its gold.

Each score is a numerator and a denominator, which sum over sessions into the micro average.
"""

from collections import Counter

from qads.dataset.statistics import DISTANCES, distance_group
from qads.schemas.records import Labelling

Ratios = dict[str, tuple[float, float]]


def link_ratios(gold: Labelling, predicted: Labelling) -> Ratios:
    right = set(gold.links) & set(predicted.links)
    found, wanted = Counter(map(distance_group, right)), Counter(map(distance_group, gold.links))
    return {
        "precision": (len(right), len(predicted.links)),
        "recall": (len(right), len(gold.links)),
        "f1": (2 * len(right), len(predicted.links) + len(gold.links)),
        **{f"recall_at_{group}": (found[group], wanted[group]) for group in DISTANCES},
        "question_accuracy": (sum((a == "Q") == (b == "Q") for a, b in zip(gold.tags, predicted.tags)), len(gold.tags)),
        "changes": (len(differing_turns(gold, predicted)), 1),
    }


def differing_turns(one: Labelling, other: Labelling) -> list[int]:
    """The turns or clauses whose tag, link or duplicate differs: those to click to make one into the other."""
    arrows = ({*one.links} ^ {*other.links}) | ({*(one.duplicates or ())} ^ {*(other.duplicates or ())})
    relinked = {turn for turn, _ in arrows}
    return [turn for turn, (a, b) in enumerate(zip(one.tags, other.tags)) if a != b or turn in relinked]
