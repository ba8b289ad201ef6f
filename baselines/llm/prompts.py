"""The requests that label a record. The wording is in `templates/`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from qads.baselines.llm.notation import clause_labels, read_post_reply, read_session_reply, turn_labels
from qads.baselines.llm.parts import overlapping_parts
from qads.baselines.llm.reply_schemas import post_schema, session_schema
from qads.baselines.llm.request import Body, Request
from qads.baselines.llm.tokens import Message, estimate_tokens
from qads.dataset.labels.clauses import title_length
from qads.dataset.language import HAN
from qads.schemas.records import Kind, Labelling, Post, Record, Session

MAX_TEXT_CHARACTERS = 600

_LABEL_FORMS = {"sessions": ("Q", "A", "Q A", "O"), "posts": ("Q", "C", "O", "Q =", "C =")}
_MAX_ROLE_CHARACTERS = 40
_MAX_REPLY_CHARACTERS = 3_000
_SPACE_BESIDE_HAN = re.compile(rf"(?<={HAN.pattern}) | (?={HAN.pattern})")
_TOKENS_PER_LABEL = 7
_TOKENS_PER_REPLY = 20


def render(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.txt.j2").render(values).strip()


def system_prompt(kind: Kind, rules: str, examples: Sequence[Record]) -> str:
    """All that is the same in every request, which servers can therefore cache."""
    shown = [_labelled_rows(record) for record in examples]
    forms = Counter(re.sub(r"\d+| >.*", "", row[-1]) for rows in shown for row in rows)
    counts = {form: forms[form] for form in _LABEL_FORMS[kind]}
    return render(kind, kind=kind, rules=rules.strip(), examples=[*map(_lines, shown)], counts=counts)


def session_requests(system: str, session: Session, use_gold: bool) -> dict[range, Request[Labelling]]:
    """A request for each part of the session. A part's turns are numbered from 0."""
    rows, requests = _rows(session), {}
    gold = session.complete_gold if use_gold else None
    parts = _parts(rows)
    for part in parts:
        turns = slice(part.start, part.stop)
        given = [turn for turn, tag in enumerate(gold.tags[turns]) if tag == "Q"] if gold else None
        read = partial(read_session_reply, session.roles[turns], given)
        schema = partial(session_schema, session.roles[turns], given)
        requests[part] = _request(system, rows[turns], read, schema, is_part=len(parts) > 1, questions=given)
    return requests


def post_request(system: str, post: Post, use_gold: bool) -> Request[Labelling]:
    gold = post.complete_gold if use_gold else None
    tags = json.dumps(dict(enumerate(clause_labels(gold.model_copy(update={"links": []}))))) if gold else ""
    read, schema = partial(read_post_reply, len(post.texts), gold), partial(post_schema, len(post.texts))
    return _request(system, _rows(post), read, schema, tags=tags)


def retry_messages(reply: str, reason: str) -> list[Message]:
    """What follows a broken reply. Some servers reject an empty message, and a runaway one fills the context."""
    shown = reply[:_MAX_REPLY_CHARACTERS] or "(empty)"
    return [{"role": "assistant", "content": shown}, {"role": "user", "content": render("retry", reason=reason)}]


def _request(
    system: str, rows: list[list[str]], read: Callable[[str], Labelling], schema: Callable[[], Body], **given: Any
) -> Request[Labelling]:
    values = {"is_part": False, "questions": None, "tags": ""} | given
    user = render("request", lines=_lines(rows), last=len(rows) - 1, **values)
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    return Request(messages, read, _TOKENS_PER_REPLY + _TOKENS_PER_LABEL * len(rows), schema)


def _labelled_rows(record: Record) -> list[list[str]]:
    """Of a long session, only the first part."""
    assert record.complete_gold
    rows = _rows(record)
    if isinstance(record, Session):
        labels = turn_labels(record.complete_gold)[: _parts(rows)[0].stop]
    else:
        labels = clause_labels(record.complete_gold)
    return [[*row, label] for row, label in zip(rows, labels)]


def _rows(record: Record) -> list[list[str]]:
    """Each turn's role or each clause's place, and its text."""
    if isinstance(record, Session):
        return [[_shortened(turn.role, _MAX_ROLE_CHARACTERS), _shortened(turn.text)] for turn in record.turns]
    in_title = title_length(record)
    return [["title" if number < in_title else "text", _shortened(text)] for number, text in enumerate(record.texts)]


def _parts(rows: list[list[str]]) -> list[range]:
    return overlapping_parts([estimate_tokens(_lines([row])) for row in rows])


def _lines(rows: list[list[str]]) -> str:
    # As JSON, no text can end its line and pass for another turn or for the prompt.
    return "\n".join(json.dumps([number, *row], ensure_ascii=False) for number, row in enumerate(rows))


def _shortened(text: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """On one line, without the spaces of segmented Chinese. A long text keeps both of its ends."""
    text = _SPACE_BESIDE_HAN.sub("", " ".join(text.split()))
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("qads.baselines.llm"), undefined=StrictUndefined, trim_blocks=True)
