"""One thing to ask a model, and how a request is known again in the cache and in batch files."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from qads.baselines.llm.tokens import Message

T_co = TypeVar("T_co", covariant=True)
Body = dict[str, Any]

LENGTH_LIMITS = "max_tokens", "max_completion_tokens"


@dataclass(frozen=True)
class Request(Generic[T_co]):
    """`read` makes the result of a reply's text, or raises `InvalidReply`. `reply_tokens` is an estimate.

    `schema` makes the JSON Schema that a live server is asked to hold the model to, once it has given a broken reply.
    """

    messages: list[Message]
    read: Callable[[str], T_co]
    reply_tokens: int
    schema: Callable[[], Body] | None = None


def request_body(model: str, messages: list[Message], parameters: Body) -> Body:
    """What every server takes, and the user's `parameters`, in which None leaves one out.

    JSON mode and not a schema: fewer servers take schemas, and one that differs in each request defeats their caches.
    """
    return {"model": model, "messages": messages, "response_format": {"type": "json_object"}, **parameters}


def request_id(body: Body) -> str:
    """A hash of all that shapes the reply. Raising the limit on its length keeps the replies that were complete."""
    shaping = {name: value for name, value in body.items() if name not in LENGTH_LIMITS}
    return "qads-" + hashlib.sha256(json.dumps(shaping, sort_keys=True).encode()).hexdigest()[:32]


def cut_off_id(body: Body) -> str:
    """Where a reply that reached the limit on its length is cached: under another limit it is asked for again."""
    return request_id(body | {"limits": [body.get(name) for name in LENGTH_LIMITS]})
