"""The features from which a clause is tagged."""

import numpy as np

from qads.baselines.segmenters.learned.features.post import Columns, PostFeatures, take
from qads.baselines.segmenters.rules import rule_tags


def tag_features(post: PostFeatures) -> Columns:
    """A row for each clause. Its neighbours count only within its sentence."""
    by_rule = np.array(rule_tags(post.clauses))
    content = np.array([clause.content_length for clause in post.clauses])
    asking = {"rule_q": by_rule == "Q", **post.cues("mark question_word yes_or_no alternative soft_particle why")}
    continues = np.append(np.diff(post.sentence) == 0, False)
    continued = np.append(False, continues[:-1])
    mark_in_sentence = np.bincount(post.sentence, post.cue["mark"])[post.sentence] > 0
    following = take("next", asking, (post.position + 1) % len(by_rule))
    preceding = take("previous", asking, post.position - 1)
    return {
        **post.cue,
        "rule_q": by_rule == "Q",
        "rule_o": by_rule == "O",
        **{name: column * continues for name, column in following.items()},
        **{name: column * continued for name, column in preceding.items()},
        "mark_in_sentence": mark_in_sentence,
        "rule_q_and_mark_in_sentence": (by_rule == "Q") & mark_in_sentence,
        "sentence_continues": continues,
        "in_title": post.in_title,
        "is_last": post.position == post.position[-1],
        "log_length": np.log(post.length),
        "log_topic_weight": np.log1p(post.topic_weight),
        "content_share": content / post.length,
        "no_content": content == 0,
        "cosine_with_rule_q": (post.cosine * post.off_diagonal * (by_rule == "Q")).max(axis=1),
    }
