"""Send many requests at once, within a cap on tokens, and hand over each reply as it arrives."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

from qads.baselines.llm.address import Address
from qads.baselines.llm.failures import Failure
from qads.baselines.llm.replies import Reply
from qads.baselines.llm.request import Body
from qads.baselines.llm.server import Server
from qads.baselines.llm.tokens import estimate_tokens
from qads.baselines.llm.usage import Usage
from qads.dataset.io.progress import progress
from qads.schemas.errors import ServiceError

log = logging.getLogger(__name__)

_FAILURES_IN_A_ROW = 10
_SMALLEST_TRUNCATED_PROMPT = 1024
_TRUNCATED_SHARE = 0.55


class Pending(NamedTuple):
    """A request that the cache could not answer, and the tokens that it should take."""

    id: str
    body: Body
    prompt_tokens: int
    reply_tokens: int
    schema: Body | None = None


class Sender:
    """`keep` is called with each reply in the thread that received it, before anything else can go wrong."""

    def __init__(
        self,
        address: Address,
        usage: Usage,
        keep: Callable[[Pending, Reply], None],
        concurrency: int,
        max_tokens: int | None,
    ) -> None:
        self._server, self._host, self._usage, self._keep = Server(address), address.host, usage, keep
        self._concurrency, self._max_tokens = concurrency, max_tokens
        self._answered = self._failures_in_a_row = 0
        self._estimated = self._used = 0

    def send(self, requests: list[Pending]) -> dict[str, Reply | Failure]:
        """What came of each request, by its id."""
        answers: dict[str, Reply | Failure] = {}
        waiting = requests[::-1]
        running: dict[Future[Reply | Failure], Pending] = {}
        self._server.stopping.clear()
        with progress("Asking the model", len(requests)) as advance:
            try:
                while waiting or running:
                    while waiting and self._has_room([*running.values(), waiting[-1]]):
                        request = waiting.pop()
                        running[self._start(request)] = request
                    if not running:
                        raise ServiceError(
                            f"stopped at the cap of {self._max_tokens:,} tokens, with {self._usage.tokens:,} used "
                            f"and about {self._expected(waiting[-1:]):,} needed for the next request"
                        )
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        request = running.pop(future)
                        answers[request.id] = self._checked(request, future.result())
                        advance(1)
            finally:
                self._finish(running)
        return answers

    def close(self) -> None:
        self._server.close()

    @property
    def _works(self) -> bool:
        """Whether the server has answered any request of this run, now or for the cache."""
        return bool(self._answered or self._usage.from_cache)

    def _start(self, request: Pending) -> Future[Reply | Failure]:
        # A daemon thread and not a pool, which would hold the process for as long as a server hangs.
        future: Future[Reply | Failure] = Future()
        threading.Thread(target=self._exchange, args=(request, future), daemon=True).start()
        return future

    def _exchange(self, request: Pending, future: Future[Reply | Failure]) -> None:
        try:
            answer = self._server.send(request.body, request.schema)
            if isinstance(answer, Reply) and not _is_truncated(request, answer):
                self._keep(request, answer)
            future.set_result(answer)
        except BaseException as error:
            self._server.stopping.set()
            future.set_exception(error)

    def _has_room(self, requests: list[Pending]) -> bool:
        # The first request goes alone. It shows a wrong key at the cost of one call, and fills the server's cache.
        if len(requests) > (self._concurrency if self._answered else 1):
            return False
        return self._max_tokens is None or self._usage.tokens + self._expected(requests) <= self._max_tokens

    def _expected(self, requests: list[Pending]) -> int:
        """Our estimate, scaled by how far off it has been: a model that thinks first uses many times as much."""
        scale = self._used / self._estimated if self._used else 1
        return round(scale * sum(request.prompt_tokens + request.reply_tokens for request in requests))

    def _count(self, request: Pending, reply: Reply) -> None:
        self._usage.add_reply(reply, request.prompt_tokens, estimate_tokens(reply.text))
        if reply.prompt_tokens:
            self._estimated += request.prompt_tokens + request.reply_tokens
            self._used += reply.prompt_tokens + reply.completion_tokens

    def _checked(self, request: Pending, answer: Reply | Failure) -> Reply | Failure:
        """Counts the answer, and stops the run if it shows that others would fail too."""
        if isinstance(answer, Reply):
            self._count(request, answer)
            if _is_truncated(request, answer):
                return self._truncated(request, answer)
            self._answered, self._failures_in_a_row = self._answered + 1, 0
        elif not self._server.stopping.is_set():
            # Once others have been answered, a request that is rejected is itself at fault, as by being too long.
            self._failures_in_a_row += not (answer.kind(self._host) == "rejected" and self._works)
            if not answer.status:
                raise ServiceError(f"no answer from {self._host} ({answer}); check OPENAI_BASE_URL and the server")
            if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                raise ServiceError(f"{self._host} failed {_FAILURES_IN_A_ROW} requests in a row ({answer})")
        return answer

    def _truncated(self, request: Pending, reply: Reply) -> Failure:
        reason = (
            f"{self._host} read only {reply.prompt_tokens:,} tokens of a prompt of about {request.prompt_tokens:,}; "
            "enlarge its context (for Ollama, set OLLAMA_CONTEXT_LENGTH), or lower --max-examples"
        )
        self._failures_in_a_row += 1
        if not self._works or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            raise ServiceError(reason)
        return Failure(0, reason)

    def _finish(self, running: dict[Future[Reply | Failure], Pending]) -> None:
        """The requests that are on their way will be billed, so their replies are waited for."""
        self._server.stopping.set()
        if late := wait(running, timeout=1).not_done:
            log.info("Waiting to cache the replies that are on their way (%d). Ctrl-C gives them up.", len(late))
        for future, request in running.items():
            if not future.exception() and isinstance(reply := future.result(), Reply):
                self._count(request, reply)


def _is_truncated(request: Pending, reply: Reply) -> bool:
    """Ollama drops the beginning of a prompt that is too long, and tells only its own log."""
    least = max(_SMALLEST_TRUNCATED_PROMPT, reply.cached_tokens)
    return least <= reply.prompt_tokens < _TRUNCATED_SHARE * request.prompt_tokens
