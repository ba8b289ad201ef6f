"""A Hugging Face encoder that reads a dialogue in windows of whole turns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from qads.baselines.matchers.neural.inputs import Dialogue, normalize
from qads.baselines.matchers.neural.ragged import rows
from qads.dataset.language import HAN
from qads.schemas.errors import DataError

_WINDOW = 512
_TURN_TOKENS = 64
_CACHE_BYTES = 2 * 2**30
# Dropout inside attention would rule out torch's fused kernel, and cost a third of the time on a CPU.
_ATTENTION_DROPOUTS = "attention_probs_dropout_prob", "attention_dropout"


def default_encoder(texts: Iterable[str]) -> str:
    """One for Chinese, one for English, and one of a hundred languages for any other script or a mix."""
    text = " ".join(map(normalize, texts))
    letters = Counter(filter(str.isalpha, text))
    han = sum(count for letter, count in letters.items() if HAN.match(letter))
    latin = sum(count for letter, count in letters.items() if letter.isascii())
    if han + latin >= 0.995 * letters.total():
        if han > latin:
            return "google-bert/bert-base-chinese"
        if latin > 100 * han:
            return "FacebookAI/roberta-base"
    return "FacebookAI/xlm-roberta-base"


class Pretrained(nn.Module):
    """Only the top `layers` are fine-tuned, and only they get an embedding of the side that said each token."""

    def __init__(self, model: Any, tokenizer: Any, layers: int) -> None:
        super().__init__()
        self.model, self._tokenizer = model.requires_grad_(False), tokenizer
        depth = model.config.num_hidden_layers
        stacks = [list(part) for part in model.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
        if not stacks or None in (tokenizer.cls_token_id, tokenizer.sep_token_id):
            raise ValueError("it is not an encoder like BERT, with a stack of layers and a separator token")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("its tokenizer has no vocabulary")
        # RoBERTa and its kin number their positions from 2.
        self._window = min(_WINDOW, model.config.max_position_embeddings - 2)
        self.layers = min(layers, depth)
        self._frozen, self._tuned = stacks[0][: depth - self.layers], stacks[0][depth - self.layers :]
        self.sides = nn.Parameter(torch.zeros(2, self.width))
        self._window_tokens: tuple[int, ...] = ()
        self._window_sides = np.zeros(0, np.int64)
        self._middle, self._middle_states = stacks[0][2 * depth // 3 - 1], list[Tensor]()
        self._middle.register_forward_hook(self._keep_middle_states)
        for layer in self._tuned:
            layer.requires_grad_(True)
        for layer in self._tuned[:1]:
            layer.register_forward_pre_hook(self._add_sides)

    @classmethod
    def open(cls, source: str | Path, layers: int = 0) -> Self:
        """From a folder or by its name on the hub. Only safetensors are read, and no code that comes with them."""
        with _quietly():
            try:
                config = AutoConfig.from_pretrained(source, trust_remote_code=False)
                config.update({name: 0.0 for name in _ATTENTION_DROPOUTS if hasattr(config, name)})
                model = AutoModel.from_pretrained(
                    source, config=config, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
                )
                return cls(model, AutoTokenizer.from_pretrained(source, trust_remote_code=False), layers)
            except (OSError, ValueError, AttributeError, RuntimeError, SafetensorError) as error:
                cause = str(error).strip().partition("\n")[0]
                raise DataError(f"cannot load the encoder {source}: {cause}") from None

    def save(self, folder: Path) -> None:
        with _quietly():
            self.model.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's tokens and a separator. A long one loses its middle, since a question often comes last."""
        most = min(_TURN_TOKENS, self._window - 2)
        cut = self._tokenizer(
            [*map(normalize, texts)], add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        kept = (ids[: most // 3] + ids[most // 3 :][most // 3 - most :] for ids in cut["input_ids"])
        return [[*ids, self._tokenizer.sep_token_id] for ids in kept]

    def windows(self, dialogue: Dialogue) -> Iterator[slice]:
        """The turns of each window. Windows are of about one size, so that the last is no stub without context."""
        sizes, room = [len(turn) for turn in dialogue.tokens], self._window - 1
        start = 0
        while start < len(sizes):
            ends = np.cumsum(sizes[start:])
            even = ends[-1] / np.ceil(ends[-1] / room)
            count = 1 + int(np.abs(ends[ends <= room] - even).argmin())
            yield slice(start, start + count)
            start += count

    def forward(self, dialogue: Dialogue) -> Tensor:
        """Each token's state two thirds up the stack and at its top: (2, tokens, width).

        Windows go through one by one, which needs no padding.
        """
        states = []
        for turns in self.windows(dialogue):
            self._window_tokens = (self._tokenizer.cls_token_id, *chain.from_iterable(dialogue.tokens[turns]))
            sides = np.repeat(dialogue.sides[turns], [len(turn) for turn in dialogue.tokens[turns]])
            self._window_sides = np.r_[sides[0], sides]
            tokens = torch.tensor([self._window_tokens], device=self.model.device)
            top = self.model(input_ids=tokens).last_hidden_state
            states.append(torch.cat([self._middle_states.pop(), top])[:, 1:])
        return torch.cat(states, 1)

    def train(self, mode: bool = True) -> Self:
        """Dropout is for the layers that learn; without it, the others give the same states in every epoch."""
        super().train(False)
        for layer in self._tuned:
            layer.train(mode)
        return self

    @contextmanager
    def caching_frozen_layers(self) -> Iterator[None]:
        """Within this, each window goes through the frozen layers only once, as far as memory allows."""
        cache: dict[tuple[tuple[int, ...], nn.Module], Any] = {}
        needed = [layer for layer in self._frozen if layer in (self._middle, self._frozen[-1])]
        room = _CACHE_BYTES

        def cached_forward(layer: nn.Module, *arguments: Any, **options: Any) -> Any:
            nonlocal room
            if (self._window_tokens, needed[-1]) in cache:
                output = cache[self._window_tokens, layer if layer in needed else needed[-1]]
            else:
                output = type(layer).forward(layer, *arguments, **options)
                if layer not in needed:
                    return output
                # Rounded even where it is not kept, so that the weights do not depend on what was cached.
                output = _converted(output, torch.float16)
                if (room := room - 2 * len(self._window_tokens) * self.width) >= 0:
                    cache[self._window_tokens, layer] = output
            return _converted(output, torch.float32)

        for layer in self._frozen:
            layer.forward = partial(cached_forward, layer)
        try:
            yield
        finally:
            for layer in self._frozen:
                del layer.forward

    def _keep_middle_states(self, layer: nn.Module, arguments: tuple[Any, ...], output: Any) -> None:
        self._middle_states.append(output[0] if isinstance(output, tuple) else output)

    def _add_sides(self, layer: nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return arguments[0] + rows(self.sides, self._window_sides), *arguments[1:]


def _converted(output: Any, kind: torch.dtype) -> Any:
    """A layer's output: its states, or in some architectures a tuple that starts with them."""
    return (output[0].to(kind), *output[1:]) if isinstance(output, tuple) else output.to(kind)


@contextmanager
def _quietly() -> Iterator[None]:
    # Every checkpoint has a language-model head that we leave out, and transformers prints a table about it.
    verbosity, bars = transformers_logging.get_verbosity(), transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()
