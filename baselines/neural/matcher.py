"""What all neural matchers share: one network on some device, stored as safetensors."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from qads.baselines.model import Model
from qads.baselines.neural.devices import choose_device
from qads.schemas.records import Session

_WEIGHTS = "weights.safetensors"


class NeuralMatcher(Model[Session]):
    def __init__(self, kind: str, network: nn.Module, device: str | None = None) -> None:
        super().__init__(kind)
        self._network = network.to(choose_device(device)).eval()

    def _move_to(self, device: str) -> None:
        self._network.to(choose_device(device))

    def _own_weights(self) -> dict[str, Tensor]:
        """Those that go in `weights.safetensors`."""
        return self._network.state_dict()

    def _write_weights(self, folder: Path) -> None:
        weights = {name: each.cpu().contiguous() for name, each in self._own_weights().items()}
        (folder / _WEIGHTS).write_bytes(save(weights))

    def _load_weights(self, weights: dict[str, Tensor]) -> None:
        shapes = {name: each.shape for name, each in weights.items()}
        if shapes != {name: each.shape for name, each in self._own_weights().items()}:
            raise ValueError(f"{_WEIGHTS} does not fit the network")
        self._network.load_state_dict(weights, strict=False)


def read_weights(folder: Path) -> dict[str, Tensor]:
    try:
        return load_file(folder / _WEIGHTS)
    except SafetensorError as error:
        raise ValueError(f"{_WEIGHTS}: {error}") from None
