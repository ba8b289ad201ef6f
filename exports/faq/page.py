"""The FAQ as one offline page to search and send round. Each entry opens the dialogues that it came from."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple, cast

import jinja2

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.language import language_of
from qads.exports.faq.entries import Entry
from qads.exports.faq.faq import PAGE_ENTRIES, PAGE_GAPS, PAGE_SOURCES, Faq
from qads.schemas.records import Labelling

_TURNS_BEFORE, _TURNS_AFTER = 20, 40


class _Bubble(NamedTuple):
    role: str
    text: str
    is_asker: bool
    mark: str  # "question", "answer" or "".


def write_faq_page(faq: Faq, path: PathLike) -> None:
    def dialogues(entry: Entry) -> Iterator[tuple[str, list[_Bubble]]]:
        for id, asked in entry.sources[:PAGE_SOURCES]:
            if session := faq.dialogues.get(id):
                links = cast(Labelling, LabelSources().choose(session)).all_links
                marks = {asked: "question"} | {turn: "answer" for turn, question in links if question == asked}
                turns = list(enumerate(session.turns))[max(asked - _TURNS_BEFORE, 0) : asked + _TURNS_AFTER]
                asker = session.turns[asked].role
                yield id, [_Bubble(turn.role, turn.text, turn.role == asker, marks.get(i, "")) for i, turn in turns]

    # The page's policy lets only this script run.
    script = files(__package__).joinpath("templates/search.js").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    pieces = environment.get_template("faq.html").generate(
        faq=faq,
        entries=faq.entries[:PAGE_ENTRIES],
        gaps=faq.gaps[:PAGE_GAPS],
        dialogues=dialogues,
        language=language_of(" ".join(entry.question for entry in faq.entries[:100])),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with output_file(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)
