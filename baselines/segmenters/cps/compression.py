"""The compression step of CPS: drop what repeats, then join neighbouring contexts of one sentence."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from qads.baselines.segmenters.clauses import Clause, joined
from qads.baselines.segmenters.similarity import cosines, coverage, drop_duplicates, lcs_lengths
from qads.dataset.arrays import Floats
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, Tag

_DUPLICATE_THRESHOLD = 1.3
_TERM = 2 / 3


def similarity(clauses: Sequence[Clause]) -> Floats:
    """Common subsequence + shared words + cosine, each up to 2/3. The first two are shares of the shorter clause."""
    sizes = np.array([len(clause.units) or 1 for clause in clauses])
    common = lcs_lengths([clause.units for clause in clauses]) / np.minimum.outer(sizes, sizes)
    shared = coverage([dict.fromkeys(clause.topic, 1.0) for clause in clauses])
    cosine = cosines([Counter(word.text for word in clause.words) for clause in clauses])
    return (_TERM * (common + np.where(sizes[:, None] <= sizes, shared, shared.T) + cosine)).round(6)


def find_duplicates(clauses: Sequence[Clause], tags: Sequence[Tag | None]) -> list[Link]:
    """Each clause is compared with the others of its tag, and with all that another sentence has of that tag."""
    members: dict[tuple[int, Tag | None], list[int]] = {}
    for index, clause in enumerate(clauses):
        members.setdefault((clause.sentence, tags[index]), []).append(index)
    sentences = [group for group in members.values() if len(group) > 1]
    scores = similarity([*clauses, *(joined([clauses[index] for index in group]) for group in sentences)])
    direct = scores[: len(clauses), : len(clauses)].copy()
    for column, group in enumerate(sentences, len(clauses)):
        # A duplicate names one clause, so the similarity to a sentence goes to the clause of it that is most similar.
        outside = np.setdiff1d(np.arange(len(clauses)), group)
        nearest = np.array(group)[direct[:, group][outside].argmax(axis=1)]
        scores[outside, nearest] = np.maximum(scores[outside, nearest], scores[outside, column])
    return drop_duplicates(clauses, tags, scores, _DUPLICATE_THRESHOLD, [clause.length for clause in clauses])


def vertices(clauses: Sequence[Clause], labelling: Labelling, join: bool) -> list[list[int]]:
    """The clauses of each vertex of the graph: the contexts in order, then the questions."""
    tags = [tag if kept == i else None for i, (tag, kept) in enumerate(zip(labelling.tags, kept_clauses(labelling)))]
    runs = groupby(range(len(tags)), key=lambda i: (tags[i], clauses[i].sentence if join else i))
    contexts = [list(run) for (tag, _), run in runs if tag == "C"]
    return contexts + [[index] for index, tag in enumerate(tags) if tag == "Q"]
