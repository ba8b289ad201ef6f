"""Segmenters that were saved with `"features": 1`. They are read and applied as they were, and no longer trained."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qads.baselines.model import Arrays, write_arrays
from qads.baselines.ngrams import characters
from qads.baselines.segmenters.base import Segmenter, candidate_links, top_links
from qads.baselines.segmenters.clauses import read_clauses
from qads.baselines.segmenters.learned.features.duplicates import keep_features, pair_features, same_tag_pairs
from qads.baselines.segmenters.learned.features.links import TaggedPost, link_features
from qads.baselines.segmenters.learned.features.post import PostFeatures, as_matrix
from qads.baselines.segmenters.learned.features.tags import tag_features
from qads.baselines.segmenters.learned.linker import clause_scores
from qads.baselines.segmenters.linear import Linear, sigmoid, standardise
from qads.baselines.segmenters.rules import rule_tags
from qads.baselines.segmenters.similarity import drop_duplicates, stand_apart
from qads.dataset.arrays import Bools, Floats, Ints
from qads.schemas.records import Labelling, Post
from qads.schemas.rules import Link, Tag

_QUESTION_THRESHOLD, _DUPLICATE_THRESHOLD, _RULE_CONFIDENCE = 0.45, 0.5, 0.9
_LINK_THRESHOLD, _LINK_THRESHOLD_GIVEN_TAGS, _QUESTION_LINK_THRESHOLD = 0.28, 0.35, 0.4


class Version1Segmenter(Segmenter):
    """Three steps of logistic regression."""

    def __init__(self, kind: str, arrays: Arrays) -> None:
        super().__init__(kind)
        self._arrays = arrays
        self._question, self._pleasantry, self._duplicate, self._keep, self._link = (
            Linear.of_arrays(arrays, name) for name in ("question", "pleasantry", "repeats", "stays", "needs")
        )
        self._duplicate_scaler, self._link_scaler = arrays["repeat_scale"], arrays["link_scale"]
        self._knows = dict(zip(("chinese", "english"), arrays["languages"].tolist(), strict=True))

    def write(self, folder: Path) -> dict[str, Any]:
        write_arrays(folder, self._arrays)
        return {"features": 1}

    def label_post(self, post: Post, given: Labelling | None) -> Labelling:
        features = PostFeatures(read_clauses(post))
        confidence: Floats = np.ones(len(post.texts))
        if given:
            labelling = Labelling(tags=given.tags, duplicates=given.duplicates or [])
        else:
            tags, confidence = self._tags(features)
            duplicates, rightly_kept = self._duplicates(features, tags)
            labelling, confidence = Labelling(tags=[*tags], duplicates=duplicates), confidence * rightly_kept
        source, target = candidate_links(labelling)
        tagged = TaggedPost(features, labelling)
        probabilities = self._link_probabilities(tagged, source, target)
        threshold = _LINK_THRESHOLD_GIVEN_TAGS if given else _LINK_THRESHOLD
        taken = probabilities * confidence[source] * confidence[target] > threshold
        for row in np.flatnonzero(taken & tagged.is_question[source]):
            earlier, later = features.clauses[source[row]], features.clauses[target[row]]
            taken[row] = probabilities[row] > _QUESTION_LINK_THRESHOLD and not stand_apart(earlier, later)
        links = zip(source[taken].tolist(), target[taken].tolist())
        labelling.links = top_links(dict(zip(links, probabilities[taken].tolist())))
        labelling.scores = clause_scores(confidence, source, probabilities, taken)
        return labelling

    def _tags(self, post: PostFeatures) -> tuple[list[Tag], Floats]:
        rows = as_matrix(tag_features(post))
        ngrams = characters([clause.text for clause in post.clauses]).counts(longest=3, bits=16) * 1.5
        question = sigmoid(self._question.logits(rows, ngrams))
        pleasantry = sigmoid(self._pleasantry.logits(rows, ngrams))
        tags, confidence = rule_tags(post.clauses), np.full(len(rows), _RULE_CONFIDENCE)
        by_rule = [index for index, tag in enumerate(tags) if tag == "Q"]
        for index, clause in enumerate(post.clauses):
            if self._knows[clause.lexicon.name]:
                tags[index] = "Q" if question[index] > _QUESTION_THRESHOLD else "O" if pleasantry[index] > 0.5 else "C"
                otherwise = (1 - question[index]) * max(pleasantry[index], 1 - pleasantry[index])
                confidence[index] = question[index] if tags[index] == "Q" else otherwise
        if by_rule and "Q" not in tags:
            best = max(by_rule, key=lambda index: question[index])
            tags[best], confidence[best] = "Q", question[best]
        return tags, confidence

    def _duplicates(self, post: PostFeatures, tags: Sequence[Tag]) -> tuple[list[Link], Floats]:
        first, second = same_tag_pairs(tags)
        if not len(first):
            return [], np.ones(len(tags))
        rows = standardise(as_matrix(pair_features(post, tags, first, second)), self._duplicate_scaler)
        same = np.zeros((len(tags), len(tags)))
        same[first, second] = same[second, first] = sigmoid(self._duplicate.logits(rows))
        priority = self._keep.logits(as_matrix(keep_features(post, tags))).round(6)
        confidence = 1 - (same * (same <= _DUPLICATE_THRESHOLD) * sigmoid(priority - priority[:, None])).max(axis=1)
        return drop_duplicates(post.clauses, tags, same, _DUPLICATE_THRESHOLD, priority.tolist()), confidence

    def _link_probabilities(self, tagged: TaggedPost, source: Ints, target: Ints) -> Floats:
        rows = standardise(as_matrix(link_features(tagged, source, target)), self._link_scaler)
        # Each view is linear and has its own block of weights, so the weights can be applied first.
        weighted = rows @ self._link.weights.reshape(-1, rows.shape[1]).T
        logits = sum(view[:, n] for n, view in enumerate(_views(weighted, tagged.tag == "Q", source, target)))
        ngrams = characters([clause.text for clause in tagged.post.clauses]).counts(longest=2, bits=16)
        ngrams.data *= np.repeat(5 * (tagged.tag != "Q"), np.diff(ngrams.indptr))
        return sigmoid(logits + (ngrams @ self._link.ngram_weights)[source] + self._link.bias)


def _views(rows: Floats, is_question: Bools, source: Ints, target: Ints) -> Iterator[Floats]:
    """A link's own row by kind of source, the rows of the clauses either side, and its lead over the source's mean."""
    from_question = is_question[source, None]
    yield 0.5 * rows
    yield 0.8 * rows * from_question
    yield 0.6 * rows * ~from_question
    yield 0.5 * rows * (~from_question & (source < target)[:, None])
    row_of = np.full((len(is_question) + 1, len(is_question)), -1)
    row_of[source, target] = np.arange(len(rows))
    for factor, step in (0.4, 1), (0.3, -1):
        neighbour = row_of[source + step, target]
        yield factor * (rows[neighbour] * (neighbour >= 0)[:, None])
    _, starts, counts = np.unique(source, return_index=True, return_counts=True)
    means = np.add.reduceat(rows, starts) / counts[:, None] if len(rows) else rows
    yield 0.7 * (rows - np.repeat(means, counts, axis=0))
