"""What a reviewer is sent: the turns in doubt, who said what, and a draft to correct."""

from typing import NamedTuple

from qads.annotate.disputes import disputed_turns, opinions
from qads.annotate.gold.adjudicate import vote
from qads.dataset.readers.label_studio.choices import to_rows
from qads.schemas import meta
from qads.schemas.records import Labelling, Record


class Review(NamedTuple):
    draft: Labelling
    opinions: dict[int, str]  # For each turn in doubt.


def doubted_turns(record: Record) -> list[int]:
    """Those that annotators dispute or `qads audit` marked; none once a reviewer has had their say."""
    if meta.REVIEW.get(record.gold):
        return []
    return sorted({*disputed_turns(record), *_audited(record)})


def review_of(record: Record) -> Review:
    draft = record.gold or vote(record) or Labelling(tags=[None] * len(record.texts))
    names = [each.by.partition("@")[0] for each in opinions(record)]
    said = {name if names.count(name) == 1 else each.by: each for name, each in zip(names, opinions(record))}
    if _audited(record):
        said |= {"gold": draft} | ({record.prediction.by: record.prediction} if record.prediction else {})
    rows = {name: to_rows(record, labelling) for name, labelling in said.items()}
    unlabelled = [turn for turn, tag in enumerate(draft.tags) if tag is None]  # Gold must be complete.
    notes = {
        turn: " · ".join(
            f"{name}: {' '.join([chosen[turn].tag, *sorted(chosen[turn].links)])}"
            for name, chosen in rows.items()
            if turn in chosen
        )
        for turn in [*doubted_turns(record), *unlabelled]
    }
    return Review(Labelling(by="draft", tags=draft.tags, links=draft.links, duplicates=draft.duplicates), notes)


def _audited(record: Record) -> list[int]:
    marked = (meta.AUDIT.get(record) or {}).get("turns", [])
    return [turn for turn in range(len(record.texts)) if turn in marked]
