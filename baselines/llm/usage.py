"""What a run of a language model used, or would use."""

from collections import Counter
from dataclasses import dataclass, field

from qads.baselines.llm.replies import Reply


@dataclass
class Usage:
    """`requests` were answered in this run and `from_cache` before it; `unsent` were only counted or written.

    Tokens are the server's counts, or estimates where it gave none and for what is unsent. `cached_tokens` are those
    of the prompts that the server had seen before, or would have. `unusable` counts the requests that gave no result,
    by reason.
    """

    requests: int = 0
    from_cache: int = 0
    unsent: int = 0
    retries: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    estimated: bool = False
    unusable: Counter[str] = field(default_factory=Counter)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add_reply(self, reply: Reply, prompt_estimate: int = 0, completion_estimate: int = 0) -> None:
        self.requests += 1
        self.cached_tokens += reply.cached_tokens
        if reply.prompt_tokens or reply.ending == "refused":
            self.prompt_tokens += reply.prompt_tokens
            self.completion_tokens += reply.completion_tokens
        else:
            self.add_estimate(prompt_estimate, completion_estimate)

    def add_estimate(self, prompt_tokens: int, completion_tokens: int) -> None:
        self.estimated = True
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += completion_tokens

    def __str__(self) -> str:
        number = self.requests + self.unsent
        requests = f"{number:,} request{'s' * (number != 1)}"
        again = f" ({self.retries:,} for a broken reply)" if self.retries else ""
        by_server = "that a server can cache" if self.unsent else "cached by the server"
        cached = f" ({self.cached_tokens:,} {by_server})" if self.cached_tokens else ""
        tokens = f"{self.prompt_tokens:,} tokens in{cached} and {self.completion_tokens:,} out"
        text = f"{requests}{again}, {'about ' * self.estimated}{tokens}."
        if self.from_cache:
            text += f" Replies from the cache: {self.from_cache:,}."
        if self.unusable:
            text += f" No result: {', '.join(f'{count:,} {why}' for why, count in self.unusable.most_common())}."
        return text
