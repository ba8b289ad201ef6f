"""A long dialogue as overlapping parts, and the parts' labellings as one."""

from collections.abc import Sequence

from qads.schemas import meta
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, Tag

MAX_PART_TURNS = 100
MAX_PART_TOKENS = 4_000


def overlapping_parts(turn_tokens: Sequence[int]) -> list[range]:
    """The turns of each part. A part begins with the last quarter of the one before it."""
    parts: list[range] = []
    start = end = 0
    while end < len(turn_tokens):
        end += 1
        room = MAX_PART_TOKENS - sum(turn_tokens[start:end])
        while end < min(len(turn_tokens), start + MAX_PART_TURNS) and (room := room - turn_tokens[end]) >= 0:
            end += 1
        parts.append(range(start, end))
        start = end - (end - start) // 4
    return parts


def join_parts(parts: Sequence[range], labellings: Sequence[Labelling]) -> Labelling:
    """Each turn is labelled by the first part that has it, which is the one that saw most of what came before it.

    A link to a turn that its own part did not tag Q is dropped.
    """
    tags: list[Tag | None] = []
    links: list[Link] = []
    marks: dict[meta.Key[list[int]], list[int]] = {meta.PROBLEMS: [], meta.RITUALS: []}
    for part, labelling in zip(parts, labellings, strict=True):
        overlap = len(tags) - part.start
        tags += labelling.tags[overlap:]
        links += [(part[turn], part[question]) for turn, question in labelling.all_links if turn >= overlap]
        for key, turns in marks.items():
            turns += [part[turn] for turn in key.get(labelling) or [] if turn >= overlap]
    kept = {turn: question for turn, question in links if tags[question] == "Q"}
    return Labelling(
        tags=["O" if tag == "A" and turn not in kept else tag for turn, tag in enumerate(tags)],
        links=[(turn, question) for turn, question in kept.items() if tags[turn] == "A"],
        also_answers=[(turn, question) for turn, question in kept.items() if tags[turn] == "Q"],
        meta={key.name: turns for key, turns in marks.items() if turns},
    )
