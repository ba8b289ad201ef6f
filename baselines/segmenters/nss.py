"""The paper's first baseline, natural sentence segmentation: each question with the rest of its own sentence."""

from typing import Self

from qads.baselines.segmenters.base import Segmenter, candidate_links, top_links
from qads.baselines.segmenters.clauses import read_clauses
from qads.baselines.segmenters.rules import rule_tags
from qads.dataset.labels.clauses import sentence_numbers
from qads.schemas.records import Labelling, Post


class SentenceSegmenter(Segmenter):
    @classmethod
    def bundled(cls, kind: str) -> Self:
        return cls(kind)

    def label_post(self, post: Post, given: Labelling | None) -> Labelling:
        if given:
            labelling = Labelling(tags=given.tags, duplicates=given.duplicates or [])
        else:
            labelling = Labelling(tags=[*rule_tags(read_clauses(post))], duplicates=[])
        sentence, (sources, targets) = sentence_numbers(post), candidate_links(labelling)
        links = zip(sources.tolist(), targets.tolist())
        labelling.links = top_links(
            {(u, v): 1.0 for u, v in links if labelling.tags[u] == "C" and sentence[u] == sentence[v]}
        )
        return labelling
