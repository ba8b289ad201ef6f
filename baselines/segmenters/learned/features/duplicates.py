"""The features from which duplicates are found, and from which the one to keep is chosen."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from qads.baselines.segmenters.clauses import QUESTION_TYPES
from qads.baselines.segmenters.learned.features.post import HASH_BITS, Columns, PostFeatures, as_matrix, take
from qads.baselines.segmenters.similarity import bigrams, cosines, coverage, lcs_lengths
from qads.dataset.arrays import Ints
from qads.schemas.rules import Tag

_SECOND_CUES = "question_word yes_or_no particle why what_to_do refers addition alternative condition"


def same_tag_pairs(tags: Sequence[Tag | None]) -> tuple[Ints, Ints]:
    tag = np.array(tags)
    first, second = np.nonzero(np.triu((tag[:, None] == tag) & (tag != "O"), 1))
    return first, second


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


def wider_pair_features(post: PostFeatures, tags: Sequence[Tag | None], first: Ints, second: Ints) -> Columns:
    """What version 2 adds: whether two clauses agree beyond the post's main topic, and how each one stands."""
    is_question = np.array(tags) == "Q"
    frequency = Counter(unit for clause in post.clauses for unit in clause.topic_units)
    rare = coverage([{u: w / frequency[u] ** 2 for u, w in clause.topic_units.items()} for clause in post.clauses])
    function_words = cosines([{word.text: 1.0 for word in c.words if not word.weight} for c in post.clauses])
    verbs = coverage([{word.text: 1.0 for word in c.words if word.weight and not word.noun} for c in post.clauses])
    last_word = np.array([next(reversed(clause.topic), "") for clause in post.clauses])
    has_last = np.array(
        [[bool(set(word) & clause.topic_units.keys()) for word in last_word] for clause in post.clauses]
    )
    earlier = post.position < post.position[:, None]
    clauses = {
        "log_length": np.log(post.length),
        "main_topic": post.main_topic,
        "after_question": np.append(False, is_question[:-1]),
        "before_question": np.append(is_question[1:], False),
        "opens_sentence": np.append(True, np.diff(post.sentence) > 0),
        "is_last_question": np.cumsum(is_question) == is_question.sum(),
        "covered_earlier": (post.unit_coverage * earlier).max(axis=1),
        **post.cues("runs_on first_person"),
        **{name: post.learned_cue[name] for name in ("wants_to_know", "deictic", "any_wh", "asks_reader")},
    }
    closed = (post.cue["yes_or_no"] + post.cue["particle"] > 0) & (post.cue["question_word"] == 0)
    return {
        "english": post.is_english[first],
        "identical": np.array([post.clauses[i].units == post.clauses[j].units for i, j in zip(first, second)]),
        "same_topic": np.array(
            [post.clauses[i].topic.keys() == post.clauses[j].topic.keys() for i, j in zip(first, second)]
        ),
        "first_coverage": post.unit_coverage[first, second],
        "second_coverage": post.unit_coverage[second, first],
        "first_rare_coverage": rare[first, second],
        "second_rare_coverage": rare[second, first],
        "first_verb_coverage": verbs[first, second],
        "second_verb_coverage": verbs[second, first],
        "function_word_cosine": function_words[first, second],
        "same_last_word": (last_word[first] == last_word[second]) & (last_word[first] != ""),
        "first_has_last_word": has_last[first, second],
        "second_has_last_word": has_last[second, first],
        "both_closed": closed[first] & closed[second],
        "one_closed": closed[first] != closed[second],
        **take("first", clauses, first),
        **take("second", clauses, second),
    }


def shared_and_differing_units(post: PostFeatures, first: Ints, second: Ints) -> tuple[csr_array, csr_array]:
    """For each pair, the hashed words and characters that both clauses have, and those that only one has."""
    hashes = [
        {zlib.crc32(token.encode()) % 2**HASH_BITS for token in [*clause.units, *(word.text for word in clause.words)]}
        for clause in post.clauses
    ]
    pairs = [(hashes[i], hashes[j]) for i, j in zip(first.tolist(), second.tolist())]
    return _binary_rows([a & b for a, b in pairs]), _binary_rows([a ^ b for a, b in pairs])


def wider_keep_features(post: PostFeatures, tags: Sequence[Tag | None]) -> Columns:
    """What version 2 adds."""
    is_question = np.array(tags) == "Q"
    return {
        "question_log_topic_weight": np.log1p(post.topic_weight) * is_question,
        "content_share": post.content_length / post.length,
        "main_topic": post.main_topic,
        "english_title": post.is_english & post.in_title,
        "is_whole_title": post.in_title & (post.in_title.sum() == 1),
        **post.cues("runs_on digit"),
        **{name: post.learned_cue[name] for name in ("wants_to_know", "deictic", "aside")},
    }


def _binary_rows(rows: Sequence[set[int]]) -> csr_array:
    columns = np.array([column for row in rows for column in sorted(row)], np.int32)
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, bounds), shape=(len(rows), 2**HASH_BITS))
