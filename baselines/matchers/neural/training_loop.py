"""The training loop: early stopping on the held-out loss, and a checkpoint after each epoch."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from qads.baselines.matchers.neural.base import Settings
from qads.baselines.model import Training
from qads.dataset.io.output import output_file
from qads.dataset.io.progress import progress
from qads.schemas.errors import DataError
from qads.schemas.records import Session

log = logging.getLogger(__name__)

Batch = TypeVar("Batch")

_HELD_OUT = 10  # One session in this many.
_MAX_GRADIENT_NORM = 5.0


def hold_out(sessions: Sequence[Session], dev: Sequence[Session], seed: int) -> tuple[list[Session], list[Session]]:
    """The training and the validation sessions: `dev`, or else a tenth of `sessions`."""
    if dev:
        return list(sessions), list(dev)
    held = set(np.random.default_rng(seed).permutation(len(sessions))[: len(sessions) // _HELD_OUT].tolist())
    return [session for i, session in enumerate(sessions) if i not in held], [sessions[i] for i in sorted(held)]


@dataclass(kw_only=True)
class Trainer(Generic[Batch]):
    """One run of training. `loss` is a batch's, and `schedule` scales the learning rates after so many epochs."""

    network: nn.Module
    optimizer: torch.optim.Optimizer
    batches: Callable[[np.random.Generator], Sequence[Batch]]
    held_out: Sequence[Batch]
    loss: Callable[[Batch], Tensor]
    schedule: Callable[[float], float]
    settings: Settings
    training: Training

    def run(self, *inputs: object) -> list[float]:
        """Leave the best weights in the network, and return each epoch's loss.

        A checkpoint is resumed only if it was made with the same seed, parameter names and `inputs`, compared by repr.
        """
        described = repr((self.training.seed, list(self._weights()), inputs))
        signature = hashlib.blake2b(described.encode(), digest_size=16).hexdigest()
        path = self.training.checkpoints and self.training.checkpoints / "last-epoch.safetensors"
        rates = [group["lr"] for group in self.optimizer.param_groups]
        losses, best = self._resume(path, signature) if path and path.exists() else ([], {})
        while len(losses) < self.settings.epochs and self._since_best(losses) < self.settings.patience:
            start = time.process_time()
            trained, average = self._epoch(len(losses), rates)
            losses.append(self._held_out_loss(average) if self.held_out else trained)
            if not np.isfinite(losses[-1]):
                raise DataError("training diverged; give a lower rate with --set learning_rate=N")
            if not self._since_best(losses):
                best = average
            if path:
                self._save(path, signature, losses, best)
            held_out = f", held-out loss {losses[-1]:.4f}" if self.held_out else ""
            log.info("Epoch %d: loss %.4f%s (%.0f CPU s)", len(losses), trained, held_out, time.process_time() - start)
        self.network.load_state_dict(best, strict=False)
        self.network.eval()
        return losses

    def _epoch(self, done: int, rates: list[float]) -> tuple[float, dict[str, Tensor]]:
        """The loss, and a Polyak average of the steps' weights, which is steadier than the last step's."""
        # Each epoch is seeded by its number, so that a resumed run ends with the weights of an unbroken one.
        random = np.random.default_rng([self.training.seed, done])
        torch.manual_seed(int(random.integers(2**32)))
        batches, total = self.batches(random), 0.0
        weights, average = self._weights(), self._copy()
        self.network.train()
        with progress(f"Epoch {done + 1} of at most {self.settings.epochs}", len(batches)) as advance:
            for step, batch in enumerate(batches):
                for group, rate in zip(self.optimizer.param_groups, rates):
                    group["lr"] = rate * self.schedule(done + (step + 0.5) / len(batches))
                loss = self.loss(batch)
                loss.backward()
                nn.utils.clip_grad_norm_(weights.values(), _MAX_GRADIENT_NORM)
                self.optimizer.step()
                self.optimizer.zero_grad()
                for name, weight in weights.items():
                    average[name].lerp_(weight.detach(), 2 / (step + 2))
                total += loss.item()
                advance(1)
        return total / max(len(batches), 1), average

    @torch.no_grad()
    def _held_out_loss(self, weights: dict[str, Tensor]) -> float:
        last = self._copy()
        self.network.eval().load_state_dict(weights, strict=False)
        loss = float(np.mean([self.loss(batch).item() for batch in self.held_out]))
        self.network.load_state_dict(last, strict=False)
        return loss

    def _since_best(self, losses: list[float]) -> int:
        return len(losses) - 1 - int(np.argmin(losses)) if losses and self.held_out else 0

    def _weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}

    def _copy(self) -> dict[str, Tensor]:
        return {name: weight.detach().clone() for name, weight in self._weights().items()}

    def _save(self, path: Path, signature: str, losses: list[float], best: dict[str, Tensor]) -> None:
        parts = {"best": best, "last": self._weights(), **self.optimizer.state_dict()["state"]}
        tensors = {f"{part}/{name}": value.detach().cpu() for part in parts for name, value in parts[part].items()}
        with output_file(path) as file:
            file.write(save(tensors, {"signature": signature, "losses": json.dumps(losses)}))

    def _resume(self, path: Path, signature: str) -> tuple[list[float], dict[str, Tensor]]:
        parts: dict[str, dict[str, Any]] = {}
        try:
            with safe_open(path, "pt") as file:
                about = file.metadata() or {}
                if about.get("signature") != signature:
                    log.warning("starting again: %s is from other data, options or seed", path)
                    return [], {}
                for key in file.keys():  # noqa: SIM118 - It cannot be iterated.
                    part, name = key.split("/")
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except SafetensorError:
            log.warning("starting again: %s is damaged", path)
            return [], {}
        losses, best = json.loads(about["losses"]), parts.pop("best")
        self.network.load_state_dict(parts.pop("last"), strict=False)
        moments = {int(number): state for number, state in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        log.info("Resuming after epoch %d.", len(losses))
        return losses, best
