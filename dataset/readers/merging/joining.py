"""One record from its copies: the same text, with everyone's labels and notes."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record, Session


class Copy(NamedTuple):
    part: int  # Which input it came from.
    where: str
    record: Record
    name: str = ""  # Of that input, to tell its notes from the others'.


def labels_of(labelling: Labelling) -> tuple[Any, ...]:
    """What two labellings must share to be the same opinion."""
    return tuple(labelling.tags), tuple(labelling.all_links), tuple(sorted(labelling.duplicates or ()))


def llm_prediction(copy: Copy) -> Labelling | None:
    """A language model labels as an annotator does, so its prediction is merged like a person's labels."""
    prediction = copy.record.prediction
    return prediction if prediction and prediction.by.startswith("llm:") else None


def join_copies(copies: Sequence[Copy]) -> Record:
    first = copies[0]
    for other in copies[1:]:
        _check_text(first, other)
    prediction = next((copy.record.prediction for copy in copies if copy.record.prediction), None)
    changes: dict[str, Any] = {
        "annotations": _annotations(copies, prediction),
        "gold": _gold(copies),
        "prediction": prediction,
        "meta": _joined_meta(copies, [copy.record.meta for copy in copies]),
    }
    if isinstance(first.record, Session):
        in_each = zip(*(copy.record.turns for copy in copies if isinstance(copy.record, Session)))
        changes["turns"] = [
            turns[0].model_copy(update={"meta": _joined_meta(copies, [turn.meta for turn in turns]) or None})
            for turns in in_each
        ]
    return first.record.model_copy(update=changes)


def _check_text(first: Copy, other: Copy) -> None:
    for index, (ours, theirs) in enumerate(zip_longest(_lines(first.record), _lines(other.record))):
        if ours == theirs:
            continue
        unit = "turn" if isinstance(first.record, Session) else "clause"
        # The place where they part, and not the start of a long text that they share.
        start = max(0, next((i for i, (a, b) in enumerate(zip(ours or "", theirs or "")) if a != b), 0) - 20)
        here, there = ("missing" if text is None else repr(text[start : start + 60]) for text in (theirs, ours))
        raise DataError(
            f"{other.where}: the text of record {first.record.id} differs from that in {first.where}: {unit} {index} "
            f"is {here} here and {there} there. Labels are merged only where the text is the same; mend it, or give "
            "each record its own id"
        )


def _lines(record: Record) -> list[str]:
    """Spreadsheets change line ends and trim cells, so white space does not count."""
    if isinstance(record, Session):
        lines = [f"{turn.role}: {turn.text}" for turn in record.turns]
    else:
        lines = record.texts or [record.title, record.description]
    return [" ".join(line.split()) for line in lines]


def _annotations(copies: Sequence[Copy], prediction: Labelling | None) -> list[Labelling]:
    """A record has one prediction, so those of further language models become annotations."""
    found: dict[str, tuple[Copy, Labelling]] = {}
    for copy in copies:
        predicted = llm_prediction(copy)
        further = [predicted] if predicted and prediction and predicted.by != prediction.by else []
        for labelling in [*copy.record.annotations, *further]:
            first, kept = found.setdefault(labelling.by, (copy, labelling))
            if labels_of(kept) != labels_of(labelling):
                raise DataError(
                    f"{copy.where}: {labelling.by} labels record {copy.record.id} otherwise than in {first.where}; "
                    "keep one of the two or, if they are two people's, give each their own name"
                )
    return [labelling for _, labelling in found.values()]


def _gold(copies: Sequence[Copy]) -> Labelling | None:
    """Gold that `adjudicate` made of some of the labellings is out of date, unless every copy has the same."""
    golds = [(copy, gold) for copy in copies if (gold := copy.record.gold)]
    given = [(copy, gold) for copy, gold in golds if meta.REVIEW.get(gold) or not meta.METHOD.get(gold)]
    for copy, gold in given[1:]:
        if labels_of(gold) != labels_of(given[0][1]):
            raise DataError(
                f"{copy.where}: record {copy.record.id} has other gold than in {given[0][0].where}; keep one of the two"
            )
    if given:
        return given[0][1]
    return golds[0][1] if len(golds) == len(copies) and all(gold == golds[0][1] for _, gold in golds) else None


def _joined_meta(copies: Sequence[Copy], metas: Sequence[dict[str, Any] | None]) -> dict[str, Any]:
    """Where two people wrote different notes under one heading, the later is kept as `note (NAME)`."""
    joined: dict[str, Any] = {}
    for copy, fields in zip(copies, metas):
        for key, value in (fields or {}).items():
            if joined.setdefault(key, value) != value:
                name = f"{key} ({copy.name})"
                while joined.setdefault(name, value) != value:
                    name += "+"
    return joined
