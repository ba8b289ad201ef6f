"""A record as a page shows it: a row for each turn or clause, with the labellings side by side."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from qads.dataset.labels.segments import has_verbatim_segments, segments_of, verbatim_segments
from qads.schemas.records import Labelling, Record, Session

_COLOURS = 6
_LANES = 8


class Mark(NamedTuple):
    """A question and what links to it share a `colour`, which is the same in every column."""

    text: str
    tag: str
    colour: int | None


class Row(NamedTuple):
    role: str
    side: int
    text: str
    marks: list[Mark]
    rails: list[Mark | None]  # For each lane, the piece of a line that joins a question to its answers.
    flagged: bool


class RecordView(NamedTuple):
    id: str
    note: str
    columns: list[str]
    rows: list[Row]
    segments: dict[str, list[tuple[str, int]]]  # By whose they are, each segment's text and colour.


def named_labellings(record: Record) -> dict[str, Labelling]:
    """All that the record has, by the heading of each one's column."""
    named = [("gold", record.gold), ("prediction", record.prediction)]
    named += [(f"{a.by} (annotator)" if a.by in dict(named) else a.by, a) for a in record.annotations]
    return {name: labelling for name, labelling in named if labelling}


def view_record(
    record: Record, labellings: Mapping[str, Labelling], flagged: Collection[int] = (), note: str = ""
) -> RecordView:
    shown = {name: labelling for name, labelling in labellings.items() if labelling.tags}
    asked = {i for labelling in shown.values() for i, tag in enumerate(labelling.tags) if tag == "Q"}
    asked.update(question for labelling in shown.values() for _, question in labelling.all_links)
    colours = {question: rank % _COLOURS for rank, question in enumerate(sorted(asked))}
    marks = [_marks(labelling, colours) for labelling in shown.values()]

    lanes: list[list[Mark | None]] = []
    segments = {}
    if isinstance(record, Session):
        texts, roles = record.texts, record.roles
        # Lines are drawn for gold, or for the only labelling; those of one annotator among equals would take sides.
        if lined := shown.get("gold") or (next(iter(shown.values())) if len(shown) == 1 else None):
            lanes = _lanes(lined, colours)
    else:
        texts = record.clauses or [text for text in (record.title, record.description) if text]
        roles = [""] * len(texts)
        for name, labelling in shown.items():
            if name in ("gold", "prediction") or len(shown) == 1:
                stored = record.segments if labelling is record.prediction else None
                write = verbatim_segments if has_verbatim_segments(record) else segments_of
                found = write(record, labelling) if stored is None else stored
                segments[name] = [(segment.text, colours.get(segment.question, 0)) for segment in found]
    sides = {role: side % 2 for side, role in enumerate(dict.fromkeys(roles))}
    rows = [
        Row(role, sides[role], text, [column[i] for column in marks], [lane[i] for lane in lanes], i in flagged)
        for i, (role, text) in enumerate(zip(roles, texts))
    ]
    return RecordView(record.id, note, list(shown), rows, segments)


def _marks(labelling: Labelling, colours: dict[int, int]) -> list[Mark]:
    targets: dict[int, list[int]] = {}
    for source, question in sorted(labelling.links):
        targets.setdefault(source, []).append(question)
    kept, also_answers, marks = dict(labelling.duplicates or ()), dict(labelling.also_answers), []
    for i, tag in enumerate(labelling.tags):
        linked = targets.get(i, [])
        text = f"Q{i}" if tag == "Q" else f"A{linked[0]}" if tag == "A" else tag or "–"
        text += f"→{','.join(map(str, linked))}" if linked and tag != "A" else ""
        text += f" A{also_answers[i]}" if i in also_answers else ""
        text += f" ={kept[i]}" if i in kept else ""
        marks.append(Mark(text, tag or "O", colours[i] if tag == "Q" else colours[linked[0]] if linked else None))
    return marks


def _lanes(labelling: Labelling, colours: dict[int, int]) -> list[list[Mark | None]]:
    """Each question's line takes the first lane that is free. Past the last lane, the marks alone show a link."""
    answers: dict[int, list[int]] = {}
    for answer, question in labelling.all_links:
        answers.setdefault(question, []).append(answer)
    lanes: list[list[Mark | None]] = []
    for question, turns in sorted(answers.items()):
        lane = next((lane for lane in lanes if lane[question] is None), None)
        if lane is None and len(lanes) < _LANES:
            lanes.append([None] * len(labelling.tags))
            lane = lanes[-1]
        if lane is not None:
            pieces = {**dict.fromkeys(turns, "up down answer"), question: "down question", turns[-1]: "up answer"}
            for turn in range(question, turns[-1] + 1):
                lane[turn] = Mark("", pieces.get(turn, "up down"), colours[question])
    return lanes
