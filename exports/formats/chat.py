"""The `messages` JSON Lines that fine-tuning reads: user and assistant in turn, from the user to the assistant."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import orjson

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.readers.corpus import only_sessions
from qads.exports.formats.registry import Tally
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Record, Session


def write_chat(
    records: Iterable[Record], path: PathLike | None, *, asker: str | None = None, ids: bool = True
) -> Tally:
    """`asker` is the role that becomes the user; all others become the assistant. Without `ids`, only messages."""
    tally, check = Tally(), RoleCheck(asker)
    with output_file(path) as file:
        for session in only_sessions(records, "--to chat"):
            check.see(session.roles)
            if messages := _messages(session, asker, tally.dropped):
                line = {"id": session.id, "messages": messages} if ids else {"messages": messages}
                file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
                tally.written["sessions"] += 1
            else:
                tally.dropped["sessions with no reply to the user"] += 1
        check.require_seen()
    return tally


class RoleCheck:
    """An `--asker` who speaks in no session must have been mistyped."""

    def __init__(self, asker: str | None) -> None:
        self._asker = asker
        self._roles: dict[str, None] = {}

    def see(self, roles: list[str]) -> None:
        if self._asker is not None and self._asker not in self._roles:
            self._roles |= dict.fromkeys(roles)

    def require_seen(self) -> None:
        if self._roles and self._asker not in self._roles:
            known = ", ".join(islice(self._roles, 10))
            raise DataError(f"no turn has the role {self._asker}; give --asker one of {known}")


def _messages(session: Session, asker: str | None, dropped: Counter[str]) -> list[dict[str, str]]:
    turns = [turn for turn in session.turns if turn.text.strip() and _side(turn.role) != "notice"]
    if asker is None and turns:
        # A role with a user's name, or else the first to speak that has no assistant's name.
        asker = min((turn.role for turn in turns), key=lambda role: (_side(role) != "user", _side(role) == "assistant"))
    runs = [(user, [turn.text for turn in run]) for user, run in groupby(turns, lambda turn: turn.role == asker)]
    # Chat templates and fine-tuning services refuse a dialogue that opens or closes on the wrong side.
    opening = runs.pop(0)[1] if runs and not runs[0][0] else []
    closing = runs.pop()[1] if runs and runs[-1][0] else []
    if not runs:
        return []
    dropped["empty or system turns"] += len(session.turns) - len(turns)
    dropped["turns before the user's first"] += len(opening)
    dropped["turns after the last reply"] += len(closing)
    messages = [{"role": "user" if user else "assistant", "content": "\n".join(texts)} for user, texts in runs]
    system = meta.SYSTEM.get(session)
    return [{"role": "system", "content": system}, *messages] if system else messages


def _side(role: str) -> str | None:
    return _sides().get(role.casefold())


@cache
def _sides() -> dict[str, str]:
    listed = json.loads((Path(__file__).parent / "data" / "chat_roles.json").read_bytes())
    return {role: side for side, roles in listed.items() for role in roles}
