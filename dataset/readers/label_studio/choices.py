"""The buttons of the Label Studio form: a labelling as the buttons that say it, and back."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from qads.schemas.records import Labelling, Post, Record, Session
from qads.schemas.rules import Link, Tag, answer_fault, context_fault

log = logging.getLogger(__name__)

# A project records the version of its form: Label Studio's own buttons, in windows, or the page at /qads/.
STOCK_FORM, PAGE_FORM = 1, 2
REPEATS = "="
_TARGET = re.compile(r"[A→]([0-9]{1,6})")
_TAGS: dict[str, Tag] = {"Q": "Q", "O": "O", "C": "C"}


class Row(NamedTuple):
    """What is chosen for one turn or clause. `tag` is O, Q or C, or for an answer A and its question: A3."""

    tag: str
    # On a Q that also answers: A3. In a post: →3 for each target; with REPEATS, the target is the clause kept.
    links: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return " ".join([self.tag, *sorted(self.links)])

    @property
    def targets(self) -> list[int]:
        return targets_in([self.tag, *self.links])


def target_name(record: Record, target: int) -> str:
    return f"A{target}" if isinstance(record, Session) else f"→{target}"


def targets_in(buttons: Iterable[str]) -> list[int]:
    return sorted(int(match[1]) for button in buttons if (match := _TARGET.fullmatch(button)))


def to_rows(record: Record, labelling: Labelling) -> dict[int, Row]:
    """The buttons for each turn or clause that has a tag."""
    targets: dict[int, set[str]] = {}
    for source, question in labelling.all_links:
        targets.setdefault(source, set()).add(target_name(record, question))
    for dropped, kept in labelling.duplicates or []:
        targets[dropped] = {REPEATS, target_name(record, kept)}
    return {
        i: Row(min(targets[i])) if tag == "A" else Row(tag, frozenset(targets.get(i, ())))
        for i, tag in enumerate(labelling.tags)
        if tag
    }


def from_rows(record: Record, rows: Mapping[int, Row], by: str, *, instead: Tag | None = None) -> Labelling:
    """A valid labelling, whatever was chosen. A turn with an invalid link is reported, and tagged `instead`."""
    where = f"{record.id}, labelled by {by}"
    tags: list[Tag | None] = [None] * len(record.texts)
    for i, row in rows.items():
        if isinstance(record, Session) and targets_in([row.tag]):
            tags[i] = "A"
        elif row.tag in _TAGS and (row.tag != "C" or isinstance(record, Post)):
            tags[i] = _TAGS[row.tag]
        else:
            log.warning("%s: row %d has the unknown tag %s, and is left untagged", where, i, row.tag[:40])
    if isinstance(record, Post):
        needed, duplicates = _clause_links(tags, rows, where)
        return Labelling(by=by, tags=tags, links=needed, duplicates=duplicates)
    links: list[Link] = []
    also_answers: list[Link] = []
    roles, chosen = record.roles, list(tags)
    for turn, tag in enumerate(chosen):
        if tag not in ("A", "Q") or not rows[turn].targets:
            continue
        question = rows[turn].targets[-1]
        if not (fault := answer_fault(roles, chosen, turn, question)):
            (links if tag == "A" else also_answers).append((turn, question))
        elif tag == "Q":
            log.warning("%s: left out an invalid link: %s", where, fault)
        else:
            log.warning("%s: invalid link, so the turn is %s: %s", where, instead or "left untagged", fault)
            tags[turn] = instead
    return Labelling(by=by, tags=tags, links=links, also_answers=also_answers)


def _clause_links(tags: Sequence[Tag | None], rows: Mapping[int, Row], where: str) -> tuple[list[Link], list[Link]]:
    links, duplicates = [], []
    for clause, row in sorted(rows.items()):
        targets = targets_in(row.links)
        faults = {target: context_fault(tags, clause, target) for target in targets}
        if REPEATS in row.links:
            # The stock form lets a row keep its links beside a repeat. What cannot be a link is then the clause kept.
            kept = targets if len(targets) == 1 else [target for target in targets if faults[target]]
            if len(kept) == 1 and clause != kept[0] < len(tags) and "O" not in (tags[clause], tags[kept[0]]):
                duplicates.append((clause, kept[0]))
            else:
                log.warning(
                    "%s: left out a duplicate: clause %d must repeat one other, and neither be O", where, clause
                )
            faults = {target: fault for target, fault in faults.items() if target not in kept}
        links += [(clause, question) for question, fault in faults.items() if not fault]
        for fault in dict.fromkeys(filter(None, faults.values())):
            log.warning("%s: left out an invalid link: %s", where, fault)
    return links, duplicates
