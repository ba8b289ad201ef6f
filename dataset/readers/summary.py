"""What an import understood, and the signs that a file was misread."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from qads.dataset.io.input import Input
from qads.dataset.readers.formats import format_of
from qads.schemas import meta
from qads.schemas.records import Record, Session

_MANY_ROLES = 24
_TIME_IN_ROLE = re.compile(
    r"\d[:：]\d\d|\d{4}[-/年]\d\d?[-/月]\d|\d/\d\d?/\d\d|\s\d\d-\d\d$|^[ap]\.? ?m\.?(?:[\])]| -)", re.I
)
_NOT_A_NAME = re.compile(r'^\{"|^\[[{"]|^https?://|.{81}')
# The option that says who speaks, and the one that says where a session ends.
_ADVICE = {
    "text": ("name the format or a recipe with --from", "name the format with --from, or set --gap HOURS"),
    "fields": ("name the speaker's field with --column role=NAME", "give --column session=NAME, or --gap HOURS"),
    "threads": (
        "name the speaker's field with --column role=NAME",
        "--column reply_to= --column thread= keeps it whole",
    ),
}


@dataclass
class ImportSummary:
    posts: int = 0
    sessions: int = 0
    turns: int = 0
    roles: Counter[str] = field(default_factory=Counter)
    one_turn: int = 0
    one_role: int = 0
    most_roles: int = 0  # In one session without gold. A labelled corpus has the roles that it means to have.
    most_timed_turns: int = 0  # In one session.
    nested_key: str = ""  # Where a post with no description holds objects, which may be messages.

    def counting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Session):
                roles = record.roles
                self.roles.update(roles)
                self.sessions += 1
                self.turns += len(roles)
                self.one_turn += len(roles) == 1
                self.one_role += (sides := len(set(roles))) == 1
                if not record.gold:
                    self.most_roles = max(self.most_roles, sides)
                    if len(roles) > self.most_timed_turns and meta.TIME.name in (record.turns[0].meta or ()):
                        self.most_timed_turns = len(roles)
            else:
                self.posts += 1
                if not (record.description or self.nested_key):
                    self.nested_key = next((key for key, value in record.meta.items() if _is_nested(value)), "")
            yield record

    def doubts(self, inputs: Sequence[Input]) -> Iterator[str]:
        """Each thing that looks wrong, with the option that would mend it."""
        who, where = _ADVICE[_kind_of(inputs)]
        if timed := next(filter(_TIME_IN_ROLE.search, self.roles), None):
            yield f"the role `{timed}` has a time in it, so the file may be misread; {who}"
        if odd := next(filter(_NOT_A_NAME.search, self.roles), None):
            yield f"the role `{odd[:40]}` does not look like a name, so the file may be misread; {who}"
        if key := self.nested_key:
            yield (
                f"a post has no description, but nested data under `{key}`. If those are messages, give "
                f"--column transcript={key}, or a recipe with --from"
            )
        # Many roles are as they should be where each session is between two of them.
        if len(self.roles) >= _MANY_ROLES and self.most_roles > 2:
            yield (
                f"there are {len(self.roles):,} roles. If they are people, put the staff on one side, as in "
                f'--role "Ann*=agent" --role "*=customer"; if not, {who}'
            )
        if self.one_turn * 2 > self.sessions:
            yield f"{self.one_turn:,} of {self.sessions:,} sessions have one turn; {where}"
        elif self.one_role * 2 > self.sessions:
            yield f"in {self.one_role:,} of {self.sessions:,} sessions only one role speaks; check --role, or {who}"


def _is_nested(value: object) -> bool:
    """A table's reader keeps it as JSON."""
    return isinstance(value, str) and value.startswith(('{"', '[{"'))


def _kind_of(inputs: Sequence[Input]) -> str:
    if any("by thread" in source.findings.cuts for source in inputs):
        return "threads"
    return "text" if all(format_of(source) == "transcript" for source in inputs) else "fields"
