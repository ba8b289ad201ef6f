"""What a reviewer is sent: the turns in doubt, who said what, and a draft to correct."""

from typing import NamedTuple

from qads.annotate.disputes import disputed_turns, opinions
from qads.annotate.gold.adjudicate import outcome, vote
from qads.dataset.readers.label_studio.choices import Row, to_rows
from qads.schemas import meta
from qads.schemas.records import Labelling, Record

Opinions = dict[int, dict[str, Row]]  # For each turn in doubt, who said what.


class Review(NamedTuple):
    draft: Labelling
    opinions: Opinions


def doubted_turns(record: Record) -> list[int]:
    """Those that annotators dispute or `qads audit` marked."""
    return sorted({*disputed_turns(record), *_audited(record)})


def draft_of(record: Record) -> Labelling:
    """Adjudicated gold may be older than the latest labellings, so the vote is taken anew, unless it was audited."""
    stands = outcome(record) in ("given", "review") or _audited(record)
    draft = (record.gold if stands else None) or vote(record) or record.gold
    return draft or Labelling(tags=[None] * len(record.texts))


def review_of(record: Record) -> Review:
    draft, labellings = draft_of(record), opinions(record)
    names = [labelling.by.partition("@")[0] for labelling in labellings]
    said = {name if names.count(name) == 1 else labelling.by: labelling for name, labelling in zip(names, labellings)}
    if _audited(record):
        said |= {"gold": draft} | ({record.prediction.by: record.prediction} if record.prediction else {})
    rows = {name: to_rows(record, labelling) for name, labelling in said.items()}
    by_turn = {turn: {name: rows[name][turn] for name in rows if turn in rows[name]} for turn in doubted_turns(record)}
    return Review(draft.model_copy(update={"by": "draft", "scores": None, "meta": {}}), by_turn)


def _audited(record: Record) -> list[int]:
    marked = (meta.AUDIT.get(record) or {}).get("turns", [])
    return [turn for turn in range(len(record.texts)) if turn in marked]
