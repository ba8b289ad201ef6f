"""The default segmenter: it learns to tag clauses, to find duplicates and to link, each by logistic regression."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from qads.baselines.model import Training, read_arrays, write_arrays
from qads.baselines.segmenters.base import Segmenter, top_links, training_posts
from qads.baselines.segmenters.clauses import Clause, read_clauses
from qads.baselines.segmenters.learned.detector import Detector
from qads.baselines.segmenters.learned.duplicates import DuplicateFinder
from qads.baselines.segmenters.learned.features.post import PostFeatures
from qads.baselines.segmenters.learned.linker import Candidates, Linker
from qads.baselines.segmenters.similarity import are_parallel
from qads.dataset.arrays import Floats
from qads.schemas.records import Labelling, Post

# The F1-optimal threshold is about half the best F1, which is lower from raw text.
_LINKED_GIVEN_TAGS, _LINKED = 0.35, 0.28
# Two questions in one segment undo the point of segmenting, so that takes more.
_QUESTIONS_LINKED = 0.4


class LearnedSegmenter(Segmenter):
    def __init__(self, kind: str, detector: Detector, duplicates: DuplicateFinder, linker: Linker) -> None:
        super().__init__(kind)
        self._detector, self._duplicates, self._linker = detector, duplicates, linker

    def label_post(self, post: Post, given: Labelling | None) -> Labelling:
        features = PostFeatures(read_clauses(post))
        confidence: Floats = np.ones(len(post.texts))
        if given:
            labelling = Labelling(tags=given.tags, duplicates=given.duplicates or [])
        else:
            tags, confidence = self._detector.tag(features)
            duplicates, rightly_kept = self._duplicates.find(features, tags)
            labelling, confidence = Labelling(tags=[*tags], duplicates=duplicates), confidence * rightly_kept
        candidates = Candidates(features, labelling)
        source, target = candidates.source, candidates.target
        probabilities = self._linker.probabilities(candidates)
        # A link is right only if both of its ends were rightly tagged and kept.
        taken = probabilities * confidence[source] * confidence[target] > (_LINKED_GIVEN_TAGS if given else _LINKED)
        for row in np.flatnonzero(taken & (np.array(labelling.tags)[source] == "Q")):
            earlier, later = features.clauses[source[row]], features.clauses[target[row]]
            taken[row] = probabilities[row] > _QUESTIONS_LINKED and not _stand_apart(earlier, later)
        links = zip(source[taken].tolist(), target[taken].tolist())
        labelling.links = top_links(dict(zip(links, probabilities[taken].tolist())))
        # A clause's score is the probability that it is rightly tagged and kept, times the mean for its links.
        doubt = np.bincount(source, np.where(taken, 1 - probabilities, probabilities), len(confidence))
        choices = np.bincount(source, minlength=len(confidence))
        labelling.scores = (confidence * (1 - doubt / np.maximum(choices, 1))).round(3).tolist()
        return labelling

    @classmethod
    def fit(cls, kind: str, records: Sequence[Post], dev: Sequence[Post], training: Training) -> Self:
        posts, golds = training_posts(records)
        features = [PostFeatures(read_clauses(post)) for post in posts]
        return cls(
            kind, Detector.fit(features, golds), DuplicateFinder.fit(features, golds), Linker.fit(features, golds)
        )

    def write(self, folder: Path) -> dict[str, Any]:
        write_arrays(folder, {**self._detector.arrays(), **self._duplicates.arrays(), **self._linker.arrays()})
        return {"features": 1}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        if about["features"] != 1:
            raise ValueError("its features are newer than this qads")
        arrays = read_arrays(folder)
        return cls(
            about["kind"], Detector.of_arrays(arrays), DuplicateFinder.of_arrays(arrays), Linker.of_arrays(arrays)
        )


def _stand_apart(earlier: Clause, later: Clause) -> bool:
    """Whether the later question asks the same of another thing, in a whole sentence of its own."""
    shared = earlier.topic_units.keys() & later.topic_units.keys()
    return earlier.sentence != later.sentence and bool(shared) and are_parallel(earlier, later)
