"""What all segmenters share: they take posts, and choose among the same links."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from qads.baselines.model import Model
from qads.dataset.arrays import Ints
from qads.dataset.labels.clauses import as_post
from qads.dataset.labels.segments import kept_clauses, verbatim_segments
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post, Record
from qads.schemas.rules import Link

# A segment is meant to be short, and without a bound the output would grow with the square of the post.
MAX_CONTEXT = 30


class Segmenter(Model[Post]):
    takes = "posts"

    @abstractmethod
    def label_post(self, post: Post, given: Labelling | None) -> Labelling:
        """A labelling of a post that has clauses, with the tags and duplicates of `given` if there is one."""

    def accept(self, records: Sequence[Record]) -> list[Post]:
        return [as_post(record) for record in records]

    def label(self, records: Sequence[Post], use_gold: bool) -> list[Labelling]:
        return [
            self.label_post(post, post.complete_gold if use_gold else None)
            if post.texts
            else Labelling(tags=[], duplicates=[])
            for post in records
        ]

    def with_prediction(self, record: Post, labelling: Labelling) -> Post:
        return record.model_copy(update={"prediction": labelling, "segments": verbatim_segments(record, labelling)})


def training_posts(records: Sequence[Post]) -> tuple[list[Post], list[Labelling]]:
    """The posts that have clauses and complete gold, and that gold."""
    labelled = [(post, gold) for post in records if post.texts and (gold := post.complete_gold)]
    if not any(gold.links for _, gold in labelled):
        raise DataError("no post has a link from a clause to a question, so there is nothing to learn; label some more")
    return [post for post, _ in labelled], [gold for _, gold in labelled]


def candidate_links(labelling: Labelling) -> tuple[Ints, Ints]:
    """Each context with each question, and each question with each later one, leaving out what was dropped."""
    tags, position = np.array(labelling.tags), np.arange(len(labelling.tags))
    is_kept = np.array(kept_clauses(labelling)) == position
    is_question, is_context = (tags == "Q") & is_kept, (tags == "C") & is_kept
    earlier_question = is_question[:, None] & (position[:, None] < position)
    source, target = np.nonzero((is_context[:, None] | earlier_question) & is_question)
    return source, target


def top_links(weights: dict[Link, float]) -> list[Link]:
    """The links in order, without the weakest of any question that has more than MAX_CONTEXT."""
    sources: dict[int, list[int]] = {}
    for source, target in sorted(weights, key=lambda link: (-weights[link], abs(link[0] - link[1]), link)):
        sources.setdefault(target, []).append(source)
    return sorted((source, target) for target, found in sources.items() for source in found[:MAX_CONTEXT])
