"""What all three steps measure in a post, computed once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.baselines.segmenters.clauses import Clause
from qads.baselines.segmenters.lexicon import lexicon
from qads.baselines.segmenters.similarity import cosines, coverage
from qads.dataset.arrays import Floats

Columns = dict[str, NDArray[Any]]

CUES = list(lexicon("chinese").cues)


class PostFeatures:
    """Arrays with a value for each clause, or for each two clauses."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self.clauses = clauses
        self.position = np.arange(len(clauses))
        self.sentence = np.array([clause.sentence for clause in clauses])
        self.in_title = np.array([clause.in_title for clause in clauses])
        self.length = np.array([clause.length for clause in clauses])
        self.topic_weight = np.array([sum(clause.topic.values()) for clause in clauses])
        self.cue = dict(zip(CUES, np.array([[cue in clause.cues for cue in CUES] for clause in clauses], float).T))
        self.word_coverage = coverage([clause.topic for clause in clauses])
        self.unit_coverage = coverage([clause.topic_units for clause in clauses])
        self.cosine = cosines([clause.topic_units for clause in clauses])
        self.off_diagonal = 1 - np.eye(len(clauses))

    def cues(self, names: str) -> Columns:
        return {name: self.cue[name] for name in names.split()}


def as_matrix(columns: Columns) -> Floats:
    return np.ascontiguousarray(np.array(list(columns.values()), float).T)


def take(prefix: str, columns: Columns, rows: NDArray[Any]) -> Columns:
    """These rows of each column, under a prefixed name."""
    return dict(zip([f"{prefix}_{name}" for name in columns], np.array(list(columns.values()), float)[:, rows]))
