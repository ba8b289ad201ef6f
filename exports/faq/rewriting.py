"""A language model rewrites each entry to stand alone, from the chat that it quotes."""

import json
import logging
import re
from collections.abc import Sequence
from functools import partial
from importlib.resources import files

from qads.baselines.llm.client import LlmClient, NoResult
from qads.baselines.llm.replies import InvalidReply, json_object
from qads.baselines.llm.request import Request
from qads.baselines.llm.tokens import estimate_tokens
from qads.baselines.model import LLM_PREFIX
from qads.exports.faq.entries import Entry
from qads.schemas.errors import UsageError
from qads.schemas.records import Session

log = logging.getLogger(__name__)

_TURNS_BEFORE, _TURNS_AFTER = 8, 8
_TURN_CHARACTERS = 600
_TEXT_CHARACTERS = 8000
_LINK = re.compile(r"https?://[!-~]*[A-Za-z0-9/]")
_NUMBER = re.compile(r"\d+")


class Rewriter:
    def __init__(self, model: str, client: LlmClient | None = None) -> None:
        self._served_as = model.removeprefix(LLM_PREFIX).strip()
        if not (model.startswith(LLM_PREFIX) and self._served_as):
            raise UsageError(f"only a language model rewrites a FAQ, not {model}; name one as in llm:qwen3:8b")
        self._client = client or LlmClient()
        self._prompt = files(__package__).joinpath("templates/rewrite.txt").read_text(encoding="utf-8")

    def rewrite(self, entries: Sequence[Entry], sessions: Sequence[Session]) -> None:
        """`sessions` are those that the entries quote. An entry with no valid reply keeps the words of its chat."""
        self._client.announce(sessions)
        results = self._client.ask(self._served_as, list(map(self._request, entries, sessions)))
        for entry, result in zip(entries, results):
            if not isinstance(result, NoResult):
                entry.reword(*result)
                entry.rewritten_by = LLM_PREFIX + self._served_as
            elif not self._client.dry_run:
                log.warning("entry %s is not rewritten: %s", entry.id, result)

    def _request(self, entry: Entry, session: Session) -> Request[tuple[str, str]]:
        """It has no count or variant, which would change with next month's chats and so miss the cache."""
        asked = entry.sources[0].question_turn
        turns = session.turns[max(asked - _TURNS_BEFORE, 0) : asked + _TURNS_AFTER + 1]
        chat = [(turn.role, turn.text[:_TURN_CHARACTERS]) for turn in turns]
        data = json.dumps({"chat": chat, "question": entry.question, "answer": entry.answer}, ensure_ascii=False)
        sources = "\n".join([entry.question, entry.answer, *(text for _, text in chat)])
        messages = [{"role": "system", "content": self._prompt}, {"role": "user", "content": data}]
        return Request(messages, partial(_read_reply, sources), estimate_tokens(entry.question + entry.answer) + 20)


def _read_reply(sources: str, reply: str) -> tuple[str, str]:
    fields = json_object(reply)
    question, answer = (_text(fields.get(name), name) for name in ("question", "answer"))
    for what, pattern in ("link", _LINK), ("number", _NUMBER):
        if invented := set(pattern.findall(f"{question}\n{answer}")) - set(pattern.findall(sources)):
            raise InvalidReply(f"the {what} {min(invented)} is not in the chat")
    return question, answer


def _text(value: object, name: str) -> str:
    if not (isinstance(value, str) and 0 < len(value.strip()) <= _TEXT_CHARACTERS):
        raise InvalidReply(f'"{name}" must be a text of 1 to {_TEXT_CHARACTERS} characters')
    return value.strip().encode(errors="replace").decode()
