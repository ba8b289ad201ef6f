"""The form and the guidelines that a project is made with."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qads.dataset.language import Language
from qads.dataset.readers.label_studio.choices import FORM_VERSION
from qads.schemas.records import Kind

_MARKER = re.compile(r'idAttr="qads-(sessions|posts)-(labelling|review)-(\d+)"')


class Form(NamedTuple):
    """Which form a project has. It is recorded in the form itself, which nobody can edit once work has begun."""

    kind: Kind
    review: bool = False
    version: int = FORM_VERSION

    def xml(self) -> str:
        marker = f"qads-{self.kind}-{'review' if self.review else 'labelling'}-{self.version}"
        return render("form.xml.j2", kind=self.kind, marker=marker)

    def guidelines(self, language: Language) -> str:
        return render(f"guidelines-{language}.html.j2", kind=self.kind, review=self.review)


def form_in(xml: str) -> Form | None:
    """None for a project that qads did not make."""
    match = _MARKER.search(xml)
    return match and Form("posts" if match[1] == "posts" else "sessions", match[2] == "review", int(match[3]))


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    # Nothing is escaped here: the only text of a user's that reaches a template is escaped for CSS beforehand.
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    return Environment(loader=loader, undefined=StrictUndefined)
