"""A record on a terminal: a row for each turn or clause, and a column for each labelling."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from qads.cli.terminal import plain
from qads.schemas.records import Labelling, Post, Record, Session

_COLOURS = ["dark_orange", "dodger_blue1", "green3", "magenta", "gold3", "dark_cyan"]


def draw_record(record: Record) -> RenderableType:
    named = [("gold", record.gold), ("prediction", record.prediction), *((a.by, a) for a in record.annotations)]
    labellings = [(name, labelling) for name, labelling in named if labelling]
    # A question and its answers share a colour, the same in every column.
    questions = sorted({i for _, each in labellings for i, tag in enumerate(each.tags) if tag == "Q"})
    colours = {question: _COLOURS[rank % len(_COLOURS)] for rank, question in enumerate(questions)}

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("#", justify="right", style="dim")
    for name, _ in labellings:
        table.add_column(Text(plain(name)), overflow="fold")
    if isinstance(record, Session):
        table.add_column("role", overflow="fold")
    table.add_column("text", overflow="fold")
    texts = record.texts if isinstance(record, Session) or record.clauses else [record.title, record.description]
    for i, text in enumerate(texts):
        marks = [_mark(labelling, i, colours) for _, labelling in labellings if labelling.tags]
        role = [Text(plain(record.turns[i].role))] if isinstance(record, Session) else []
        table.add_row(str(i), *marks, *role, Text(plain(text), marks[0].style if marks else ""))

    segments = record.segments or [] if isinstance(record, Post) else []
    lines = [Text(f"→ {plain(segment.text)}", colours.get(segment.question, "")) for segment in segments]
    return Group(Text(plain(record.id), "bold"), table, *lines, "")


def _mark(labelling: Labelling, i: int, colours: dict[int, str]) -> Text:
    tag, targets = labelling.tags[i], [question for source, question in labelling.links if source == i]
    repeats = "".join(f" ={kept}" for dropped, kept in labelling.duplicates or [] if dropped == i)
    if tag == "A":
        return Text(f"A{targets[0]}", colours.get(targets[0], ""))
    arrows = f"→{','.join(map(str, targets))}" if targets else ""
    if tag == "Q":
        return Text(f"Q{i}{arrows}{repeats}", f"bold {colours[i]}")
    return Text(f"{tag or '-'}{arrows}{repeats}", colours.get(targets[0], "") if targets else "")
