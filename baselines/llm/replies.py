"""What a server answered to one request, whether live or in a batch file."""

import json
from dataclasses import dataclass
from typing import Any, Literal, Self

Ending = Literal["complete", "cut off", "refused"]

_ENDINGS: dict[str, Ending] = {"length": "cut off", "content_filter": "refused"}
_SERVER_FAULTS = "insufficient_system_resource", "error"


class InvalidReply(Exception):
    """A reply that cannot be used. The message is the reason, as it is told to the model."""


@dataclass(frozen=True)
class Reply:
    """`text` is the message without the model's thinking. Token counts are 0 where the server gave none."""

    text: str
    ending: Ending = "complete"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0

    @classmethod
    def of(cls, completion: Any) -> Self | None:
        """From the JSON of a chat completion, or None if it is not one or the server broke off."""
        try:
            choice = completion["choices"][0]
            message, finish_reason = choice["message"], str(choice.get("finish_reason"))
            # Without a reasoning parser, a server leaves the thinking in the content, at times with no opening tag.
            # Thinking that was cut off has no closing tag, and may hold a draft that looks like the reply.
            text = (message.get("content") or "").rpartition("</think>")[2].partition("<think>")[0].strip()
        except (LookupError, TypeError, AttributeError):
            return None
        if finish_reason in _SERVER_FAULTS:
            return None
        usage = completion.get("usage")
        return cls(
            text.encode(errors="replace").decode(),
            "refused" if message.get("refusal") else _ENDINGS.get(finish_reason, "complete"),
            _count(usage, "prompt_tokens"),
            _count(usage, "completion_tokens"),
            _count(usage, "prompt_tokens_details", "cached_tokens") or _count(usage, "prompt_cache_hit_tokens"),
        )


def json_object(text: str) -> dict[str, Any]:
    """The JSON object in a reply, which a server that ignores `response_format` may wrap in prose or a code fence."""
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        raise InvalidReply("it is not a valid JSON object" if text else "it is empty") from None
    return found


def _count(value: Any, *keys: str) -> int:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) is int and value > 0 else 0
