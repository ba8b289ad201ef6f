"""The probabilities at which the learned segmenter acts, chosen by cross-validation for each language."""

from typing import NamedTuple

from qads.baselines.segmenters.learned.features.post import PostFeatures


class Thresholds(NamedTuple):
    question: float
    duplicate_question: float
    # The F1-optimal threshold is about half the best F1.
    link: float
    # People post in order to ask, so a doubtful question counts where there is no better one.
    only_question: float = 0.15
    duplicate_context: float = 0.6
    # Two questions in one segment undo the point of segmenting, so that link must pass this too.
    question_link: float = 0.35


# Losing a question is worse than repeating one.
CHINESE = Thresholds(question=0.37, duplicate_question=0.72, link=0.28)
# Most doubtful English questions are pleas, as in "Can you help?", and duplicates are so rare that they score low.
ENGLISH = Thresholds(question=0.65, duplicate_question=0.4, link=0.36)


def thresholds_for(post: PostFeatures) -> Thresholds:
    return ENGLISH if post.is_english.mean() > 0.5 else CHINESE
