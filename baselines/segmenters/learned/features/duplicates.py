"""The features from which duplicates are found, and from which the one to keep is chosen."""

from collections.abc import Sequence

import numpy as np

from qads.baselines.segmenters.clauses import QUESTION_TYPES
from qads.baselines.segmenters.learned.features.post import Columns, PostFeatures, as_matrix
from qads.baselines.segmenters.similarity import bigrams, coverage, lcs_lengths
from qads.dataset.arrays import Ints
from qads.schemas.rules import Tag

_SECOND_CUES = "question_word yes_or_no particle why what_to_do refers addition alternative condition"


def pair_features(post: PostFeatures, tags: Sequence[Tag | None], first: Ints, second: Ints) -> Columns:
    """A row for each pair of clauses with one tag, the first before the second."""
    tag = np.array(tags)
    is_question = tag == "Q"
    sizes = np.array([len(clause.units) or 1 for clause in post.clauses])
    lcs = lcs_lengths([clause.units for clause in post.clauses])
    same_tag = (tag[:, None] == tag) * post.off_diagonal
    similarity = (post.cosine + lcs / np.sqrt(np.outer(sizes, sizes))) * same_tag / 2
    across_title = similarity * (post.in_title[:, None] != post.in_title)
    padded = np.pad(similarity, 1)
    asymmetric = {
        "word_coverage": post.word_coverage,
        "unit_coverage": post.unit_coverage,
        "bigram_coverage": coverage([bigrams(clause) for clause in post.clauses]),
        "lcs_share": lcs / sizes[:, None],
        "uncovered_weight": np.log1p((1 - post.unit_coverage) * post.topic_weight[:, None]),
    }
    types = as_matrix(post.cues(" ".join(sorted(QUESTION_TYPES)) + " what_to_do"))
    title_and_body = post.in_title[first] & ~post.in_title[second]
    title_question = title_and_body & is_question[first]
    body_questions = np.cumsum(is_question & ~post.in_title)
    return {
        **{
            f"{extreme}_{name}": choose(matrix[first, second], matrix[second, first])
            for name, matrix in asymmetric.items()
            for extreme, choose in (("min", np.minimum), ("max", np.maximum))
        },
        "cosine": post.cosine[first, second],
        "margin_of_first": similarity[first, second] - similarity.max(axis=1)[first],
        "margin_of_second": similarity[first, second] - similarity.max(axis=1)[second],
        "margin_across_title": similarity[first, second] - across_title.max(axis=1)[first],
        "neighbours_similarity": np.maximum(padded[first, second], padded[first + 2, second + 2]),
        "questions": is_question[first],
        "title_and_body": title_and_body,
        "title_question": title_question,
        "title_question_by_rank": title_question / np.maximum(1, body_questions[second]),
        "title_question_by_count": title_question / max(1, body_questions[-1]),
        "share_of_questions": is_question[first] / max(1, is_question.sum()),
        "same_sentence": post.sentence[first] == post.sentence[second],
        "log_distance": np.log(second - first),
        "same_type": (types[first] * types[second]).any(axis=1),
        "different_type": (types[first] != types[second]).any(axis=1),
        "only_one_is_open": post.cue["question_word"][first] != post.cue["question_word"][second],
        "first_log_topic_weight": np.log1p(post.topic_weight[first]),
        "second_log_topic_weight": np.log1p(post.topic_weight[second]),
        **{f"second_{name}": (cue * is_question)[second] for name, cue in post.cues(_SECOND_CUES).items()},
    }


def keep_features(post: PostFeatures, tags: Sequence[Tag | None]) -> Columns:
    """A row for each clause. Of two duplicates, the difference of their rows says which is kept."""
    return {
        "log_length": np.log(post.length),
        "log_topic_weight": np.log1p(post.topic_weight),
        "in_title": post.in_title,
        "title_question": post.in_title & (np.array(tags) == "Q"),
        "relative_position": post.position / len(tags),
        **post.cues("mark refers"),
    }
