"""How near a labelling of a post is to its gold. Each score is a numerator and a denominator, to sum over posts."""

from collections.abc import Set
from typing import Any

from qads.dataset.scores import Ratios
from qads.dataset.segments import kept_clauses, segment_contexts
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post


def post_ratios(post: Post, predicted: Labelling) -> Ratios:
    """F1 of questions, of `[dropped, kept]` pairs and of links, then the counterparts of the paper's four ratings.

    Higher is better, except for the two redundancies.
    """
    if not (gold := post.complete_gold):
        raise DataError(f"post {post.id} has no complete gold to score against")
    return {
        "detection_f1": _f1(_questions(predicted), _questions(gold)),
        "duplicate_f1": _f1(set(predicted.duplicates or []), set(gold.duplicates or [])),
        "link_f1": _f1(set(predicted.links), set(gold.links)),
        **_segment_ratios(predicted, gold),
    }


def _questions(labelling: Labelling) -> set[int]:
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
            found += len({same[each] for each in context} & set(wanted[question]))
    return {
        "total_redundancy": (len(segments) - len(asked), len(segments)),
        "total_completeness": (len(asked), len(wanted)),
        "segment_redundancy": (given - found, given),
        "segment_completeness": (found, needed),
    }
