"""The `messages` JSON Lines that fine-tuning reads: user and assistant in turn, from the user to the assistant."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import orjson

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.readers.corpus import only_sessions
from qads.exports.formats.registry import Tally
from qads.schemas.errors import DataError
from qads.schemas.records import Record, Session


def write_chat(records: Iterable[Record], path: PathLike | None, *, asker: str | None = None) -> Tally:
    """`asker` is the role that becomes the user; all others become the assistant."""
    tally = Tally()
    with output_file(path) as file:
        for session in require_role(only_sessions(records, "--to chat"), asker):
            if messages := _messages(session, asker, tally.dropped):
                file.write(orjson.dumps({"id": session.id, "messages": messages}) + b"\n")
                tally.written["sessions"] += 1
            else:
                tally.dropped["sessions with no reply to the user"] += 1
    return tally


def require_role(sessions: Iterable[Session], asker: str | None) -> Iterator[Session]:
    """The sessions, and then an error if `asker` spoke in none, since it must have been mistyped."""
    roles: dict[str, None] = {}
    for session in sessions:
        if asker is not None and asker not in roles:
            roles |= dict.fromkeys(session.roles)
        yield session
    if roles and asker not in roles:
        raise DataError(f"no turn has the role {asker}; give --asker one of {', '.join(islice(roles, 10))}")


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
    system = session.meta.get("system")
    return [{"role": "system", "content": system}, *messages] if isinstance(system, str) else messages


def _side(role: str) -> str | None:
    return _sides().get(role.casefold())


@cache
def _sides() -> dict[str, str]:
    listed = json.loads((Path(__file__).parent / "data" / "chat_roles.json").read_bytes())
    return {role: side for side, roles in listed.items() for role in roles}
