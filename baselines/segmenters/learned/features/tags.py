"""The features from which a clause is tagged."""

import numpy as np

from qads.baselines.segmenters.learned.features.post import Columns, PostFeatures
from qads.dataset.arrays import Bools, Floats


def tag_features(post: PostFeatures) -> Columns:
    """A row for each clause."""
    rule_q = post.rule_tags == "Q"
    asking = {"rule_q": rule_q, **post.cues("mark question_word yes_or_no alternative soft_particle why")}
    mark_in_sentence = post.sum_in_sentence(post.cue["mark"]) > 0
    return {
        **post.cue,
        "rule_q": rule_q,
        "rule_o": post.rule_tags == "O",
        **post.neighbours("next", asking, 1),
        **post.neighbours("previous", asking, -1),
        "mark_in_sentence": mark_in_sentence,
        "rule_q_and_mark_in_sentence": rule_q & mark_in_sentence,
        "sentence_continues": np.append(np.diff(post.sentence) == 0, False),
        "in_title": post.in_title,
        "is_last": post.position == post.position[-1],
        "log_length": np.log(post.length),
        "log_topic_weight": np.log1p(post.topic_weight),
        "content_share": post.content_length / post.length,
        "no_content": post.content_length == 0,
        "cosine_with_rule_q": (post.cosine * post.off_diagonal * rule_q).max(axis=1),
    }


def wider_tag_features(post: PostFeatures) -> Columns:
    """What version 2 adds: more cues, and what the rest of the post asks."""
    rule_q, cue = post.rule_tags == "Q", post.learned_cue
    requests = np.maximum.reduce([cue[name] for name in ("seeks", "looking_for", "wants_to_know", "imperative")])
    other_questions = rule_q.sum() - rule_q
    quotes = np.cumsum([sum(map(c.text.count, "「“")) - sum(map(c.text.count, "」”")) for c in post.clauses])
    leading_in = {name: cue[name] for name in ("wants_to_know", "embedded", "opens_with_wh")}
    sentence_end = np.searchsorted(post.sentence, post.sentence, side="right") - 1
    sentence_start = np.searchsorted(post.sentence, post.sentence)
    worded = np.maximum.reduce([*post.cues("question_word yes_or_no particle").values(), cue["plainly_asks"]])

    def later(values: Floats) -> Bools:
        return np.cumsum(values)[sentence_end] > np.cumsum(values)

    def earlier(values: Floats) -> Bools:
        before = np.cumsum(values) - values
        return before > before[sentence_start]

    ends_in_mark = post.cue["mark"][sentence_end]
    # A question that runs over commas opens with a question word or closes with a mark, and not in the same clause.
    split_question = {
        "ends_in_mark": ends_in_mark,
        "worded": worded,
        "worded_earlier": earlier(worded),
        "worded_later": later(worded),
        "inside_question": earlier(worded) * ends_in_mark * (1 - worded[sentence_end]),
        "mark_only": ends_in_mark * (post.sum_in_sentence(worded) == 0),
        "alternative_earlier": earlier(post.cue["alternative"]),
        "alternative_later": later(post.cue["alternative"]),
        "or_in_question": cue["has_or"] * ends_in_mark,
        "doubts_and_worded": cue["doubts"] * worded,
        "doubts_later_asked": cue["doubts"] * (np.cumsum(rule_q) < rule_q.sum()),
        "next_opens_with_alternative": np.append(post.cue["alternative"][1:], 0),
        "next_is_short_question": np.append((rule_q & (post.length < 8))[1:], 0),
        "after_question": np.append(False, rule_q[:-1]),
    }
    asking = sum(cue[name] for name in ("wants", "wh_and_verb", "embedded", "inverted", "plainly_asks", "asks_reader"))
    # "Can you help me?" is worded as a question, but names nothing that it asks about.
    has_topic = post.content_length > 2
    return {
        "log_asking_cues": np.log1p(asking + requests + worded),
        "asks_with_topic": (asking + requests + worded > 0) * has_topic,
        "asks_without_topic": (asking + requests + rule_q > 0) * ~has_topic,
        "plea_with_little_topic": post.cue["plea"] * (post.content_length < 5),
        "bare_mark": post.cue["mark"] * (asking + worded + cue["opens_with_verb"] + cue["any_wh"] == 0),
        **split_question,
        **cue,
        **post.sentence_columns,
        **post.neighbours("previous", leading_in | post.cues("reported unsure choice"), -1),
        **post.neighbours("next", {"log_length": np.log(post.length), **post.cues("particle refers")}, 1),
        "english": post.is_english,
        "requests": requests,
        "log_other_questions": np.log1p(other_questions.clip(max=8)),
        "no_other_question": other_questions == 0,
        "only_request": requests * (other_questions == 0),
        "question_follows": np.cumsum(rule_q) < rule_q.sum(),
        "other_question_in_sentence": post.sum_in_sentence(rule_q) > rule_q,
        "in_quotation": quotes > 0,
        "main_topic": post.main_topic,
        "log_content_length": np.log1p(post.content_length),
    }
