"""The short questions that a labelling of a post stands for: which clauses each has, and its text."""

from qads.dataset.labels.sentences import SegmentWriter
from qads.dataset.labels.wording import wording_of
from qads.dataset.language import takes_english_rules
from qads.schemas.records import Labelling, Post, Segment


def segments_of(post: Post, labelling: Labelling) -> list[Segment]:
    """One short question for each thing asked. The halves of a question that runs over a comma make one."""
    contexts = segment_contexts(labelling)
    for second in list(contexts):
        first = second - 1
        if first in contexts and first in contexts[second]:
            halves = post.texts[first : second + 1]
            if wording_of(halves).is_one_question(*halves):
                contexts[second] = sorted({*contexts[second], *contexts.pop(first)} - {second})
    writer = SegmentWriter(post.texts, _questions(labelling))
    return [
        Segment(question=question, context=context, text=writer.text(question, context))
        for question, context in contexts.items()
    ]


def make_segment(post: Post, question: int, context: list[int]) -> Segment:
    """A segment of the post's prediction, with its text written from the clauses as they now are."""
    writer = SegmentWriter(post.texts, _questions(post.prediction) if post.prediction else {question})
    return Segment(question=question, context=context, text=writer.text(question, context))


def verbatim_segments(post: Post, labelling: Labelling) -> list[Segment]:
    """A segment for each question clause, whose text is its clauses whole, as in the CPS paper."""
    return [verbatim_segment(post, question, context) for question, context in segment_contexts(labelling).items()]


def has_verbatim_segments(post: Post) -> bool:
    """Whether its stored segments were written by `verbatim_segments`, as those of `cps` and of older models are."""
    texts = [
        (stored.text, verbatim_segment(post, stored.question, stored.context).text) for stored in post.segments or []
    ]
    return bool(texts) and all(stored.replace(" ", "") == whole.replace(" ", "") for stored, whole in texts)


def _questions(labelling: Labelling) -> set[int]:
    return {clause for clause, tag in enumerate(labelling.tags) if tag == "Q"}


def verbatim_segment(post: Post, question: int, context: list[int]) -> Segment:
    clauses = [post.texts[index] for index in sorted({question, *context})]
    # Chinese needs a space only where a clause has no mark of its own to end it, as a title often has not.
    spaced = takes_english_rules(" ".join(clauses))
    text = "".join(c + " " if spaced or c[-1:].isalnum() else c for c in clauses[:-1]) + clauses[-1]
    return Segment(question=question, context=context, text=text)


def kept_clauses(labelling: Labelling) -> list[int]:
    """For each clause, the one that stands for it: itself, unless it was dropped as a duplicate."""
    dropped, kept = dict(labelling.duplicates or []), []
    for clause in range(len(labelling.tags)):
        chain = [clause]
        while chain[-1] in dropped and dropped[chain[-1]] not in chain:
            chain.append(dropped[chain[-1]])
        # Clauses that were dropped for each other in a ring would all be lost, so the first of them stays.
        kept.append(min(chain[chain.index(dropped[chain[-1]]) :]) if chain[-1] in dropped else chain[-1])
    return kept


def segment_contexts(labelling: Labelling) -> dict[int, list[int]]:
    """Each question that is not a repeat of another, in order, with the clauses that it needs."""
    kept, tags = kept_clauses(labelling), labelling.tags
    # A question that was dropped for a statement would be asked nowhere.
    kept = [i if tags[i] == "Q" and tags[other] != "Q" else other for i, other in enumerate(kept)]
    needs: dict[int, set[int]] = {i: set() for i, tag in enumerate(tags) if tag == "Q" and kept[i] == i}
    for clause, question in labelling.links:
        if kept[question] in needs and kept[clause] != kept[question]:
            needs[kept[question]].add(kept[clause])
    return {question: sorted(clauses) for question, clauses in needs.items()}
