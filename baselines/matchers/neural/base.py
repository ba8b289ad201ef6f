"""What all neural matchers share: one network on some device, stored as safetensors."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from qads.baselines.model import Model
from qads.schemas.errors import UsageError
from qads.schemas.limits import MAX_TURNS
from qads.schemas.records import Session


def choose_device(name: str | None) -> torch.device:
    """The device of that name, or the best there is."""
    best = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if name is None:
        return best or torch.device("cpu")
    known = ["cpu"]
    if best:
        known += [best.type, *(f"{best.type}:{number}" for number in range(torch.accelerator.device_count()))]
    if name.lower() not in known:
        raise UsageError(f"torch finds no device {name} here; choose from {', '.join(known)}")
    return torch.device(name.lower())


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For training: random numbers from `seed`, and no denormal floats, which slow a CPU many times over."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    epochs: int = Field(default=30, ge=1)
    patience: int = Field(default=3, ge=1)
    learning_rate: float = Field(default=0.001, gt=0, lt=1)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    max_distance: int = Field(default=50, ge=1, le=MAX_TURNS)

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        try:
            return cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"the option {fault['loc'][0]} is {fault['input']!r}: {fault['msg'].lower()}") from None


_WEIGHTS = "weights.safetensors"


class NeuralMatcher(Model[Session]):
    def __init__(self, kind: str, network: nn.Module, device: str | None = None) -> None:
        super().__init__(kind)
        self.network = network.to(choose_device(device)).eval()

    def move_to(self, device: str) -> None:
        self.network.to(choose_device(device))

    def own_weights(self) -> dict[str, Tensor]:
        """Those that go in `weights.safetensors`."""
        return self.network.state_dict()

    def write_weights(self, folder: Path) -> None:
        weights = {self.stored_name(name): tensor.cpu().contiguous() for name, tensor in self.own_weights().items()}
        (folder / _WEIGHTS).write_bytes(save(weights))

    def load_weights(self, stored: dict[str, Tensor]) -> None:
        own = self.own_weights()
        shapes = {self.stored_name(name): tensor.shape for name, tensor in own.items()}
        if shapes != {name: tensor.shape for name, tensor in stored.items()}:
            raise ValueError(f"{_WEIGHTS} does not fit the network")
        self.network.load_state_dict({name: stored[self.stored_name(name)] for name in own}, strict=False)

    @abstractmethod
    def stored_name(self, name: str) -> str:
        """A parameter's name in the file, which is part of the format and does not follow the code."""


def read_weights(folder: Path) -> dict[str, Tensor]:
    try:
        return load_file(folder / _WEIGHTS)
    except SafetensorError as error:
        raise ValueError(f"{_WEIGHTS}: {error}") from None
