"""How near a labelling of a post is to its gold. Each score is a numerator and a denominator, to sum over posts."""

from collections.abc import Set
from typing import Any

from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post

Ratio = tuple[float, float]


def post_ratios(post: Post, predicted: Labelling) -> dict[str, Ratio]:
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


def kept_clauses(labelling: Labelling) -> list[int]:
    """For each clause, the one that stands for it: itself, unless it was dropped as a duplicate."""
    dropped, kept = dict(labelling.duplicates or []), []
    for clause in range(len(labelling.tags)):
        chain = [clause]
        while chain[-1] in dropped and dropped[chain[-1]] not in chain:
            chain.append(dropped[chain[-1]])
        # Clauses that were dropped for each other in a ring would all be lost, so the first of them stays.
        kept.append(min(chain[chain.index(dropped[chain[-1]]) :]) if chain[-1] in dropped else chain[-1])
    return kept


def segment_contexts(labelling: Labelling) -> dict[int, list[int]]:
    """Each question that is not a repeat of another, in order, with the clauses that it needs."""
    kept, tags = kept_clauses(labelling), labelling.tags
    # A question that was dropped for a statement would be asked nowhere.
    kept = [i if tags[i] == "Q" and tags[other] != "Q" else other for i, other in enumerate(kept)]
    needs: dict[int, set[int]] = {i: set() for i, tag in enumerate(tags) if tag == "Q" and kept[i] == i}
    for clause, question in labelling.links:
        if kept[question] in needs and kept[clause] != kept[question]:
            needs[kept[question]].add(kept[clause])
    return {question: sorted(clauses) for question, clauses in needs.items()}


def _questions(labelling: Labelling) -> set[int]:
    return {clause for clause, tag in enumerate(labelling.tags) if tag == "Q"}


def _f1(predicted: Set[Any], gold: Set[Any]) -> Ratio:
    return 2 * len(predicted & gold), len(predicted) + len(gold)


def _segment_ratios(predicted: Labelling, gold: Labelling) -> dict[str, Ratio]:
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
