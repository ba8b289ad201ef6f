"""The learned segmenter's third step: the chance that a question needs a clause.

One linear model sees each possible link through several views: its own features, those of the clauses either side
with the same question, and how it compares with the clause's links to other questions.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from qads.baselines.model import Arrays
from qads.baselines.ngrams import characters
from qads.baselines.segmenters.base import possible_links
from qads.baselines.segmenters.learned.features import Indices, PostFeatures
from qads.baselines.segmenters.linear import Floats, Linear, chance, scaled, scaling
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling


class Candidates:
    """The possible links of one post, given its tags and duplicates."""

    def __init__(self, post: PostFeatures, labelling: Labelling) -> None:
        self.source, self.target = possible_links(labelling)
        self.rows = post.of_links(labelling.tags, np.array(kept_clauses(labelling)), self.source, self.target)
        self._asks = np.array(labelling.tags) == "Q"
        texts = [clause.text for clause in post.clauses]
        self.clause_ngrams: csr_array = characters(texts).counts(longest=2, bits=16)
        self.clause_ngrams.data *= np.repeat(5 * ~self._asks, np.diff(self.clause_ngrams.indptr))

    def views(self, rows: Floats) -> Iterator[Floats]:
        """Each is linear in `rows`. Its factor says how freely the model may use it."""
        asks = self._asks[self.source, None]
        yield 0.5 * rows
        yield 0.8 * rows * asks
        yield 0.6 * rows * ~asks
        yield 0.5 * rows * (~asks & (self.source < self.target)[:, None])
        yield 0.4 * self._beside(rows, 1)
        yield 0.3 * self._beside(rows, -1)
        _, starts, counts = np.unique(self.source, return_index=True, return_counts=True)
        means = np.add.reduceat(rows, starts) / counts[:, None] if len(rows) else rows
        yield 0.7 * (rows - np.repeat(means, counts, axis=0))

    def _beside(self, rows: Floats, step: int) -> Floats:
        row_of: Indices = np.full((len(self._asks) + 1, len(self._asks)), -1)
        row_of[self.source, self.target] = np.arange(len(rows))
        found = row_of[self.source + step, self.target]
        return rows[found] * (found >= 0)[:, None]


class Linker(NamedTuple):
    scale: Floats
    needs: Linear

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling]) -> Self:
        candidates = [Candidates(post, gold) for post, gold in zip(posts, golds)]
        scale = scaling(np.vstack([each.rows for each in candidates]))
        rows = np.vstack([np.hstack([*each.views(scaled(each.rows, scale))]) for each in candidates])
        ngrams = vstack([each.clause_ngrams[each.source] for each in candidates], format="csr")
        wanted = []
        for each, gold in zip(candidates, golds):
            links = set(gold.links)
            wanted += [link in links for link in zip(each.source.tolist(), each.target.tolist())]
        return cls(scale, Linear.fit(rows, wanted, freedom=0.014, ngrams=ngrams))

    def chances(self, links: Candidates) -> Floats:
        # Weighing before viewing gives the same sums as training saw, without a table as wide as all the views.
        weighed = scaled(links.rows, self.scale) @ self.needs.weights.reshape(-1, self.scale.shape[1]).T
        logits = sum(view[:, number] for number, view in enumerate(links.views(weighed)))
        return chance(logits + (links.clause_ngrams @ self.needs.ngram_weights)[links.source] + self.needs.bias)

    def arrays(self) -> Arrays:
        return {"link_scale": self.scale, **self.needs.arrays("needs")}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["link_scale"], Linear.of_arrays(arrays, "needs"))
