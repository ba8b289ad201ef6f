"""A window of a record as a task of the stock form: what it shows, and what `pull` needs to read it back."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from qads.annotate.form.config import render
from qads.annotate.form.page_tasks import SUGGESTIONS, base_task, shown
from qads.annotate.form.reviews import Opinions
from qads.dataset.language import Language
from qads.dataset.readers.label_studio.choices import STOCK_FORM, Row, target_name, targets_in, to_rows
from qads.dataset.readers.label_studio.tasks import suggestion_id
from qads.schemas.records import Labelling, Record, Session, kind_of
from qads.schemas.rules import is_candidate

REACH = 50
_BUTTONS = 600
_WINDOW_BUTTONS = 510  # Fewer, since a later window also draws the turns before it.
_ROW_COST = 6  # A row's text and tag buttons take as long to draw as this many link buttons.


def targets(record: Record, row: int) -> list[int]:
    """The turns or clauses that a row may link to, in the order of their buttons."""
    earlier = range(max(0, row - REACH), row)
    if isinstance(record, Session):
        roles = record.roles
        return [turn for turn in reversed(earlier) if is_candidate(roles, row, turn)]
    return [*earlier, *range(row + 1, min(len(record.texts), row + REACH + 1))]


def windows(record: Record) -> list[range]:
    """Runs of rows that cover the record, each of about the same cost, which is `_BUTTONS` at most."""
    costs = list(accumulate(_ROW_COST + len(targets(record, row)) for row in range(len(record.texts))))
    count = 1 if costs[-1] <= _BUTTONS else -(-costs[-1] // _WINDOW_BUTTONS)
    ends = [bisect_left(costs, costs[-1] * n // count) + 1 for n in range(1, count + 1)]
    return [range(start, end) for start, end in zip([0, *ends], ends)]


_SHADES = ["#4dabf71f", "#69db7c1f", "#b197fc26", "#ffa94d1f"]
_NEAR = 4  # Context this close keeps its text on its button. The rest, which is seldom a target, shows it on hover.
_NOT_PLAIN_IN_CSS = re.compile(r"[^\w ,.?\u0080-\U0010ffff]")


def make_task(
    record: Record,
    window: range,
    language: Language,
    *,
    prefill: Labelling | None = None,
    opinions: Opinions | None = None,
) -> dict[str, Any]:
    """The task carries the whole record, so that any one task of an export gives it back. `opinions` make a review."""
    size, kind = len(record.texts), kind_of(record)
    chosen = to_rows(record, prefill) if prefill else {}
    offered = {row: targets(record, row) for row in window}
    if opinions is not None:  # A reviewer must be able to keep a link, however far it reaches.
        for row in chosen.keys() & offered:
            offered[row] += [t for t in chosen[row].targets if t not in offered[row]]
    part = f" · {window.start}–{window.stop - 1} / {size}" if len(window) < size else ""
    after = range(window.stop, min(size, window.stop + REACH)) if kind == "posts" else range(0)
    data = {
        "heading": shown(record.id) + part,
        "legend": render(f"legend-{language}.txt.j2", kind=kind, review=opinions is not None, windowed=bool(part)),
        "before": _context(record, range(max(0, window.start - REACH), window.start)),
        "rows": [
            {
                "who": _who(record, row),
                "text": shown(text),
                "opinions": " · ".join(f"{name}: {said}" for name, said in (opinions or {}).get(row, {}).items()),
                "targets": [target_name(record, target) for target in offered[row]],
            }
            for row, text in zip(window, record.texts[window.start :])
        ],
        "after": _context(record, after),
        "style": f"<style>{_style(record, window, offered, opinions or {})}</style>",
    }
    task = base_task(record, STOCK_FORM, window, data)
    if prefill:
        result = prefill_result(record, window, prefill, offered)
        task["predictions"] = [{"model_version": SUGGESTIONS, "result": result}]
    return task


def prefill_result(
    record: Record, window: range, labelling: Labelling, offered: Mapping[int, list[int]] | None = None
) -> list[dict[str, Any]]:
    """The labelling as Label Studio's results. A link for which the form has no button is left out."""
    chosen, results = to_rows(record, labelling), []
    for place, row in enumerate(window):
        tag, links = chosen.get(row, _blank(record))
        links = frozenset() if isinstance(record, Session) else links  # There is no button for `also_answers`.
        near = offered[row] if offered else targets(record, row)
        far = {target_name(record, target) for target in targets_in([tag, *links]) if target not in near}
        for name, choices in (f"tag_{place}", ["O" if tag in far else tag]), (f"links_{place}", sorted(links - far)):
            if choices:
                about = {"id": suggestion_id(labelling.by, name), "from_name": name, "to_name": "doc"}
                results.append({**about, "type": "choices", "value": {"choices": choices}})
    return results


def clicks(record: Record, wanted: Labelling, start: Labelling | None = None) -> int:
    """How many buttons must be pressed to say `wanted`, on a blank form or on one pre-filled with `start`."""
    before = to_rows(record, start) if start else {}
    changes = [(before.get(i, _blank(record)), row) for i, row in to_rows(record, wanted).items()]
    return sum((old.tag != new.tag) + len(old.links ^ new.links) for old, new in changes)


def _blank(record: Record) -> Row:
    return Row("O" if isinstance(record, Session) else "C")


def _who(record: Record, row: int) -> str:
    if not isinstance(record, Session):
        return str(row)
    turn = record.turns[row]
    return shown(f"{row} {turn.role}" + (f" ({turn.speaker})" if turn.speaker not in (None, turn.role) else ""))


def _context(record: Record, rows: range) -> str:
    return "\n".join(f"{_who(record, row)}: {shown(text)}" for row, text in zip(rows, record.texts[rows.start :]))


def _style(record: Record, window: range, offered: Mapping[int, list[int]], opinions: Opinions) -> str:
    texts = record.texts
    roles = record.roles if isinstance(record, Session) else []
    shades = [
        ([place for place, row in enumerate(window) if roles[row] == role], _SHADES[n % len(_SHADES)])
        for n, role in enumerate(list(dict.fromkeys(roles))[1:])
    ]
    every = sorted({target for row_targets in offered.values() for target in row_targets})
    style = render(
        "task.css.j2",
        kind=kind_of(record),
        who_width=min(16, 1 + max(len(_who(record, row).encode("gb18030")) for row in window)),  # Han is two wide.
        shades=[(rows, colour) for rows, colour in shades if rows],
        disputed=[row - window.start for row in opinions if row in window],
        earlier={target_name(record, target) for target in every if target < window.start},
        targets=[
            (
                target_name(record, target),
                target - window.start if target in window else None,
                _css_text(texts[target]),
                window.start - _NEAR <= target < window.stop + _NEAR,
            )
            for target in every
        ],
    )
    return style.replace("\n", "")


def _css_text(text: str) -> str:
    """The start of the text, with every character that CSS or HTML could act on written as an escape."""
    flat = " ".join(text.split())
    return _NOT_PLAIN_IN_CSS.sub(lambda match: f"\\{ord(match[0]):x} ", flat[:100] + "…" * (len(flat) > 100))
