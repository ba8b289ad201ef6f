"""Token counts without a tokenizer, since each server has its own."""

import math
from collections.abc import Iterable
from functools import lru_cache

from qads.dataset.language import HAN

Message = dict[str, str]

_TOKENS_PER_HAN = 0.8
_CHARACTERS_PER_TOKEN = 3.3
_TOKENS_PER_MESSAGE = 4


@lru_cache(maxsize=64)  # The long system prompt is in every request.
def estimate_tokens(text: str) -> int:
    han = len(HAN.findall(text))
    return math.ceil(han * _TOKENS_PER_HAN + (len(text) - han) / _CHARACTERS_PER_TOKEN)


def estimate_prompt(messages: Iterable[Message]) -> int:
    return sum(estimate_tokens(message["content"]) + _TOKENS_PER_MESSAGE for message in messages)
