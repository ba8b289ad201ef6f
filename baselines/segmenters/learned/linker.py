"""The learned segmenter's third step: the probability that a question needs a clause.

One linear model sees each candidate link through several views: its own features, those of the clauses either side
with the same question, and how it compares with the clause's links to other questions.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from qads.baselines.model import Arrays
from qads.baselines.ngrams import characters
from qads.baselines.segmenters.base import candidate_links
from qads.baselines.segmenters.learned.features.links import TaggedPost, link_features
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.linear import Linear, fit_scaler, sigmoid, standardise
from qads.dataset.arrays import Floats, Ints
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling


class Candidates:
    """The candidate links of one post, given its tags and duplicates."""

    def __init__(self, post: PostFeatures, labelling: Labelling) -> None:
        self.source, self.target = candidate_links(labelling)
        tagged = TaggedPost(post, labelling.tags, np.array(kept_clauses(labelling)))
        self.rows = as_matrix(link_features(tagged, self.source, self.target))
        self._is_question = np.array(labelling.tags) == "Q"
        texts = [clause.text for clause in post.clauses]
        self.clause_ngrams: csr_array = characters(texts).counts(longest=2, bits=16)
        self.clause_ngrams.data *= np.repeat(5 * ~self._is_question, np.diff(self.clause_ngrams.indptr))

    def views(self, rows: Floats) -> Iterator[Floats]:
        """Each is linear in `rows`. A larger factor means a weaker L2 penalty."""
        from_question = self._is_question[self.source, None]
        yield 0.5 * rows
        yield 0.8 * rows * from_question
        yield 0.6 * rows * ~from_question
        yield 0.5 * rows * (~from_question & (self.source < self.target)[:, None])
        yield 0.4 * self._beside(rows, 1)
        yield 0.3 * self._beside(rows, -1)
        _, starts, counts = np.unique(self.source, return_index=True, return_counts=True)
        means = np.add.reduceat(rows, starts) / counts[:, None] if len(rows) else rows
        yield 0.7 * (rows - np.repeat(means, counts, axis=0))

    def _beside(self, rows: Floats, step: int) -> Floats:
        row_of: Ints = np.full((len(self._is_question) + 1, len(self._is_question)), -1)
        row_of[self.source, self.target] = np.arange(len(rows))
        found = row_of[self.source + step, self.target]
        return rows[found] * (found >= 0)[:, None]


class Linker(NamedTuple):
    scale: Floats
    needs: Linear

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling]) -> Self:
        candidates = [Candidates(post, gold) for post, gold in zip(posts, golds)]
        scale = fit_scaler(np.vstack([links.rows for links in candidates]))
        rows = np.vstack([np.hstack([*links.views(standardise(links.rows, scale))]) for links in candidates])
        ngrams = vstack([links.clause_ngrams[links.source] for links in candidates], format="csr")
        labels = []
        for links, gold in zip(candidates, golds):
            gold_links = set(gold.links)
            labels += [link in gold_links for link in zip(links.source.tolist(), links.target.tolist())]
        return cls(scale, Linear.fit(rows, labels, C=0.014, ngrams=ngrams))

    def probabilities(self, links: Candidates) -> Floats:
        # Weighing before viewing gives the same sums as training saw, without a table as wide as all the views.
        weighed = standardise(links.rows, self.scale) @ self.needs.weights.reshape(-1, self.scale.shape[1]).T
        logits = sum(view[:, number] for number, view in enumerate(links.views(weighed)))
        return sigmoid(logits + (links.clause_ngrams @ self.needs.ngram_weights)[links.source] + self.needs.bias)

    def arrays(self) -> Arrays:
        return {"link_scale": self.scale, **self.needs.arrays("needs")}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["link_scale"], Linear.of_arrays(arrays, "needs"))
