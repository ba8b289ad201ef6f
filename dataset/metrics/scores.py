"""How a labelling of a session compares with its gold.

Each score is a numerator and a denominator, which sum over sessions into the micro average.
"""

from collections import Counter
from collections.abc import Set
from typing import Any

from qads.dataset.labels.segments import kept_clauses, segment_contexts
from qads.dataset.metrics.statistics import DISTANCES, distance_group
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post

Ratios = dict[str, tuple[float, float]]


def link_ratios(gold: Labelling, predicted: Labelling) -> Ratios:
    """The paper's scores are on `links`; those that end in `_all` count `also_answers` too."""
    right = set(gold.links) & set(predicted.links)
    all_gold, all_predicted = set(gold.all_links), set(predicted.all_links)
    found, wanted = Counter(map(distance_group, right)), Counter(map(distance_group, gold.links))
    tagged = [(a, b) for a, b in zip(gold.tags, predicted.tags) if b]
    return {
        "precision": (len(right), len(predicted.links)),
        "recall": (len(right), len(gold.links)),
        "f1": (2 * len(right), len(predicted.links) + len(gold.links)),
        "precision_all": (len(all_gold & all_predicted), len(all_predicted)),
        "recall_all": (len(all_gold & all_predicted), len(all_gold)),
        "f1_all": _f1(all_predicted, all_gold),
        **{f"recall_at_{group}": (found[group], wanted[group]) for group in DISTANCES},
        "question_accuracy": (sum((a == "Q") == (b == "Q") for a, b in tagged), len(gold.tags)),
        "changes": (len(differing_turns(gold, predicted)), 1),
    }


def differing_turns(one: Labelling, other: Labelling) -> list[int]:
    """The turns or clauses whose tag, link or duplicate differs: those to click to make one into the other."""
    arrows = ({*one.all_links} ^ {*other.all_links}) | ({*(one.duplicates or ())} ^ {*(other.duplicates or ())})
    relinked = {turn for turn, _ in arrows}
    return [turn for turn, (a, b) in enumerate(zip(one.tags, other.tags)) if a != b or turn in relinked]


def post_ratios(post: Post, predicted: Labelling) -> Ratios:
    """F1 of questions, of `[dropped, kept]` pairs and of links, then the counterparts of the paper's four ratings.

    Higher is better, except for the two redundancies.
    """
    if not (gold := post.complete_gold):
        raise DataError(f"post {post.id} has no complete gold to score against")
    return {
        "detection_f1": _f1(questions_of(predicted), questions_of(gold)),
        "duplicate_f1": _f1(set(predicted.duplicates or []), set(gold.duplicates or [])),
        "link_f1": _f1(set(predicted.links), set(gold.links)),
        **_segment_ratios(predicted, gold),
    }


def questions_of(labelling: Labelling) -> set[int]:
    return {clause for clause, tag in enumerate(labelling.tags) if tag == "Q"}


def _f1(predicted: Set[Any], gold: Set[Any]) -> tuple[int, int]:
    return 2 * len(predicted & gold), len(predicted) + len(gold)


def _segment_ratios(predicted: Labelling, gold: Labelling) -> Ratios:
    # A reader does not mind which of two clauses that say the same was kept, so both count as gold's choice.
    same, wanted, segments = kept_clauses(gold), segment_contexts(gold), segment_contexts(predicted)
    asked: set[int] = set()
    given = needed = found = 0
    for clause, context in segments.items():
        question = clause if clause in wanted else same[clause]
        if question in wanted and question not in asked:
            asked.add(question)
            given += len(context)
            needed += len(wanted[question])
            found += len({same[clause] for clause in context} & set(wanted[question]))
    return {
        "total_redundancy": (len(segments) - len(asked), len(segments)),
        "total_completeness": (len(asked), len(wanted)),
        "segment_redundancy": (given - found, given),
        "segment_completeness": (found, needed),
    }
