"""What all three steps measure in a post, computed once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.baselines.ngrams import words
from qads.baselines.segmenters.clauses import Clause
from qads.baselines.segmenters.lexicon import lexicon
from qads.baselines.segmenters.rules import rule_tags
from qads.baselines.segmenters.similarity import cosines, coverage, shared_columns
from qads.dataset.arrays import Floats

Columns = dict[str, NDArray[Any]]

CUES = list(lexicon("chinese").cues)
LEARNED_CUES = list(lexicon("chinese").learned_cues)
HASH_BITS = 17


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
        self.rule_tags = np.array(rule_tags(clauses))
        self.content_length = np.array([clause.content_length for clause in clauses])
        self.is_english = np.array([clause.lexicon.name == "english" for clause in clauses])

    def cues(self, names: str) -> Columns:
        return {name: self.cue[name] for name in names.split()}

    def sum_in_sentence(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.sentence, values)[self.sentence].astype(float)

    def neighbours(self, prefix: str, columns: Columns, step: int) -> Columns:
        """The columns of the clause `step` further on, or zeros where that is not in the same sentence."""
        neighbour = (self.position + step).clip(0, len(self.position) - 1)
        inside = (neighbour != self.position) & (self.sentence[neighbour] == self.sentence)
        return take(prefix, columns, neighbour, inside)

    @cached_property
    def learned_cue(self) -> Columns:
        found = [[bool(c.lexicon.learned_cues[cue].search(c.text)) for cue in LEARNED_CUES] for c in self.clauses]
        return dict(zip(LEARNED_CUES, np.array(found, float).T))

    @cached_property
    def ngrams(self) -> csr_array:
        """Hashed unigrams and bigrams of words, or of Han characters."""
        return words([clause.text for clause in self.clauses]).counts(longest=2, bits=HASH_BITS)

    @cached_property
    def sentence_columns(self) -> Columns:
        """Where a clause stands in its sentence and in the post."""
        in_sentence = self.position - np.searchsorted(self.sentence, self.sentence)
        return {
            "log_position_in_sentence": np.log1p(in_sentence.clip(max=15)),
            "log_sentence_clauses": np.log(np.bincount(self.sentence)[self.sentence].clip(max=15)),
            "log_sentence_length": np.log(self.sum_in_sentence(self.length).clip(max=300)),
            "log_position": np.log1p(self.position.clip(max=30)),
            "log_clauses_after": np.log1p(self.position[::-1].clip(max=30)),
        }

    @cached_property
    def main_topic(self) -> Floats:
        """The share of the post's main topic, the units that recur in it, that each clause names."""
        return self._recurring_units.sum(axis=1)

    @cached_property
    def main_topic_gain(self) -> Floats:
        """At [i, j], the share of the main topic that clause i names and clause j does not."""
        return self._recurring_units @ (self._recurring_units == 0).T

    @cached_property
    def _recurring_units(self) -> Floats:
        weights = shared_columns([clause.topic_units for clause in self.clauses])
        weights *= np.log((weights > 0).sum(axis=0))
        return weights / (weights.max(axis=0).sum() or 1)


def as_matrix(columns: Columns) -> Floats:
    return np.ascontiguousarray(np.array(list(columns.values()), float).T)


def take(prefix: str, columns: Columns, rows: NDArray[Any], mask: NDArray[Any] | bool = True) -> Columns:
    """These rows of each column, under a prefixed name."""
    taken = np.array(list(columns.values()), float)[:, rows] * mask
    return dict(zip([f"{prefix}_{name}" for name in columns], taken))
