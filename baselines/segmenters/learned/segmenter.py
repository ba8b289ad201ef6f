"""The default segmenter: it learns to tag clauses, to find duplicates and to link."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from qads.baselines.model import Training, read_arrays, write_arrays
from qads.baselines.segmenters.base import Segmenter, training_posts
from qads.baselines.segmenters.clauses import read_clauses
from qads.baselines.segmenters.learned.classifier import Classifier
from qads.baselines.segmenters.learned.detector import Detector
from qads.baselines.segmenters.learned.duplicates import DuplicateFinder
from qads.baselines.segmenters.learned.features.post import PostFeatures
from qads.baselines.segmenters.learned.linker import Linker
from qads.baselines.segmenters.learned.version1 import Version1Segmenter
from qads.dataset.arrays import Floats
from qads.dataset.labels.segments import segments_of
from qads.schemas.records import Labelling, Post

_FEATURES = 2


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
            duplicates, confidence = self._duplicates.find(features, tags, confidence)
            labelling = Labelling(tags=[*tags], duplicates=duplicates)
        labelling.links, labelling.scores = self._linker.link(features, labelling, confidence)
        return labelling

    def with_prediction(self, record: Post, labelling: Labelling) -> Post:
        return record.model_copy(update={"prediction": labelling, "segments": segments_of(record, labelling)})

    @classmethod
    def fit(cls, kind: str, records: Sequence[Post], dev: Sequence[Post], training: Training) -> Self:
        posts, golds = training_posts(records)
        data = [PostFeatures(read_clauses(post)) for post in posts], golds, training.seed
        return cls(kind, Detector.fit(*data), DuplicateFinder.fit(*data), Linker.fit(*data))

    def write(self, folder: Path) -> dict[str, Any]:
        arrays = self._detector.arrays() | self._duplicates.arrays() | self._linker.classifier.arrays("link")
        write_arrays(folder, arrays)
        return {"format": 2, "features": _FEATURES}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Segmenter:  # type: ignore[override]
        if about["features"] not in (1, _FEATURES):
            raise ValueError("its features are newer than this qads")
        arrays = read_arrays(folder)
        if about["features"] == 1:
            return Version1Segmenter(about["kind"], arrays)
        linker = Linker(Classifier.of_arrays(arrays, "link"))
        return cls(about["kind"], Detector.of_arrays(arrays), DuplicateFinder.of_arrays(arrays), linker)
