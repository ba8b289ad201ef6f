"""The form and the guidelines that a project is made with."""

import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qads.dataset.language import Language
from qads.dataset.readers.label_studio.choices import PAGE_FORM, STOCK_FORM
from qads.schemas.records import Kind

Purpose = Literal["labelling", "review", "checks", "rating"]

_MARKER = re.compile(r'idAttr="qads-(sessions|posts)-(labelling|review|checks|rating)-(\d+)"')


class Form(NamedTuple):
    """Which form a project has. It is recorded in the form itself, which nobody can edit once work has begun."""

    kind: Kind
    purpose: Purpose = "labelling"
    version: int = PAGE_FORM

    @property
    def on_page(self) -> bool:
        """Whether its tasks are whole records for the page at /qads/, rather than windows for the stock form."""
        return self.version != STOCK_FORM

    def xml(self) -> str:
        marker = f"qads-{self.kind}-{self.purpose}-{self.version}"
        return render("page.xml.j2" if self.on_page else "form.xml.j2", marker=marker, **self._asdict())

    def guidelines(self, language: Language) -> str:
        return render(f"guidelines-{language}.html.j2", page=self.on_page, **self._asdict())


def form_in(xml: str) -> Form | None:
    """None for a project that qads did not make."""
    match = _MARKER.search(xml)
    return match and Form(cast(Kind, match[1]), cast(Purpose, match[2]), int(match[3]))


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    # Nothing is escaped here: the only text of a user's that reaches a template is escaped for CSS beforehand.
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    return Environment(loader=loader, undefined=StrictUndefined)
