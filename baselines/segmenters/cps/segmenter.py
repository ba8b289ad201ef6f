"""CPS: Wang, Wu and Lv, "Multi-sentence Question Segmentation and Compression for Question Answering", NLPCC 2015.

docs/segmenting.md says where the printed method is open, and what was chosen.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from qads.baselines.model import Training, read_arrays, write_arrays
from qads.baselines.segmenters.base import Segmenter, top_links, training_posts
from qads.baselines.segmenters.clauses import Clause, joined, read_clauses
from qads.baselines.segmenters.cps import compression, graph
from qads.baselines.segmenters.cps.edges import EdgeClassifier, Example
from qads.baselines.segmenters.rules import is_pleasantry, rule_tags
from qads.dataset.arrays import Floats
from qads.schemas.errors import UsageError
from qads.schemas.records import Labelling, Post
from qads.schemas.rules import Link, Tag

STAGES = (
    "clauses",
    "detection",
    "pleasantries",
    "compression",
    "joining",
    "synonyms",
    "svm",
    "authority",
    "propagation",
    "cutoff",
)
_SALIENT = 0.6


class CpsSegmenter(Segmenter):
    options = frozenset(STAGES)
    _gain: ClassVar[float] = 0.4

    def __init__(self, kind: str, edges: EdgeClassifier, stages: Iterable[str]) -> None:
        super().__init__(kind)
        self._edges, self._stages = edges, frozenset(stages)

    def without(self, *stages: str) -> Self:
        """The same model, with these stages switched off."""
        if unknown := [stage for stage in stages if stage not in self.options]:
            known = ", ".join(stage for stage in STAGES if stage in self.options)
            raise UsageError(f"{self.kind} has no stage {unknown[0]}; its stages are: {known}")
        model = type(self)(self.kind, self._edges, self._stages - {*stages})
        model.name, model.learned = "-without-".join([self.name, *stages]), self.learned
        return model

    def label_post(self, post: Post, given: Labelling | None) -> Labelling:
        clauses = read_clauses(post, "synonyms" in self._stages)
        if given:
            labelling = Labelling(tags=given.tags, duplicates=given.duplicates or [])
        else:
            tags = self._tags(clauses)
            duplicates = compression.find_duplicates(clauses, tags) if "compression" in self._stages else []
            labelling = Labelling(tags=[*tags], duplicates=duplicates)
        labelling.links = top_links(self._links(clauses, labelling))
        return labelling

    def _tags(self, clauses: Sequence[Clause]) -> list[Tag]:
        polite = "pleasantries" in self._stages
        if "detection" in self._stages:
            tags = rule_tags(clauses, polite)
        else:
            tags = ["Q" if "mark" in c.cues else "O" if polite and is_pleasantry(c) else "C" for c in clauses]
        if "clauses" not in self._stages:
            # A sentence is then one question, which its last asking clause stands for.
            asking = [index for index, tag in enumerate(tags) if tag == "Q"]
            for _, run in groupby(asking, key=lambda index: clauses[index].sentence):
                for index in list(run)[:-1]:
                    tags[index] = "C"
        return tags

    def _links(self, clauses: Sequence[Clause], labelling: Labelling) -> dict[Link, float]:
        groups = compression.vertices(clauses, labelling, "joining" in self._stages or "clauses" not in self._stages)
        questions = [v for v, group in enumerate(groups) if labelling.tags[group[0]] == "Q"]
        if not questions or len(groups) < 2:
            return {}
        vertices = [joined([clauses[index] for index in group]) for group in groups]
        weights = self._first_weights(vertices, groups)
        if "propagation" in self._stages:
            authorities: Floats = np.ones(len(groups))
            if "authority" in self._stages:
                salient = [sum(w.weight > _SALIENT for w in v.words) / max(1, len(v.words)) for v in vertices]
                authorities = graph.authority(weights, np.array(salient))
            weights = graph.propagate(weights, authorities, self._gain)
        lowest = graph.cut_off(weights[:, questions]) if "cutoff" in self._stages else graph.EDGE
        return {
            (clause, groups[v][0]): float(weights[u, v])
            for v in questions
            for u in np.flatnonzero(weights[:, v] >= lowest).tolist()
            for clause in groups[u]
        }

    def _first_weights(self, vertices: Sequence[Clause], groups: Sequence[Sequence[int]]) -> Floats:
        source, target = np.triu_indices(len(groups), 1)
        sentence = np.array([vertex.sentence for vertex in vertices])
        apart = np.abs(sentence[source] - sentence[target])
        weights = np.zeros((len(groups), len(groups)))
        if "svm" in self._stages:
            positions = np.array([group[0] for group in groups])
            weights[source, target] = self._edges.weigh(vertices, positions, source, target)
        else:
            weights[source, target] = 1 / (1 + apart)
        if "clauses" not in self._stages:
            weights[source[apart == 0], target[apart == 0]] = 1
        return weights

    @classmethod
    def fit(cls, kind: str, records: Sequence[Post], dev: Sequence[Post], training: Training) -> Self:
        for stage, value in training.options.items():
            if not isinstance(value, bool):
                raise UsageError(f"a stage is on or off: write {stage}=true or {stage}=false, not {stage}={value}")
        stages = {stage for stage in cls.options if training.options.get(stage, True)}
        examples = []
        for post, gold in zip(*training_posts(records)):
            clauses, links = read_clauses(post, "synonyms" in stages), set(gold.links)
            groups = compression.vertices(clauses, gold, "joining" in stages)
            # Only edges into questions are labelled. A joined context is linked if half of its clauses are.
            edges = [(u, v) for v, group in enumerate(groups) if gold.tags[group[0]] == "Q" for u in range(v)]
            if edges:
                linked = [np.mean([(i, groups[v][0]) in links for i in groups[u]]) >= 0.5 for u, v in edges]
                vertices = [joined([clauses[index] for index in group]) for group in groups]
                positions, (source, target) = np.array([group[0] for group in groups]), np.array(edges).T
                examples.append(Example(vertices, positions, source, target, np.array(linked)))
        return cls(kind, EdgeClassifier.fit(examples), stages)

    def write(self, folder: Path) -> dict[str, Any]:
        write_arrays(folder, self._edges.arrays())
        return {"features": 1, "stages": sorted(self._stages)}

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> Self:
        if about["features"] != 1:
            raise ValueError("its features are newer than this qads")
        return cls(about["kind"], EdgeClassifier.of_arrays(read_arrays(folder)), about["stages"])


class MqsSegmenter(CpsSegmenter):
    options = frozenset(STAGES) - {"compression", "joining", "authority"}
    _gain = 0.5
