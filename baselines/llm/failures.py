"""What an error from a server calls for. Servers that share OpenAI's API still differ in how they say it."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal, Self

from qads.baselines.llm.request import Body

Kind = Literal["key", "unpaid", "address", "refused", "rate limit", "outage", "transient", "rejected"]

_MESSAGE_CHARACTERS = 300
_REFUSED = re.compile("content exists risk|data_?inspection_?failed|content_filter|content_policy", re.IGNORECASE)
_UNPAID = re.compile("arrearage|insufficient_quota|insufficient.balance|credit.balance|billing_", re.IGNORECASE)
_DASHSCOPE = re.compile("dashscope|aliyun|alibabacloud", re.IGNORECASE)


@dataclass(frozen=True)
class Failure:
    """An HTTP status, or 0 if no answer came; the error's JSON or text; and the seconds of any Retry-After."""

    status: int
    error: Any
    retry_after: float | None = None

    @classmethod
    def of(cls, status: int, content: Any, retry_after: float | None = None) -> Self:
        """From the body of a response. One that succeeded, and holds no error, was not what was asked for."""
        if isinstance(content, dict) and content.get("error"):
            return cls(status, content["error"], retry_after)
        return cls(status, "the answer is not a finished chat completion" if status == 200 else content, retry_after)

    def __str__(self) -> str:
        message = self.error.get("message") or self._text if isinstance(self.error, dict) else self.error
        words = " ".join(str(message or "no reason given").split())[:_MESSAGE_CHARACTERS].rstrip(".")
        return f"HTTP {self.status}: {words}" if self.status else words

    def kind(self, host: str) -> Kind:
        if _REFUSED.search(self._text):
            return "refused"
        # DashScope words its per-minute throttle as OpenAI words an empty account.
        is_throttle = self.status == 429 and _DASHSCOPE.search(host + self._text)
        if self.status == 402 or (_UNPAID.search(self._text) and not is_throttle):
            return "unpaid"
        if self.status in (401, 403):
            return "key"
        if self.status in (404, 405) or 300 <= self.status < 400:
            return "address"
        if self.status == 429:
            return "rate limit"
        if self.status in (0, 502, 503, 504):
            return "outage"
        return "rejected" if 400 <= self.status < 500 and self.status not in (408, 409) else "transient"

    def remedy(self, body: Body) -> Body:
        """The parameters to change if it is one of them that the server turned down. None leaves one out."""
        if self.status not in (400, 422):
            return {}
        if "max_tokens" in body and "max_completion_tokens" in self._text:
            return {"max_tokens": None, "max_completion_tokens": body["max_tokens"]}
        if "enable_thinking" in self._text and "enable_thinking" not in body:
            return {"enable_thinking": False}
        return {name: None for name in ("temperature", "response_format") if name in body and name in self._text}

    @property
    def blames_schema(self) -> bool:
        return "response_format" in self._text or "schema" in self._text

    @property
    def _text(self) -> str:
        return json.dumps(self.error, ensure_ascii=False, default=str)
