"""The link features that version 2 adds: the post's main topic, the sentence around a clause, and its neighbours."""

import numpy as np

from qads.baselines.segmenters.learned.features.links import TaggedPost
from qads.baselines.segmenters.learned.features.post import Columns, take
from qads.dataset.arrays import Ints


def wider_link_features(tagged: TaggedPost, source: Ints, target: Ints) -> Columns:
    post, clauses = tagged.post, _clause_features(tagged)
    questions = np.cumsum(tagged.tag == "Q")
    gain = post.main_topic_gain
    sentence_cosine = np.maximum.reduceat(tagged.cosine, np.flatnonzero(tagged.opens_sentence))[post.sentence]
    padded = np.pad(tagged.cosine, ((0, 1), (0, 0)))
    whole_post = {
        "english": post.is_english.mean(),
        "log_post_length": np.log(min(post.length.sum(), 600)),
        "log_title_length": np.log1p(post.length[post.in_title].sum()),
        "title_questions": min(3, (post.in_title & (tagged.tag == "Q")).sum()),
        "duplicate_share": (~tagged.is_kept).mean(),
        "digit_share": post.cue["digit"].mean(),
    }
    return {
        "main_topic_gain": gain[source, target],
        "main_topic_gain_margin": gain[source, target] - (gain * tagged.is_kept[:, None]).max(axis=0)[target],
        "log_distance": np.log(np.abs(source - target).clip(max=40)),
        "log_questions_between": np.log1p(np.abs(questions[target] - questions[source]).clip(max=8)),
        "log_sentences_between": np.log1p(np.abs(post.sentence[target] - post.sentence[source]).clip(max=15)),
        "directly_before": target - source == 1,
        "sentence_cosine": sentence_cosine[source, target],
        "previous_cosine": padded[source - 1, target],
        "next_cosine": padded[source + 1, target],
        "log_length_ratio": np.log(post.length[source] / post.length[target]),
        "both_in_title": post.in_title[source] & post.in_title[target],
        **take("source", clauses | _neighbour_features(tagged), source),
        **take("target", clauses | _target_features(tagged), target),
        **{name: np.full(len(source), value) for name, value in whole_post.items()},
    }


def _clause_features(tagged: TaggedPost) -> Columns:
    post, is_question, is_context = tagged.post, tagged.tag == "Q", tagged.tag == "C"
    questions, contexts = np.cumsum(is_question), np.cumsum(is_context)
    # The counts are capped, or a very long post would be far outside the training data.
    return {
        "main_topic": post.main_topic,
        "main_topic_margin": post.main_topic - post.main_topic.max(),
        **post.sentence_columns,
        "questions_in_sentence": post.sum_in_sentence(is_question).clip(max=3),
        "log_contexts_in_sentence": np.log1p(post.sum_in_sentence(is_context).clip(max=15)),
        "log_questions_before": np.log1p(questions.clip(max=8)),
        "log_questions_after": np.log1p((questions[-1] - questions).clip(max=8)),
        "log_contexts_before": np.log1p(contexts.clip(max=30)),
        "content_share": post.content_length / post.length,
        "after_question": np.append(False, is_question[:-1]),
        "before_question": np.append(is_question[1:], False),
        "after_context": np.append(False, is_context[:-1]),
        **post.cues("mark particle"),
        **post.learned_cue,
    }


def _neighbour_features(tagged: TaggedPost) -> Columns:
    post = tagged.post
    clauses = {
        "log_weight": np.log1p(post.topic_weight),
        "main_topic": post.main_topic,
        **post.cues("fact amount first_person feeling contrast"),
    }
    return post.neighbours("next", clauses, 1) | post.neighbours("previous", clauses, -1)


def _target_features(tagged: TaggedPost) -> Columns:
    post = tagged.post
    shortest = post.length.copy()
    np.minimum.at(shortest, tagged.kept, post.length)
    return {
        "covered_earlier": (post.unit_coverage * (tagged.offset < 0)).max(axis=1),
        "log_shortest_duplicate": np.log(shortest),
        "covers_title_units": post.unit_coverage[post.in_title].max(axis=0, initial=0),
        **post.cues("yes_or_no how request"),
    }
