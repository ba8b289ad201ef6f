"""Ask a language model for results that are validated, cached and counted."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Self, TypeVar

from qads.baselines.llm.address import Address
from qads.baselines.llm.batch_files import read_replies, warn_if_too_large, write_request
from qads.baselines.llm.cache import ReplyCache
from qads.baselines.llm.failures import Failure
from qads.baselines.llm.prompts import retry_messages
from qads.baselines.llm.replies import InvalidReply, Reply
from qads.baselines.llm.request import Request, cut_off_id, request_body, request_id
from qads.baselines.llm.sending import Pending, Sender
from qads.baselines.llm.tokens import Message, estimate_prompt
from qads.baselines.llm.usage import Usage
from qads.dataset.io.output import PathLike, output_file
from qads.schemas import meta
from qads.schemas.errors import DataError, ServiceError, UsageError
from qads.schemas.records import Record

log = logging.getLogger(__name__)

T = TypeVar("T")

_OWN_PARAMETERS = {"model", "messages", "stream", "n"}
_WORTH_A_RETRY = "invalid", "cut off"
_REQUESTS_TO_GIVE_UP = 100


@dataclass(frozen=True)
class NoResult:
    """Why a request gave nothing: "invalid", "cut off", "refused", "failed" or "unanswered"."""

    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else self.reason


class LlmClient:
    """The server of OPENAI_BASE_URL, behind a cache. Models that share a client share its `usage` and `max_tokens`.

    `parameters` go into every request; None leaves one out. A request is tried up to `attempts` times for a valid
    reply. With `dry_run`, the requests that the cache cannot answer are counted and not sent.
    """

    def __init__(
        self,
        *,
        concurrency: int = 8,
        max_tokens: int | None = None,
        attempts: int = 3,
        parameters: Mapping[str, Any] | None = None,
        cache: PathLike | None = None,
        dry_run: bool = False,
    ) -> None:
        if min(concurrency, attempts, 1 if max_tokens is None else max_tokens) < 1:
            raise UsageError("concurrency, attempts and max_tokens must be 1 or more")
        if own := _OWN_PARAMETERS.intersection(parameters or ()):
            raise UsageError(f"the parameter {min(own)} cannot be changed")
        self.usage, self.dry_run = Usage(), dry_run
        self._concurrency, self._max_tokens, self._attempts = concurrency, max_tokens, attempts
        self._parameters = dict(parameters or {})
        self._address = Address.from_environment()
        self._cache = ReplyCache(cache, self._address.name)
        self._sender: Sender | None = None
        self._requests_file: BinaryIO | None = None
        self._unsent: set[str] = set()
        self._bytes_written = 0
        self._batch: dict[str, Reply | Failure] | None = None
        self._told_host = self._told_uncleaned = self._has_result = False

    def ask(self, model: str, requests: Sequence[Request[T]]) -> list[T | NoResult]:
        """The result of each request, in order. A broken reply is asked for again, with the reason."""
        self._stop_if_hopeless()
        results: dict[int, T | NoResult] = {}
        conversations = {place: request.messages for place, request in enumerate(requests)}
        for attempt in range(self._attempts):
            asked = {
                place: self._pending(model, messages, requests[place], is_retry=attempt > 0)
                for place, messages in conversations.items()
            }
            answers = self._answers(asked.values(), is_retry=attempt > 0)
            conversations = {}
            for place, pending in asked.items():
                answer = answers.get(pending.id)
                if answer or not attempt:  # A retry that is unanswered leaves the fault of the reply before it.
                    results[place] = result = _result(requests[place], answer)
                    if isinstance(answer, Reply) and isinstance(result, NoResult) and result.reason in _WORTH_A_RETRY:
                        conversations[place] = pending.body["messages"] + retry_messages(answer.text, result.detail)
        unusable = [result for result in results.values() if isinstance(result, NoResult)]
        self._has_result |= len(unusable) < len(results)
        if not self.dry_run:
            self._count_unusable(unusable)
        return list(results.values())

    def announce(self, records: Iterable[Record]) -> None:
        """Say, once, which host gets these records' text, and warn if it leaves this machine without being cleaned."""
        if self._batch is not None and not self.dry_run:
            return
        host, is_local = self._address.host, self._address.is_this_machine
        if not self._told_host and not self._requests_file:
            log.info(
                "The text %s to %s%s.", "would go" if self.dry_run else "goes", host, ", on this machine" * is_local
            )
        self._told_host = True
        uncleaned = next((record for record in records if meta.CLEANING.get(record) is None), None)
        if uncleaned and not is_local and not self._told_uncleaned:
            self._told_uncleaned = True
            message = "records such as %s were never cleaned, so %s would see any personal details; see `qads clean`"
            log.warning(message, uncleaned.id, host)

    @contextmanager
    def writing_requests(self, path: PathLike) -> Iterator[None]:
        """A dry run, which writes the requests to a file in OpenAI's batch format."""
        was_dry = self.dry_run
        with output_file(path) as file:
            self.dry_run, self._requests_file, self._unsent, self._bytes_written = True, file, set(), 0
            try:
                yield
                warn_if_too_large(path, len(self._unsent), self._bytes_written)
            finally:
                self.dry_run, self._requests_file = was_dry, None

    def read_replies(self, path: PathLike) -> None:
        """Take replies from a batch's output file. From then on, this client calls no server."""
        self._batch = {} if self._batch is None else self._batch
        for key, answer in read_replies(path, self._address):
            if isinstance(answer, Reply) or key not in self._batch:
                self._batch[key] = answer
        self._cache.put(
            (key, answer)
            for key, answer in self._batch.items()
            if isinstance(answer, Reply) and answer.ending != "cut off"
        )

    def close(self) -> None:
        if self._sender:
            self._sender.close()
        self._sender = None
        self._cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pending(self, model: str, messages: list[Message], request: Request[Any], is_retry: bool) -> Pending:
        body = request_body(model, messages, self._parameters)
        schema = request.schema() if request.schema and is_retry and "response_format" not in self._parameters else None
        return Pending(request_id(body), body, estimate_prompt(messages), request.reply_tokens, schema)

    def _answers(self, requests: Iterable[Pending], is_retry: bool) -> dict[str, Reply | Failure]:
        """By request id, from the batch files, the cache or the server. Equal requests are sent once."""
        answers: dict[str, Reply | Failure] = {}
        missing = []
        for request in {request.id: request for request in requests}.values():
            batched = (self._batch or {}).get(request.id)
            if isinstance(batched, Reply) and not self.dry_run:
                answers[request.id] = batched
                self.usage.add_reply(batched, request.prompt_tokens, request.reply_tokens)
            elif reply := self._cache.get(request.id) or self._cache.get(cut_off_id(request.body)):
                answers[request.id] = reply
                self.usage.from_cache += 1
            elif batched and not self.dry_run:
                answers[request.id] = batched
            else:
                missing.append(request)
        before = self.usage.requests + self.usage.unsent
        if self.dry_run:
            self._set_aside(missing)
        elif missing and self._batch is None:
            self._sender = self._sender or Sender(
                self._address, self.usage, self._keep, self._concurrency, self._max_tokens
            )
            answers |= self._sender.send(missing)
        self.usage.retries += is_retry * (self.usage.requests + self.usage.unsent - before)
        return answers

    def _keep(self, request: Pending, reply: Reply) -> None:
        self._cache.put([(cut_off_id(request.body) if reply.ending == "cut off" else request.id, reply)])

    def _set_aside(self, requests: list[Pending]) -> None:
        for request in (request for request in requests if request.id not in self._unsent):
            if self._unsent and (first := request.body["messages"][0])["role"] == "system":
                self.usage.cached_tokens += estimate_prompt([first])
            self._unsent.add(request.id)
            self.usage.unsent += 1
            self.usage.add_estimate(request.prompt_tokens, request.reply_tokens)
            if self._requests_file:
                self._bytes_written += write_request(self._requests_file, request.id, request.body)

    def _stop_if_hopeless(self) -> None:
        """A model that cannot do the task would otherwise be paid for the whole corpus, at every attempt."""
        if self._sender and not self._has_result and (count := self.usage.unusable.total()) >= _REQUESTS_TO_GIVE_UP:
            raise ServiceError(f"none of the first {count:,} requests got a usable reply; try a larger model")

    def _count_unusable(self, unusable: list[NoResult]) -> None:
        self.usage.unusable.update(result.reason for result in unusable)
        if not unusable or self.usage.requests or self.usage.from_cache:
            return
        if failed := next((result for result in unusable if result.reason == "failed"), None):
            source = self._address.host if self._batch is None else "the batch"
            raise ServiceError(f"{source} answered no request ({failed.detail})")
        raise DataError(
            "no reply is to one of these requests; give the same options and records as when they were written"
        )


def _result(request: Request[T], answer: Reply | Failure | None) -> T | NoResult:
    if answer is None:
        return NoResult("unanswered")
    if isinstance(answer, Failure):
        return NoResult("failed", str(answer))
    if answer.ending == "refused":
        return NoResult("refused", " ".join(answer.text.split())[:200])
    try:
        return request.read(answer.text)
    except InvalidReply as error:
        if answer.ending == "cut off":
            return NoResult("cut off", "it reached the limit on its length")
        return NoResult("invalid", str(error))
