"""The default segmenter: it learns to tag clauses, to find repeats and to link, each by logistic regression."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from qads.baselines.model import Training, read_arrays, write_arrays
from qads.baselines.segmenters.base import Segmenter, lessons, strongest
from qads.baselines.segmenters.clauses import Clause, read_clauses
from qads.baselines.segmenters.learned.detector import Detector
from qads.baselines.segmenters.learned.features import PostFeatures
from qads.baselines.segmenters.learned.linker import Candidates, Linker
from qads.baselines.segmenters.learned.repeats import RepeatFinder
from qads.baselines.segmenters.linear import Floats
from qads.baselines.segmenters.similarity import are_parallel
from qads.schemas.records import Labelling, Post

# F1 is highest when a link is taken at a chance of half the F1 that can be reached, which is less from raw text.
_LINKED_GIVEN_TAGS, _LINKED = 0.35, 0.28
# Two questions in one segment undo the point of segmenting, so that takes more.
_QUESTIONS_LINKED = 0.4


class LearnedSegmenter(Segmenter):
    def __init__(self, kind: str, detector: Detector, repeats: RepeatFinder, linker: Linker) -> None:
        super().__init__(kind)
        self._detector, self._repeats, self._linker = detector, repeats, linker

    def _label_post(self, post: Post, given: Labelling | None) -> Labelling:
        features = PostFeatures(read_clauses(post))
        trust: Floats = np.ones(len(post.texts))
        if given:
            labelling = Labelling(tags=given.tags, duplicates=given.duplicates or [])
        else:
            tags, trust = self._detector.tag(features)
            duplicates, stays = self._repeats.find(features, tags)
            labelling, trust = Labelling(tags=[*tags], duplicates=duplicates), trust * stays
        candidates = Candidates(features, labelling)
        source, target, chances = candidates.source, candidates.target, self._linker.chances(candidates)
        # A link is right only if both of its ends were rightly tagged and kept.
        taken = chances * trust[source] * trust[target] > (_LINKED_GIVEN_TAGS if given else _LINKED)
        for row in np.flatnonzero(taken & (np.array(labelling.tags)[source] == "Q")):
            earlier, later = features.clauses[source[row]], features.clauses[target[row]]
            taken[row] = chances[row] > _QUESTIONS_LINKED and not _stand_apart(earlier, later)
        links = zip(source[taken].tolist(), target[taken].tolist())
        labelling.links = strongest(dict(zip(links, chances[taken].tolist())))
        # A clause's score is the chance that it is rightly tagged and kept, times the mean for its links.
        doubt = np.bincount(source, np.where(taken, 1 - chances, chances), len(trust))
        choices = np.bincount(source, minlength=len(trust))
        labelling.scores = (trust * (1 - doubt / np.maximum(choices, 1))).round(3).tolist()
        return labelling

    @classmethod
    def fit(cls, kind: str, records: Sequence[Post], dev: Sequence[Post], training: Training) -> Self:
        posts, golds = lessons(records)
        features = [PostFeatures(read_clauses(post)) for post in posts]
        return cls(kind, Detector.fit(features, golds), RepeatFinder.fit(features, golds), Linker.fit(features, golds))

    def write(self, folder: Path) -> dict[str, Any]:
        write_arrays(folder, {**self._detector.arrays(), **self._repeats.arrays(), **self._linker.arrays()})
        return {"features": 1}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        if about["features"] != 1:
            raise ValueError("its features are newer than this qads")
        arrays = read_arrays(folder)
        return cls(about["kind"], Detector.of_arrays(arrays), RepeatFinder.of_arrays(arrays), Linker.of_arrays(arrays))


def _stand_apart(earlier: Clause, later: Clause) -> bool:
    """Whether the later question asks the same of another thing, in a whole sentence of its own."""
    shared = earlier.topic_units.keys() & later.topic_units.keys()
    return earlier.sentence != later.sentence and bool(shared) and are_parallel(earlier, later)
