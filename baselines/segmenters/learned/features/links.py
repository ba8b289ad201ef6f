"""The features from which a clause is linked to a question."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.baselines.segmenters.learned.features.post import Columns, PostFeatures, take
from qads.baselines.segmenters.lexicon import PARTS_OF_SPEECH
from qads.dataset.arrays import Floats, Ints
from qads.dataset.labels.segments import kept_clauses
from qads.schemas.records import Labelling

_SOURCE_CUES = """runs_on stops first_person other_party condition contrast addition consequence cause now past wish
negation feeling opinion example amount digit bracket refers unsure fact background intensity done"""
_TARGET_CUES = """runs_on why what_to_do refers first_person condition addition consequence alternative question_word
how_much"""


class TaggedPost:
    """A post whose tags and duplicates are known. `kept` gives the clause that stands for each."""

    def __init__(self, post: PostFeatures, labelling: Labelling) -> None:
        kept = np.array(kept_clauses(labelling))
        self.post, self.tag, self.kept = post, np.array(labelling.tags), kept
        self.is_kept = kept == post.position
        self.is_question = (self.tag == "Q") & self.is_kept
        self.is_context = (self.tag == "C") & self.is_kept
        self.has_duplicate = np.bincount(kept, minlength=len(kept)) > 1
        self.opens_sentence = np.append(True, np.diff(post.sentence) > 0)
        self.offset = post.position - post.position[:, None]
        self.cosine = post.cosine * post.off_diagonal
        self.noun_weight = np.array([sum(w.weight for w in clause.words if w.noun) for clause in post.clauses])

    def max_over_duplicates(self, matrix: NDArray[Any]) -> Floats:
        """For each two clauses, the highest value between any duplicate of the one and any of the other."""
        merged, dropped = np.array(matrix, float), np.flatnonzero(~self.is_kept)
        for clause in dropped:
            merged[self.kept[clause]] = np.maximum(merged[self.kept[clause]], merged[clause])
        for clause in dropped:
            merged[:, self.kept[clause]] = np.maximum(merged[:, self.kept[clause]], merged[:, clause])
        return merged


def link_features(tagged: TaggedPost, source: Ints, target: Ints) -> Columns:
    """A row for each candidate link."""
    return {
        **_pair_features(tagged, source, target),
        **take("source", _source_features(tagged), source),
        **take("target", _target_features(tagged), target),
        **{name: np.full(len(source), value) for name, value in _post_features(tagged).items()},
    }


def proximity(steps: NDArray[Any]) -> Floats:
    return np.where(steps > 0, 1 / np.maximum(steps, 1), 0)


def _pair_features(tagged: TaggedPost, source: Ints, target: Ints) -> Columns:
    """A clause counts as standing wherever a duplicate of it stood."""
    post, offset = tagged.post, tagged.offset
    questions, contexts = np.cumsum(tagged.tag == "Q"), np.cumsum(tagged.tag == "C")
    questions_apart = questions - questions[:, None]
    cosine = post.cosine[source, target]

    def best(matrix: NDArray[Any]) -> Floats:
        return tagged.max_over_duplicates(matrix)[source, target]

    return {
        "from_question": tagged.is_question[source],
        "before": source < target,
        "proximity": proximity(target - source),
        "proximity_before": best(proximity(offset)),
        "proximity_after": best(proximity(-offset)),
        "proximity_before_in_questions": best(proximity(questions_apart)),
        "proximity_after_in_questions": best((offset < 0) * proximity(1 - questions_apart)),
        "proximity_in_contexts": best((offset > 0) * proximity(1 + contexts - contexts[:, None])),
        "proximity_in_sentences": best(proximity(post.sentence - post.sentence[:, None] + 1)),
        "same_sentence": post.sentence[source] == post.sentence[target],
        "duplicate_in_same_sentence": best(post.sentence == post.sentence[:, None]),
        "source_word_coverage": post.word_coverage[source, target],
        "target_word_coverage": post.word_coverage[target, source],
        "source_unit_coverage": post.unit_coverage[source, target],
        "target_unit_coverage": post.unit_coverage[target, source],
        "cosine": best(post.cosine),
        "cosine_margin_among_questions": cosine - (tagged.cosine * tagged.is_question).max(axis=1)[source],
        "cosine_margin_among_contexts": cosine - (tagged.cosine * tagged.is_context).max(axis=1)[target],
        "new_topic_weight": np.log1p((1 - post.unit_coverage[source, target]) * post.topic_weight[source]),
    }


def _source_features(tagged: TaggedPost) -> Columns:
    post, is_context = tagged.post, tagged.is_context
    rank, body_context = np.cumsum(is_context), is_context & ~post.in_title
    parts = [{word.part for word in clause.words} for clause in post.clauses]
    return {
        "log_length": np.log(post.length),
        "log_topic_weight": np.log1p(post.topic_weight),
        "log_noun_weight": np.log1p(tagged.noun_weight),
        "topic_density": post.topic_weight / post.length,
        "topic_weight_over_mean": post.topic_weight - (post.topic_weight[is_context].mean() if is_context.any() else 0),
        "rarest_word": np.array([max(clause.topic.values(), default=0) for clause in post.clauses]),
        "in_title": post.in_title,
        "is_whole_title": post.in_title & (post.in_title.sum() == 1),
        "has_duplicate": tagged.has_duplicate,
        "opens_sentence": tagged.opens_sentence,
        "is_first_context": is_context & (rank == 1),
        "is_first_body_context": body_context & (np.cumsum(body_context) == 1),
        "relative_rank": rank / max(1, rank[-1]),
        "mean_cosine": tagged.cosine.sum(axis=1) / max(1, len(rank) - 1),
        "max_cosine": tagged.cosine.max(axis=1),
        "covered_earlier": (post.unit_coverage * (tagged.offset < 0) * tagged.is_kept).max(axis=1),
        "cosine_with_title": (tagged.cosine * post.in_title).max(axis=1),
        "cosine_with_questions": (tagged.cosine * (tagged.tag == "Q")).max(axis=1),
        **{f"has_{part}": np.array([part in found for found in parts]) for part in PARTS_OF_SPEECH},
        **post.cues(_SOURCE_CUES),
    }


def _target_features(tagged: TaggedPost) -> Columns:
    post, rank = tagged.post, np.cumsum(tagged.is_question)
    return {
        "log_length": np.log(post.length),
        "log_topic_weight": np.log1p(post.topic_weight),
        "log_noun_weight": np.log1p(tagged.noun_weight),
        "in_title": post.in_title,
        "has_duplicate": tagged.has_duplicate,
        "opens_sentence": tagged.opens_sentence,
        "is_first_question": rank == 1,
        "is_last_question": rank == rank[-1],
        "covers_title": post.word_coverage[post.in_title].max(axis=0, initial=0) * ~post.in_title,
        **post.cues(_TARGET_CUES),
    }


def _post_features(tagged: TaggedPost) -> dict[str, float]:
    # The counts are capped, or a very long post would be far outside the training data.
    return {
        "log_contexts": np.log1p(min(tagged.is_context.sum(), 30)),
        "log_questions": np.log1p(min(tagged.is_question.sum(), 8)),
        "first_person_share": tagged.post.cue["first_person"].mean(),
        "asks_why": tagged.post.cue["why"].max(),
    }
