"""Send requests to an OpenAI-compatible server from any number of threads, and wait, skip or stop when it fails."""

import json
import logging
import math
import random
import threading
import time
from collections import Counter, defaultdict
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

from qads.baselines.llm.address import Address
from qads.baselines.llm.failures import Failure, Kind
from qads.baselines.llm.replies import Reply
from qads.baselines.llm.request import Body
from qads.schemas.errors import ServiceError, UsageError, require_extra

log = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 1.0  # It doubles with each try.

_WAIT_WORTH_TELLING = 10
_LONGEST_WAIT_SECONDS = 60
_LONGEST_RETRY_AFTER = 600
_TRIES: dict[Kind, int] = {"rate limit": 9, "outage": 4, "transient": 4}
# A server that has answered in this run is at the right address, and worth waiting for if it goes down.
_TRIES_ONCE_ANSWERED: dict[Kind, int] = {**_TRIES, "outage": 9}
# A server that is left to itself may sample at temperature 1.
_DEFAULTS: Body = {"temperature": 0}
_STOPS: dict[Kind, str] = {
    "key": "{host} did not accept the key ({failure}); check OPENAI_API_KEY",
    "unpaid": "{host} says that the account is unpaid or out of quota ({failure}); add credit",
    "address": "{host} has no {model} at this address ({failure}); check the name, and OPENAI_BASE_URL with its /v1",
    "rate limit": "{host} keeps limiting requests ({failure}); try later, or with a lower --concurrency",
}


class Server:
    """Setting `stopping` ends every wait, and no further request is sent."""

    def __init__(self, address: Address) -> None:
        require_extra("llm", "openai")
        if address.lacks_key:
            raise UsageError("set OPENAI_API_KEY, or set OPENAI_BASE_URL to a server that needs no key")
        import openai

        # Neither a redirect nor, from a local address, a proxy may take the text to a host that the user did not name.
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not address.is_this_machine)
        self._client = openai.OpenAI(base_url=address.url, api_key=address.key or "-", max_retries=0, http_client=http)
        self._address = address
        self._remedies: dict[str, Body] = defaultdict(dict)
        self._without_schemas: set[str] = set()
        self._resume_at, self._tries = 0.0, _TRIES
        self.stopping = threading.Event()

    def send(self, body: Body, schema: Body | None = None) -> Reply | Failure:
        """The reply, or the failure of this one request. What would fail for any request is a ServiceError."""
        tries: Counter[Kind] = Counter()
        remedies, wait = self._remedies[body["model"]], 0.0
        for attempt in count():
            if self.stopping.wait(max(wait, self._resume_at - time.monotonic())):
                break
            sent = {name: value for name, value in (_DEFAULTS | body | remedies).items() if value is not None}
            if has_schema := schema and "response_format" in sent and body["model"] not in self._without_schemas:
                sent["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
            if isinstance(answer := self._post(sent), Reply):
                self._tries = _TRIES_ONCE_ANSWERED
                return answer
            if (kind := answer.kind(self._address.host)) == "refused":
                return Reply(str(answer), "refused")
            if has_schema and kind in ("rejected", "transient"):
                schema = None
                if answer.blames_schema:
                    self._without_schemas.add(body["model"])
                continue
            if kind == "rejected" and (remedy := answer.remedy(sent)) and attempt < _TRIES["rate limit"]:
                remedies.update(remedy)
                continue
            tries[kind] += 1
            if tries[kind] >= self._tries.get(kind, 1) or (answer.retry_after or 0) > _LONGEST_RETRY_AFTER:
                if kind in _STOPS:
                    raise ServiceError(
                        _STOPS[kind].format(host=self._address.host, model=body["model"], failure=answer)
                    )
                return answer
            wait = self._back_off(kind, tries[kind], answer)
        return Failure(0, "the run was stopped")

    def close(self) -> None:
        self._client.close()

    def _back_off(self, kind: Kind, tries: int, failure: Failure) -> float:
        """The seconds to wait. A rate limit or an outage is not one request's, so every thread waits it out."""
        jittered = FIRST_WAIT_SECONDS * 2 ** (tries - 1) * random.uniform(0.75, 1)
        wait = max(failure.retry_after or 0, min(jittered, _LONGEST_WAIT_SECONDS))
        if kind != "transient":
            if wait >= _WAIT_WORTH_TELLING and self._resume_at < time.monotonic():
                log.info("Waiting %d s for %s (%s).", wait, self._address.host, failure)
            self._resume_at = max(self._resume_at, time.monotonic() + wait)
        return wait

    def _post(self, body: Body) -> Reply | Failure:
        import openai

        others = {name: value for name, value in body.items() if name not in ("model", "messages")}
        try:
            create = self._client.chat.completions.with_raw_response.create
            response = create(model=body["model"], messages=body["messages"], extra_body=others).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return Failure(0, self._address.without_key(str(error.__cause__ or "") or str(error)))
        content = _json_or_text(self._address.without_key(response.text))
        if response.is_success and (reply := Reply.of(content)):
            return reply
        return Failure.of(response.status_code, content, _seconds(response.headers.get("retry-after")))


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _seconds(retry_after: str | None) -> float | None:
    """The header holds seconds or a date."""
    for read in float, lambda date: parsedate_to_datetime(date).timestamp() - time.time():
        try:
            return seconds if math.isfinite(seconds := read(retry_after or "")) else None
        except ValueError:
            continue
    return None
