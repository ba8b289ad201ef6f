"""What all segmenters share: they take posts, choose among the same links, and write segments the same way."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from qads.baselines.model import Model
from qads.dataset.labels.clauses import as_post
from qads.dataset.labels.segments import kept_clauses, segments_of
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post, Record
from qads.schemas.rules import Link

Indices = NDArray[np.intp]

# A segment is meant to be short, and without a bound the output would grow with the square of the post.
MOST_CONTEXT = 30


class Segmenter(Model[Post]):
    takes = "posts"

    @abstractmethod
    def _label_post(self, post: Post, given: Labelling | None) -> Labelling:
        """A labelling of a post that has clauses, with the tags and duplicates of `given` if there is one."""

    def accept(self, records: Sequence[Record]) -> list[Post]:
        return [as_post(record) for record in records]

    def label(self, records: Sequence[Post], use_gold: bool) -> list[Labelling]:
        return [
            self._label_post(post, post.complete_gold if use_gold else None)
            if post.texts
            else Labelling(tags=[], duplicates=[])
            for post in records
        ]

    def with_prediction(self, record: Post, labelling: Labelling) -> Post:
        return record.model_copy(update={"prediction": labelling, "segments": segments_of(record, labelling)})


def lessons(records: Sequence[Post]) -> tuple[list[Post], list[Labelling]]:
    """The posts that have something to teach, and their gold."""
    labelled = [(post, gold) for post in records if post.texts and (gold := post.complete_gold)]
    if not any(gold.links for _, gold in labelled):
        raise DataError("no post has a link from a clause to a question, so there is nothing to learn; label some more")
    return [post for post, _ in labelled], [gold for _, gold in labelled]


def possible_links(labelling: Labelling) -> tuple[Indices, Indices]:
    """Each context with each question, and each question with each later one, leaving out what was dropped."""
    tags, place = np.array(labelling.tags), np.arange(len(labelling.tags))
    stays = np.array(kept_clauses(labelling)) == place
    asks, states = (tags == "Q") & stays, (tags == "C") & stays
    source, target = np.nonzero((states[:, None] | asks[:, None] & (place[:, None] < place)) & asks)
    return source, target


def strongest(weights: dict[Link, float]) -> list[Link]:
    """The links in order, without the weakest of any question that has more than MOST_CONTEXT."""
    sources: dict[int, list[int]] = {}
    for source, target in sorted(weights, key=lambda link: (-weights[link], abs(link[0] - link[1]), link)):
        sources.setdefault(target, []).append(source)
    return sorted((source, target) for target, found in sources.items() for source in found[:MOST_CONTEXT])
