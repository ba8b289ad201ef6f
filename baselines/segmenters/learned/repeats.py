"""The learned segmenter's second step: find the clauses that repeat another, and choose which of them stays."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from qads.baselines.model import Arrays
from qads.baselines.segmenters.learned.features import Indices, PostFeatures
from qads.baselines.segmenters.linear import Floats, Linear, chance, scaled, scaling
from qads.baselines.segmenters.similarity import drop_repeats
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, Tag

_REPEATS = 0.5


class RepeatFinder(NamedTuple):
    scale: Floats
    repeats: Linear
    stays: Linear

    @classmethod
    def fit(cls, posts: Sequence[PostFeatures], golds: Sequence[Labelling]) -> Self:
        tables, wanted, differences = [], [], []
        for post, gold in zip(posts, golds):
            kept, (first, second) = np.array(kept_clauses(gold)), _pairs(gold.tags)
            tables.append(post.of_repeats(gold.tags, first, second))
            wanted.append(kept[first] == kept[second])
            worth = post.of_keeping(gold.tags)
            differences.append((worth[kept] - worth)[kept != post.place])
        rows, better = np.vstack(tables), np.vstack(differences)
        scale = scaling(rows)
        return cls(
            scale,
            Linear.fit(scaled(rows, scale), np.concatenate(wanted), freedom=0.1),
            Linear.fit(np.vstack([better, -better]), np.repeat([True, False], len(better)), freedom=1.5),
        )

    def find(self, post: PostFeatures, tags: Sequence[Tag | None]) -> tuple[list[Link], Floats]:
        """The duplicates, and for each clause the chance that it is rightly kept."""
        first, second = _pairs(tags)
        if not len(first):
            return [], np.ones(len(tags))
        alike = np.zeros((len(tags), len(tags)))
        alike[first, second] = chance(self.repeats.logits(scaled(post.of_repeats(tags, first, second), self.scale)))
        worth = self.stays.logits(post.of_keeping(tags)).round(6)
        alike += alike.T
        # A clause that is kept in spite of a likeness over the limit asks something else, and is not in doubt.
        stays = 1 - (alike * (alike <= _REPEATS) * chance(worth - worth[:, None])).max(axis=1)
        return drop_repeats(post.clauses, tags, alike, _REPEATS, worth.tolist()), stays

    def arrays(self) -> Arrays:
        return {"repeat_scale": self.scale, **self.repeats.arrays("repeats"), **self.stays.arrays("stays")}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["repeat_scale"], Linear.of_arrays(arrays, "repeats"), Linear.of_arrays(arrays, "stays"))


def _pairs(tags: Sequence[Tag | None]) -> tuple[Indices, Indices]:
    labels = np.array(tags)
    first, second = np.nonzero(np.triu((labels[:, None] == labels) & (labels != "O"), 1))
    return first, second
